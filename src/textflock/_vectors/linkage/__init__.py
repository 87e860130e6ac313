"""Agglomerative clustering with SciPy's results, and exact cuts of its trees."""
