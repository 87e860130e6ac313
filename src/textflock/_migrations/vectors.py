"""Older pickles of the estimators of vectors."""

from typing import Any


def upgrade_hdbscan_pickle(state: dict[str, Any]) -> dict[str, Any]:
    """Those from before `exact` were exact."""
    fitted = {"recall_": 1.0} if "labels_" in state else {}
    return {"exact": True, "recall": 0.99, "random_state": 0, **fitted, **state}
