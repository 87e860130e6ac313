"""Judging groupings of domains by perplexity and by translation quality."""
