"""The mathematics: arrays and terms in, arrays out."""
