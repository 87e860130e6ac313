"""The parts of `TextClusters`. Each class adds one job to the one before it."""
