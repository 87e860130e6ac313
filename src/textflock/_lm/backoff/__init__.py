"""Models that stand alone: trained from a stream, read from ARPA files, saved and mapped."""
