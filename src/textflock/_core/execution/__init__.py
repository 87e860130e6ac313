"""Where and how work runs: threads, Dask, other programs, signals and progress."""
