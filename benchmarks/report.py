"""One line of the table."""

from dataclasses import dataclass, field

HEADER = "| work | fitline | against | times better | target | met |\n" + "| --- " * 6 + "|"
MORE_IS_BETTER = {"requests/s", "digits"}


@dataclass(frozen=True)
class Row:
    """A figure, and the ratio that it must reach against the best of the others."""

    work: str
    value: float
    unit: str
    others: dict[str, float] = field(default_factory=dict)
    target: float | None = None

    def __str__(self) -> str:
        others = "; ".join(f"{name} {self.show(value)}" for name, value in self.others.items())
        verdict = ["", "", ""]
        if self.target:
            more = self.unit in MORE_IS_BETTER
            ratio = min(self.value / v if more else v / self.value for v in self.others.values())
            met = "yes" if ratio >= self.target else "**no**"
            verdict = [f"{ratio:.2f}x", f"{self.target:g}x", met]
        return f"| {' | '.join([self.work, self.show(self.value), others, *verdict])} |"

    def show(self, value: float) -> str:
        return f"{value:,.{0 if value >= 100 else 1}f} {self.unit}"
