"""Write the synthetic example tables beside this script. The same seeds give the same files."""

from pathlib import Path

import numpy as np
import polars as pl

CITY_PREMIUMS = {"Lisbon": 0, "Oslo": 85_000, "Rome": 30_000}
CITY_FACTORS = {"Lisbon": 1, "Oslo": 2.2, "Rome": 1.4}


def houses(rows: int = 200) -> pl.DataFrame:
    """Prices that are linear in every column, plus noise."""
    rng = np.random.default_rng(0)
    area = rng.integers(500, 3200, rows)
    bedrooms = np.clip(np.rint(area / 650 + rng.normal(0.3, 0.7, rows)), 1, 6).astype(int)
    age = rng.integers(0, 70, rows)
    city = rng.choice(list(CITY_PREMIUMS), rows)
    premium = np.array([CITY_PREMIUMS[name] for name in city])
    price = 60_000 + 140 * area + 9_000 * bedrooms - 900 * age + premium
    price = np.round(price + rng.normal(0, 22_000, rows), -2).astype(int)
    return pl.DataFrame(
        {"area": area, "bedrooms": bedrooms, "age": age, "city": city, "price": price}
    )


def sine(rows: int = 30) -> pl.DataFrame:
    """One noisy period, on so few rows that a line underfits and a high degree overfits."""
    rng = np.random.default_rng(3)
    x = np.sort(rng.uniform(0, 1, rows)).round(3)
    y = np.sin(2 * np.pi * x) + rng.normal(0, 0.25, rows)
    return pl.DataFrame({"x": x, "y": y.round(3)})


def flats(rows: int = 400) -> pl.DataFrame:
    """Prices whose parts multiply, so that they are skewed and dear flats vary most."""
    rng = np.random.default_rng(1)
    area = np.rint(rng.lognormal(4.2, 0.5, rows)).astype(int)
    city = rng.choice(list(CITY_FACTORS), rows)
    factor = np.array([CITY_FACTORS[name] for name in city])
    price = 4000 * area**0.9 * factor * rng.lognormal(0, 0.15, rows)
    return pl.DataFrame({"area": area, "city": city, "price": np.round(price, -2).astype(int)})


def sales(days: int = 365) -> pl.DataFrame:
    """Daily sales with a trend, busy Saturdays, and a price that puts buyers off."""
    rng = np.random.default_rng(2)
    day = np.datetime64("2025-01-01") + np.arange(days)
    price = rng.choice([3.5, 4, 4.5, 5], days)
    saturday = np.is_busday(day, weekmask="Sat")
    sold = 300 + 0.2 * np.arange(days) + 80 * saturday - 30 * price + rng.normal(0, 10, days)
    return pl.DataFrame({"day": day, "price": price, "sold": np.rint(sold).astype(int)})


if __name__ == "__main__":
    for table in (houses, sine, flats, sales):
        table().write_csv(Path(__file__).with_name(f"{table.__name__}.csv"))
