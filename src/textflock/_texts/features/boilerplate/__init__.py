"""Leaving out what wraps a message: greetings, signatures, templates and quoted replies."""
