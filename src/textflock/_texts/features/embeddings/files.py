"""A model's files, from a folder or the Hugging Face Hub."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from textflock._core.checks.caching import cached_property
from textflock._core.checks.extras import require
from textflock._core.files.ledger import as_input


def _status_of(error: BaseException) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def repository_of(name: str) -> str:
    return name if "/" in name else f"sentence-transformers/{name}"


class FetchError(ValueError):
    """The Hub did not give a file, nor say that the model has none."""


class UnsupportedError(Exception):
    """Why we cannot run a model that sentence-transformers may."""


class ModelFiles:
    """`commit` is the Hub's revision that the files came from."""

    def __init__(self, source: str, revision: str | None = None) -> None:
        self.source, self.revision = source, revision
        self.commit: str | None = None
        self._repository = repository_of(source)

    def inside(self, name: str) -> PurePosixPath:
        inside = PurePosixPath(name.replace("\\", "/"))
        if inside.is_absolute() or ".." in inside.parts or ":" in name:
            raise ValueError(f"the embedding model {self.source!r} names a file outside it: {name}")
        return inside

    def find(self, name: str, *, unless_offline: bool = False) -> Path | None:
        """None only if the model has no such file: a Hub that fails to answer is an error.

        With `unless_offline`, a cache that lacks the file will do if there is no connection.
        """
        inside = self.inside(name)
        if Path(self.source).is_dir():
            return as_input(path) if (path := Path(self.source, inside)).is_file() else None
        hub = require("huggingface_hub", "embeddings")
        errors = require("huggingface_hub.errors", "embeddings")
        try:
            path = Path(hub.hf_hub_download(self._repository, str(inside), revision=self.revision))
            self.commit = path.parents[len(inside.parts) - 1].name  # snapshots/COMMIT/NAME
            return path
        except errors.LocalEntryNotFoundError as error:
            cause: BaseException = error.__cause__ or error
            status = _status_of(cause)
            cached = hub.try_to_load_from_cache(
                self._repository, str(inside), revision=self.revision
            )
            noted = cached is not None
            absent = noted or status == 404 or (status is None and hub.constants.HF_HUB_OFFLINE)
            if not absent and (status == 403 or (status is None and unless_offline)):
                absent = status == self._status_of_no_file  # some mirrors forbid what they lack
        except errors.EntryNotFoundError as error:
            cause, absent = error, True
        except (OSError, ValueError) as error:
            cause, absent = error, False
        if absent and name != "config.json":
            return None
        problem = f"cannot fetch {name} of the embedding model {self.source!r}"
        if name == "config.json":
            problem = (
                f"embeddings={self.source!r} is neither a folder nor a model that can be fetched"
            )
        reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
        advice = "" if _status_of(cause) else " (HF_HUB_OFFLINE=1 uses the cached files alone)"
        raise FetchError(f"{problem} from the Hugging Face Hub: {reason}{advice}") from cause

    @cached_property
    def _status_of_no_file(self) -> int | None:
        """How the Hub answers for a file that no model has. None if it cannot be reached."""
        hub = require("huggingface_hub", "embeddings")
        try:
            hub.get_hf_file_metadata(hub.hf_hub_url(self._repository, "no-such-file.json"))
        except Exception as error:  # the type depends on the Hub client's HTTP library
            return _status_of(error)
        return 200

    def needed(self, name: str) -> Path:
        if (path := self.find(name)) is None:
            raise ValueError(f"cannot load the embedding model {self.source!r}: found no {name}")
        return path

    def settings(self, name: str, *, unless_offline: bool = False) -> Any:
        path = self.find(name, unless_offline=unless_offline)
        try:
            return {} if path is None else json.loads(path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is not valid JSON: {error}") from error
