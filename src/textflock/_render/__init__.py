"""Results as text, JSON, CSV, report.html and figures."""
