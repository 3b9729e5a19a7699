"""Streams as they happen."""
