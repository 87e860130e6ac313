"""Files, tables, frames and JSON, written so that nothing of the user's is lost."""
