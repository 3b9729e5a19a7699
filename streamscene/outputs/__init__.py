"""Finished timelines as files: labels, tables, air-time totals, a page, and cut audio."""
