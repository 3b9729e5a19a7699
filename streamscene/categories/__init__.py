"""From scenes to categories with ids and names that last."""
