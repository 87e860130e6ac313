"""Users' files in, domains and texts out. Each format's parser is imported when it is needed."""
