"""The first stage: where bytes lie, their wrappings, and their charset."""
