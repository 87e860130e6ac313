"""Acting on an audit."""
