"""What our estimators on the search share: scikit-learn's spelling of metrics, and a client."""

from copy import copy
from typing import Any

import numpy as np

from textflock._vectors.pairwise.condensed import POWERS, scipy_metric


class SharedClient:
    """A Dask client cannot be copied. So clones share it, and a pickle leaves it out."""

    client: Any

    def __sklearn_clone__(self) -> Any:
        bare: Any = copy(self)
        bare.client = None
        return super(SharedClient, bare).__sklearn_clone__().set_params(client=self.client)  # type: ignore[misc]

    def __getstate__(self) -> dict[str, Any]:
        state: Any = super().__getstate__()
        return {**state, "client": self.client if isinstance(self.client, str) else None}


def scipy_terms(metric: Any, parameters: dict[str, Any] | None) -> tuple[Any, dict[str, Any]]:
    """A metric and its arguments, under the names that a search takes."""
    arguments = {name: value for name, value in (parameters or {}).items() if value is not None}
    metric = {"p": "minkowski", "infinity": "chebyshev"}.get(metric, scipy_metric(metric))
    if metric == "minkowski" and set(arguments) <= {"p"} and arguments.get("p", 2) in POWERS:
        return POWERS[arguments.get("p", 2)], {}
    if metric == "mahalanobis" and "V" in arguments:
        return metric, {"VI": np.linalg.inv(arguments["V"])}
    return metric, arguments
