"""Finished events as labelled stretches of time."""
