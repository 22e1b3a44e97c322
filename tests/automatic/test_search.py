"""What `method=auto` chooses, on synthetic tables whose truth is known."""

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


def test_curves_lines_pairs_and_noise_are_told_apart():
    def truth(t):
        return np.sin(2 * t["x0"]) + t["x1"] + t["x2"] * t["x3"]

    model = fitline.fit(with_target(normal_table(1500, 5), truth, 0.3), method="auto")
    assert "x0" in line(model, "Curves")
    assert "x1" in line(model, "Straight lines")
    assert line(model, "Interactions") == {"x2 * x3"}
    assert error(model, normal_table(1000, 5, seed=2), truth) < 0.2
