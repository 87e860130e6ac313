"""Figures. Needs the `plot` extra."""
