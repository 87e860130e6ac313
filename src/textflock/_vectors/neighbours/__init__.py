"""The one search for neighbours, which trees, graphs and HDBSCAN share."""
