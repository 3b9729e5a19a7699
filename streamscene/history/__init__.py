"""What `listen` has heard, on disk."""
