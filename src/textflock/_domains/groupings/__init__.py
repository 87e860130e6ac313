"""What evaluating, exporting and translating under a grouping of domains all need."""
