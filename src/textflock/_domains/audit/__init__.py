"""Finding faults in a collection of memories before they reach a model."""
