"""Rows of numbers: their distances, their trees, and measures of their groupings."""
