"""Every upgrade of an old file or pickle. Only the loaders call it.

An upgrade takes plain data and returns the parts of the newest format. It imports no live class, so
it needs no change when those change.
"""
