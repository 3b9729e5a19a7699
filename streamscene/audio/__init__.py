"""Samples: reading, decoding, conforming, writing and synthesising them."""
