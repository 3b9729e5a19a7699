"""Fitting a model to a user's own recordings, and measuring one against them."""
