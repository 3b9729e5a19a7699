"""From hops to each effect's confidence, and from confidences to effects that start and end."""
