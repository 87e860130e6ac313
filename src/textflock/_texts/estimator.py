"""How the estimators of texts are pickled."""

from typing import Any

from sklearn.base import BaseEstimator

from textflock._core.files.archives import check_stamp
from textflock._migrations.topics import upgrade_estimator

_KIND, _VERSION = "textflock estimator", 2


class TextEstimator(BaseEstimator):  # type: ignore[misc]
    """Its parameters and fitted attributes are the parts of a format, and so must be plain data."""

    def __getstate__(self) -> dict[str, Any]:
        return {"format": _KIND, "version": _VERSION, "attributes": vars(self).copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_stamp(state := upgrade_estimator(state), _KIND, _VERSION)
        self.__dict__.update(state["attributes"])
