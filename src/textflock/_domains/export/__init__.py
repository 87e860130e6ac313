"""A grouping as a folder to deploy, and routing new text with it."""
