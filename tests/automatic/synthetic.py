"""Synthetic tables whose truth is known, and what a model makes of them."""

import numpy as np

import fitline


def normal_table(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    return {f"x{j}": rng.normal(size=rows) for j in range(features)}


def with_target(table, truth, noise, seed=1):
    exact = truth(table)
    return table | {"y": exact + noise * np.random.default_rng(seed).normal(size=len(exact))}


def predicted(model, table):
    return np.array(model.predict(table).predictions)


def error(model, table, truth):
    return np.sqrt(np.mean((predicted(model, table) - truth(table)) ** 2))


def line(model, heading):
    """The names on one line of what was chosen."""
    lines = dict(text.split(": ") for text in model.chosen)
    return set(lines[heading].split(", ")) if heading in lines else set()


def automatic(table, **options):
    return fitline.fit(table, method="auto", **options)


def part(table, rows):
    return {name: np.asarray(values)[rows] for name, values in table.items()}
