"""What was chosen, in a few lines."""

from collections import defaultdict

from ..arrays import Array
from ..regression.prior import Prior
from ..terms.calendar import Calendar
from ..terms.category import Category
from ..terms.gap import Gap
from ..terms.product import Product
from ..terms.protocol import Term
from ..terms.smooth import Smooth
from ..terms.term_list import TermList

MAX_NAMED = 12  # on a line
HEADINGS = (
    "Curves",
    "Straight lines",
    "Slopes",
    "Categories",
    "Calendar",
    "Gaps",
    "Interactions",
    "Not used",
)


def overview(terms: TermList, prior: Prior, coefficients: Array, scale: str) -> list[str]:
    """`scale` is the target as it is fitted, such as `log(price)`."""
    names, used = defaultdict(list), set[str]()
    for term in terms.others:
        if term.key in prior.variances:
            names[_heading(term, prior)].append(" * ".join(map(_short_name, term.parts)))
            used.update(term.features)
    names["Slopes"] = _slopes(terms, prior, coefficients)
    names["Not used"] = [feature for feature in terms.features if feature not in used]
    lines = [f"Fitted to: {scale}"]
    for heading in HEADINGS:
        if names[heading]:
            line, more = ", ".join(names[heading][:MAX_NAMED]), len(names[heading]) - MAX_NAMED
            if more > 0:
                line += f" and {more} more"
            lines.append(f"{heading}: {line}")
    return lines


def _slopes(terms: TermList, prior: Prior, coefficients: Array) -> list[str]:
    """Of each straight line whose feature is in no product, which would change it."""
    products = [term for term in terms.others if isinstance(term, Product)]
    interacting = {feature for term in products for feature in term.features}
    slopes = []
    for term, columns in terms:
        if not isinstance(term, Smooth) or term.feature in interacting:
            continue
        if len(prior.variances.get(term.key, ())) == 1:
            heights = coefficients[columns]
            slope = (heights[-1] - heights[0]) / (term.knots[-1] - term.knots[0])
            slopes.append(f"{term.feature} {slope:+.4g}")
    return slopes


def _heading(term: Term, prior: Prior) -> str:
    if isinstance(term, Smooth) and len(prior.variances[term.key]) == 1:
        return "Straight lines"
    headings = {Product: "Interactions", Category: "Categories", Calendar: "Calendar", Gap: "Gaps"}
    return headings.get(type(term), "Curves")


def _short_name(term: Term) -> str:
    return term.feature if isinstance(term, Smooth) else term.name
