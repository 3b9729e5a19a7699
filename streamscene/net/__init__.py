"""Addresses, HTTP and waiting to try again: what sources and sinks share."""
