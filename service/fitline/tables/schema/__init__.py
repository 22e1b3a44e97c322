"""The last stage: which columns are used, as what type, and their typed rows."""
