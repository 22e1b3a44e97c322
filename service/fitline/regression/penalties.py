"""Ridge, lasso and the elastic net: min (RSS + l2 |w|^2) / 2m + l1 |w|_1 on centred terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Array, row_squares
from .design import Design
from .triangular import MAX_INFLATION

GRID_POINTS = 50
SIGN_GUESSES = 12  # a warm start nearly always settles in two or three


class Penalty(NamedTuple):
    l1: float = 0.0
    l2: float = 0.0

    @property
    def applies(self) -> bool:
        return bool(self.l1 or self.l2)


def penalised_path(design: Design, penalties: Sequence[Penalty]) -> Array:
    """The minimum for each penalty, (terms, penalties). List the strongest first."""
    x, y, mean = _free_of_intercept(design)
    l1, l2 = np.array(penalties).T
    if not x.size:
        w = np.zeros((x.shape[1], len(penalties)))
    elif l1.any():
        w = _lasso_path(x, y, l1 * design.summary.rows, l2)
    else:
        u, s, vt = np.linalg.svd(x, full_matrices=False)
        w = vt.T @ ((s * (y @ u))[:, None] / (s[:, None] ** 2 + l2))
    return np.vstack([np.full(len(penalties), mean), w]) if design.intercept else w


def l1_grid(design: Design) -> Array:
    """Down from the weakest penalty that makes every coefficient zero."""
    x, y, _ = _free_of_intercept(design)
    top = abs(y @ x).max(initial=0) / design.summary.rows or 1.0
    return np.geomspace(top, top * 1e-5 * _unevenness(x), GRID_POINTS)


def l2_grid(design: Design, points: int = GRID_POINTS) -> Array:
    """From shrinking the strongest direction a hundredfold to leaving the weakest alone."""
    x = _free_of_intercept(design)[0]
    squares = np.linalg.svd(x, compute_uv=False) ** 2
    top = squares.max(initial=0) or 1.0
    weakest = squares[squares > top * 1e-14].min(initial=top)
    return np.geomspace(top * 100, 1e-5 * min(weakest, top * _unevenness(x) ** 2), points)


def _unevenness(x: Array) -> float:
    """The smallest term's size over the largest's. A grid must reach down to spare the smallest."""
    if not x.any():
        return 1.0
    squares = row_squares(x.T)
    return max(float(squares[squares > 0].min() / squares.max()) ** 0.5, 1e-30)


def _free_of_intercept(design: Design) -> tuple[Array, Array, float]:
    """The penalised columns, the target less its mean, and that mean."""
    if not design.intercept:
        return design.matrix, design.target, 0.0
    mean = float(design.summary.means[-1])
    return design.matrix[:, 1:], design.target - mean * design.ones, mean


def _lasso_path(x: Array, y: Array, bounds: Array, ridges: Array) -> Array:
    gram, xy = x.T @ x, y @ x
    path, w = [], np.zeros(len(xy))
    for bound, l2 in zip(bounds, ridges, strict=True):
        ridged = gram + l2 * np.eye(len(w)) if l2 else gram
        found = _from_signs(ridged, xy, bound, w)
        w = _from_dual(x, y, bound, l2) if found is None else found
        path.append(w)
    return np.array(path).T


def _from_signs(gram: Array, xy: Array, bound: float, w: Array) -> Array | None:
    """With the signs known the lasso is a linear system. Guess them from `w`, and correct the
    guess until the optimality conditions hold; None if it does not settle."""
    signs = np.sign(w)
    for _ in range(SIGN_GUESSES):
        active, w = signs.nonzero()[0], np.zeros(len(w))
        if len(active):
            block = gram[active][:, active]
            factor, solved, failed = scipy.linalg.lapack.dposv(block, (xy - bound * signs)[active])
            if failed or (block.diagonal() > MAX_INFLATION * factor.diagonal() ** 2).any():
                return None
            w[active] = solved
        slope = xy - gram @ w
        entering = (signs == 0) & (abs(slope) > bound * (1 + 1e-10))  # a tie stays out
        guess = np.where(entering, np.sign(slope), signs * (w * signs > 0))
        if (guess == signs).all():
            return w
        signs = guess
    return None


def _from_dual(x: Array, y: Array, bound: float, l2: float) -> Array:
    """The fitted values are the shortest v with |x'(y - v)| <= bound. That least-distance problem
    is non-negative least squares, whose multipliers are w's positive and negative parts; it ends
    in finitely many steps however collinear x is."""
    terms, size = x.shape[1], float(np.linalg.norm(y)) or 1.0
    xy = y @ x
    if l2:
        x = np.vstack([x, np.sqrt(l2) * np.eye(terms)])
    limits = np.concatenate([xy - bound, -xy - bound]) / size
    system = np.vstack([np.hstack([x, -x]), limits])
    norms = np.sqrt(row_squares(system.T))
    norms[norms == 0] = 1
    last = np.eye(1, len(system), len(system) - 1)[0]
    parts: Array = scipy.optimize.nnls(system / norms, last, maxiter=100 * terms)[0] / norms
    return (parts[:terms] - parts[terms:]) * (size / (1 - limits @ parts))
