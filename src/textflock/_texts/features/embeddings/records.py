"""What identifies a fitted model's embedding model, with no path of the user's machine."""

import hashlib
import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.files.drafts import atomic_file
from textflock._texts.features.embeddings.files import notes_folder, repository_of
from textflock._texts.features.embeddings.model import SentenceModel, load_encoder

ModelRecord = dict[str, Any]

_FORMS = {"name": r"\w[\w.-]*(/\w[\w.-]*)?", "revision": r"\w+", "folder": r"[0-9a-f]{32}"}
# Between vectors of length 1. Rounding moves one by about 1e-6, and half precision by 1e-3.
_MOST_DRIFT = 0.02
_NO_CACHE = ImportError, OSError, RuntimeError, ValueError


def record_of(embeddings: object) -> ModelRecord | None:
    """JSON values that identify a model's name or folder, and hold no path. None for all else."""
    if not isinstance(embeddings, str | os.PathLike):
        return None
    source = os.fspath(embeddings)
    model, local = load_encoder(source), Path(source).is_dir()
    return {
        "name": None if local else source,
        "revision": model.revision,
        "folder": _note(Path(source).resolve()) if local else None,
        "probe": model.probe.astype(float).round(6).tolist(),
    }


def source_of(record: ModelRecord) -> str | None:
    """The recorded name, or the folder if this user's cache knows it and it is still there."""
    _check(record)
    if record["name"] is not None:
        return str(record["name"])
    with suppress(*_NO_CACHE):
        for note in notes_folder("folders").glob(f"*-{record['folder']}"):
            if os.path.isdir(folder := os.fsdecode(note.read_bytes())):
                return folder
    return None


def load_recorded(source: str, record: ModelRecord | None, basic: bool) -> SentenceModel:
    """The model at `source`, if it answers as any recorded one did."""
    if record is None:
        return load_encoder(source, basic, export=basic)
    _check(record)
    named = record["name"] and repository_of(record["name"]) == repository_of(source)
    revision = record["revision"] if named and not Path(source).is_dir() else None
    probe = np.array(record["probe"])
    for export in (False, True):  # a quantised export gives other vectors than its weights
        model = load_encoder(source, False, revision, export)
        if model.probe.shape == probe.shape and np.linalg.norm(model.probe - probe) <= _MOST_DRIFT:
            return load_encoder(source, True, revision, export) if basic else model
    original = repr(record["name"]) if record["name"] else "the model that was used then"
    if revision not in (None, model.revision):
        original = f"a folder with its revision {revision}, which cannot be fetched"
    raise ValueError(
        f"{source!r} is not the embedding model that these texts were fitted with: it gives other "
        f"vectors. Fit again, or give as embeddings {original}"
    )


def _check(record: Any) -> None:
    with suppress(KeyError, OverflowError, TypeError, ValueError):
        probe = np.array(record["probe"])
        fields = [(form, record[key]) for key, form in _FORMS.items() if record[key] is not None]
        if (
            all(re.fullmatch(form, value) for form, value in fields)
            and (record["name"] is None) != (record["folder"] is None)
            and probe.ndim == 1
            and np.abs(probe).max() <= 1
        ):
            return
    raise ValueError("the record of the embedding model is damaged")


def _note(folder: Path) -> str:
    """The folder's key. It is random, since a hash would confirm a guess at the path."""
    key, digest = secrets.token_hex(16), hashlib.sha256(bytes(folder)).hexdigest()[:32]
    with suppress(*_NO_CACHE):
        if earlier := sorted(notes_folder("folders").glob(f"{digest}-{'[0-9a-f]' * 32}")):
            return earlier[0].name.partition("-")[2]
        with atomic_file(notes_folder("folders") / f"{digest}-{key}") as note:
            note.write(bytes(folder))
    return key
