"""Files, as fast as they go."""
