"""The mathematics: arrays in, arrays out.

`predictor` and what it imports need only numpy, so that a serving process stays light.
"""
