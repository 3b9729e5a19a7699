"""What aired: given clips, and sounds that come again. It rests on fingerprints, and on no model."""
