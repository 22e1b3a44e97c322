"""The third stage: what one cell means, as a number, a date or a level."""
