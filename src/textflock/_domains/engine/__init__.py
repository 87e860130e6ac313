"""A compact adaptive phrase-based engine, for measuring groupings. Nothing else depends on it."""
