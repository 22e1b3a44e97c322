"""All that can be done with a model, with no server, store or settings in it.

`training.fit` makes a `FittedModel` from a table, and the other modules take one. The library and
the service are both thin layers over these functions.
"""
