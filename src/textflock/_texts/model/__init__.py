"""What a `TextClusters` stands on: its memory of the texts, its levels, and its stored form."""
