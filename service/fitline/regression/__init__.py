"""The mathematics: arrays in, arrays out.

`arrays`, `polynomials`, `basis` and `predictor` need only numpy, so that a serving process can
import them alone.
"""
