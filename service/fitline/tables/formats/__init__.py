"""The second stage: each format as named columns of untyped cells."""
