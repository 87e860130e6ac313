"""A tree over small groups of texts, from whose cuts k and the levels are chosen."""
