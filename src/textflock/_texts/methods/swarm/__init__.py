"""The silhouette swarm: sub-groups, particles over them, and refinement of single rows."""
