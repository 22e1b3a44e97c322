"""Terms: how a row's features become the columns of the design matrix.

`protocol.py` says what a term must provide, and each kind has a file of its own.
"""
