"""HDBSCAN: clusters as the regions where rows lie thickly."""
