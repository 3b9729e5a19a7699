"""Changing a `listen` while it runs: the commands, the controller that takes them, and what they have set."""
