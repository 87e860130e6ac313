"""A model's files, from a folder or the Hugging Face Hub."""

import json
from pathlib import Path, PurePosixPath
from typing import Any

from textflock._output.ledger import as_input
from textflock._validation.extras import require

_ABSENT = (403, 404)  # some mirrors forbid what they lack


class ModelFiles:
    def __init__(self, source: str) -> None:
        self.source = source

    def find(self, name: str, *, unless_offline: bool = False) -> Path | None:
        """None only if the model has no such file: a Hub that fails to answer is an error.

        With `unless_offline`, a cache that lacks the file will do if there is no connection.
        """
        inside = PurePosixPath(name.replace("\\", "/"))
        if inside.is_absolute() or ".." in inside.parts or ":" in name:
            raise ValueError(f"the embedding model {self.source!r} names a file outside it: {name}")
        if Path(self.source).is_dir():
            return as_input(path) if (path := Path(self.source, inside)).is_file() else None
        hub = require("huggingface_hub", "embeddings")
        errors = require("huggingface_hub.errors", "embeddings")
        repository = self.source if "/" in self.source else f"sentence-transformers/{self.source}"
        try:
            return Path(hub.hf_hub_download(repository, str(inside)))
        except errors.LocalEntryNotFoundError as error:
            cause: BaseException = error.__cause__ or error
            status = getattr(getattr(cause, "response", None), "status_code", None)
            noted = hub.try_to_load_from_cache(repository, str(inside)) is not None  # as absent
            offline = status is None and (unless_offline or hub.constants.HF_HUB_OFFLINE)
            absent = status in _ABSENT or noted or offline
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
        raise ValueError(f"{problem} from the Hugging Face Hub: {reason}") from cause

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

    def unsupported(self, reason: str) -> ValueError:
        return ValueError(
            f"cannot run the embedding model {self.source!r}: {reason}. "
            "Load it with its own library, and pass that object as embeddings"
        )
