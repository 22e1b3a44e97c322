"""Few notes, the gravest first."""

from collections import defaultdict

from ...errors import Note
from ..phrases import listed

# First what makes the model or its errors wrong, then what makes it poor, and last mere news.
# Any other note is about reading, and comes where the None is.
GRAVEST_FIRST = (
    "possible_leak",
    "outlier",
    "totals_row",
    "duplicate_rows",
    "no_better_than_mean",
    "overfit",
    "stale",
    "collinearity",
    "coefficients_cancel",
    None,
    "aliased",
    "column_ignored",
    "column_renamed",
    "percentages",
)
MOST_OF_A_KIND = 3


def ranked(notes: list[Note]) -> list[Note]:
    """Many notes of one code become one."""
    by_code = defaultdict(list)
    for note in notes:
        by_code[note["code"]].append(note)
    result = []
    for code in sorted(by_code, key=_rank):
        kind = by_code[code]
        result += kind if len(kind) <= MOST_OF_A_KIND else [_merged(kind)]
    return result


def _rank(code: str) -> int:
    return GRAVEST_FIRST.index(code if code in GRAVEST_FIRST else None)


def _merged(notes: list[Note]) -> Note:
    """The first few messages that differ in more than their column, and the other columns."""
    alike = defaultdict(list)
    for note in notes:
        alike[note["message"].replace(f"'{note.get('column')}'", "")].append(note)
    groups, sentences = list(alike.values()), []
    for first, *same in groups[:MOST_OF_A_KIND]:
        sentences.append(first["message"])
        if _columns(same):
            sentences.append(f"The same holds for {listed(_columns(same))}.")
    rest = [note for group in groups[MOST_OF_A_KIND:] for note in group]
    if rest:
        about = f", about {listed(_columns(rest))}" if _columns(rest) else ""
        sentences.append(f"Notes like these: {len(rest)} more{about}.")
    merged = Note(code=notes[0]["code"], message=" ".join(sentences))
    if _columns(notes):
        merged["columns"] = _columns(notes)
    rows = {row for note in notes for row in note.get("rows", [])}
    if rows:
        merged["rows"] = sorted(rows)
    return merged


def _columns(notes: list[Note]) -> list[str]:
    return list(dict.fromkeys(note["column"] for note in notes if "column" in note))
