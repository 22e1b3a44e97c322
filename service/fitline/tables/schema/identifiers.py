"""Column names that suggest an identifier."""

import re

# Names under which distinct values number the rows.
_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|key)|id[\W_].*|no\.?|nr\.?|#|order|pid|uid|index|idx|obs|s\.?no\.?"
    r"|row(names?)?|unnamed(: \d+|_1)|\.\.\.1"
    r"|(row|serial|order|case|record|customer|invoice|sl|sr)[\W_]*(id|no\.?|num|number))"
    r"|.*[a-z](ID|Id)"
)
# Things that several rows can belong to. The second list's words need an "id" or the like.
_ENTITY = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|[pu]id"
    r"|(customer|client|user|patient|subject|participant|respondent|person|individual|firm|store"
    r"|household|student)([\W_]*(id|no\.?|nr\.?|num|number|code|key|name|#))?"
    r"|(account|employee|member|company|school|shop|site|device|machine|session|order|invoice"
    r"|product|item|case|batch|hospital|cust|subj)[\W_]*(id|no\.?|nr\.?|number|#))"
    r"|.*[a-z](ID|Id)"
)


def names_row_number(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name))


def names_entity(name: str) -> bool:
    """Whether a column's name suggests a customer, a patient or the like."""
    return bool(_ENTITY.fullmatch(name))
