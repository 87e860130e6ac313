"""A model's files, from a folder or the Hugging Face Hub."""

import json
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from xxhash import xxh3_128

from textflock._core.checks.caching import cached_property
from textflock._core.checks.extras import require
from textflock._core.files.drafts import atomic_file
from textflock._core.files.ledger import as_input

_PATIENCE = 10  # seconds


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def repository_of(name: str) -> str:
    return name if "/" in name else f"sentence-transformers/{name}"


def stamp_of(path: Path) -> object:
    """It changes when the file does, even if its size and time of writing are put back."""
    status = path.stat()
    return path.resolve(), status.st_mtime_ns, status.st_ctime_ns, status.st_size


def notes_folder(subject: str) -> Path:
    """Ours, in the user's Hugging Face cache."""
    hub, assets = require("huggingface_hub", "embeddings"), os.environ.get("HF_ASSETS_CACHE")
    return Path(hub.cached_assets_path("textflock", subfolder=subject, assets_dir=assets))


def _commit_of(cached: str, name: str) -> str:
    return Path(cached).parents[name.count("/")].name  # snapshots/COMMIT/NAME


class UnsupportedError(Exception):
    """Why we cannot run a model that sentence-transformers may."""


class FetchError(ValueError):
    """The Hub failed to give a file."""


class ModelFiles:
    """`commit` is the Hub's revision that the files came from."""

    def __init__(self, source: str, revision: str | None = None) -> None:
        self.source, self.revision = source, revision
        self.commit: str | None = None
        self._listed_commit: str | None = None
        self._repository = repository_of(source)
        self._found: dict[str, tuple[Path, object]] = {}  # with each file's stamp at the time

    def inside(self, name: str) -> PurePosixPath:
        inside = PurePosixPath(name.replace("\\", "/"))
        if inside.is_absolute() or ".." in inside.parts or ":" in name:
            raise ValueError(f"the embedding model {self.source!r} names a file outside it: {name}")
        return inside

    def find(self, name: str) -> Path | None:
        """None only if the model has no such file: a Hub that fails to answer is an error."""
        if path := self._locate(name):
            self._found.setdefault(name, (path, stamp_of(path)))
        return path

    def digests(self) -> dict[str, str] | None:
        """Of the content of each file that was found. None if one has changed since."""
        digests = {}
        try:
            for name, (path, stamp) in self._found.items():
                digest = xxh3_128()
                with path.open("rb") as file:
                    while block := file.read(1 << 18):
                        digest.update(block)
                if stamp_of(path) != stamp:
                    return None
                digests[name] = digest.hexdigest()
        except OSError:
            return None
        return digests

    def _locate(self, name: str) -> Path | None:
        inside = self.inside(name)
        if Path(self.source).is_dir():
            return as_input(path) if (path := Path(self.source, inside)).is_file() else None
        require("huggingface_hub", "embeddings")  # whose absence is no failure of the Hub
        try:
            if not isinstance(found := self._fetch(str(inside)), str):
                return None
        except Exception as error:  # the type depends on the Hub client's HTTP library
            raise FetchError(
                f"embeddings={self.source!r} is neither a folder nor a model whose {name} can be "
                f"fetched from the Hugging Face Hub: {first_line(error.__cause__ or error)} "
                "(HF_HUB_OFFLINE=1 uses the cached files alone)"
            ) from error
        self.commit = _commit_of(found, str(inside))
        return Path(found)

    def _fetch(self, name: str) -> object:
        """A path, if there is one. With no list we ask the cache, which notes absent files too."""
        hub, file = require("huggingface_hub", "embeddings"), (self._repository, name)
        offline = require("huggingface_hub.constants", "embeddings").HF_HUB_OFFLINE
        listed = None if offline else self._listed
        cached = hub.try_to_load_from_cache(*file, revision=self.revision)
        if isinstance(listed, list):
            if isinstance(cached, str) and _commit_of(cached, name) == self._listed_commit:
                return cached  # which spares asking the Hub about each file
            return name in listed and hub.hf_hub_download(*file, revision=self.revision)
        # The probe checks a recorded revision, and an adapter comes without weights that we load.
        may_guess = self.revision or name.endswith("adapter_config.json")
        if listed and cached is None and not may_guess:
            raise listed
        return cached

    @cached_property
    def _listed(self) -> list[str] | Exception:
        """The Hub's list of files, or else its last one, or else why there is none."""
        hub, note = require("huggingface_hub", "embeddings"), quote(self._repository, safe="")
        try:
            model = hub.model_info(self._repository, revision=self.revision, timeout=_PATIENCE)
        except Exception as error:
            with suppress(OSError):
                return (notes_folder("files") / note).read_text("utf-8").split("\n")
            return error
        self._listed_commit = model.sha
        names = [file.rfilename for file in model.siblings]
        with suppress(OSError), atomic_file(notes_folder("files") / note) as file:
            file.write("\n".join(names).encode())
        return names

    def require_file(self, name: str) -> Path:
        if (path := self.find(name)) is None:
            raise ValueError(f"cannot load the embedding model {self.source!r}: found no {name}")
        return path

    def settings(self, name: str) -> Any:
        path = self.find(name)
        try:
            return {} if path is None else json.loads(path.read_bytes())
        except ValueError as error:
            raise ValueError(f"{path} is not valid JSON: {error}") from error
