"""Exact trees of vectors with no matrix. Cheap bounds screen the pairs, and float64 decides."""
