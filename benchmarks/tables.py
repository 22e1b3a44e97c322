"""Seeded synthetic tables, kept between runs in the temporary folder."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

CACHE = Path(tempfile.gettempdir()) / "fitline-benchmarks"
CHUNK_ROWS = 1_000_000


@dataclass(frozen=True)
class Table:
    """Features x1, x2, ..., perhaps a `city` with some `levels`, and y with noise of size 1."""

    rows: int
    features: int
    levels: int = 0
    curved: bool = False

    def __str__(self) -> str:
        category = f" and a {self.levels}-level category" if self.levels else ""
        return f"{self.rows:,} x {self.features:,}{category}"

    def draw(self, rows: int, seed: int) -> pl.DataFrame:
        rng = np.random.default_rng(seed)
        x = rng.uniform(-2, 2, (rows, self.features)).round(5)
        y = 3 + (np.sin(2 * x) if self.curved else x) @ np.cos(np.arange(self.features))
        frame = pl.DataFrame(x, [f"x{j + 1}" for j in range(self.features)], orient="row")
        if self.levels:
            city = rng.integers(self.levels, size=rows)
            y += np.sin(city)
            frame = frame.with_columns(city="city" + pl.Series(city).cast(pl.String))
        return frame.with_columns(y=(y + rng.normal(size=rows)).round(5))

    def unseen(self, rows: int = 1000) -> pl.DataFrame:
        return self.draw(rows, seed=1)

    def file(self, form: str = "csv") -> Path:
        """The table as csv, parquet or arrow."""
        path = CACHE / f"{'-'.join(map(str, vars(self).values()))}.{form}"
        if not path.exists():
            starts = range(0, self.rows, CHUNK_ROWS)
            frame = pl.concat(self.draw(min(CHUNK_ROWS, self.rows - at), seed=at) for at in starts)
            write = {"csv": frame.write_csv, "parquet": frame.write_parquet}
            CACHE.mkdir(exist_ok=True)
            unfinished = path.with_suffix(".part")
            write.get(form, frame.write_ipc_stream)(unfinished)
            unfinished.rename(path)
        return path
