"""From texts to points: terms, TF-IDF, latent vectors and embeddings."""
