"""`method=auto`: choosing a model's terms, their penalties and the target's transform.

`search.py` has the steps, and docs/automatic.md the reasons.
"""

from .later_rows import extended, widened_bounds, widened_limits
from .overview import overview
from .problem import Choice, Problem
from .search import choose

__all__ = [
    "Choice",
    "Problem",
    "choose",
    "extended",
    "overview",
    "widened_bounds",
    "widened_limits",
]
