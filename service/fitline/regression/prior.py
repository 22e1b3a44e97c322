"""A ridge penalty for each term, stated as the prior covariance of its coefficients."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..terms.protocol import Term


@dataclass(frozen=True)
class Prior:
    """`variances` has those of each term's components, by the term's key, relative to the noise's.
    A term that is not listed has coefficients of zero."""

    variances: dict[str, tuple[float, ...]]

    def root(self, term: Term) -> Array:
        """R, (columns, any rank), with RR' the covariance of the term's coefficients."""
        return np.asarray(np.sqrt(sum(self.variances.get(term.key, ()))) * np.eye(term.size))
