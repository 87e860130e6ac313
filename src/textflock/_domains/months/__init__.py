"""A grouping that lasts while memories come, grow and go."""
