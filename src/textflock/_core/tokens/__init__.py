"""From text to numbered tokens and term counts."""
