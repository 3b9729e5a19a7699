"""What airs more than once, with no clip given: takes, seeds, echoes, copies, cuts, items, events."""
