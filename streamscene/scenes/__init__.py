"""From windows to scenes."""
