"""Silhouettes with scikit-learn's results."""
