"""Modified Kneser-Ney language models."""
