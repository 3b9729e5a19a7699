"""What a user says of events (wrong, right, or a new effect), and how a live stream follows that."""
