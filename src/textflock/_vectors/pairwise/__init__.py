"""The only home of distances between points: their rows, their matrices and their checks."""
