"""The files of an exported grouping: its manifest and its context index."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from textflock._core.files.archives import check_stamp, load_archive, save_archive
from textflock._core.files.earlier import INDEX, MANIFEST, manifest_checksum
from textflock._core.public import public
from textflock._core.tokens.numbering import TOKENIZER_NAMES
from textflock._domains.context_analyser import (
    INDEX_KIND,
    INDEX_VERSION,
    ContextIndex,
)
from textflock._domains.labels import Label

_KIND, _VERSION = "textflock grouping", 2
_MODEL = re.compile(r"cluster-(-?[0-9]{1,99})\.arpa")


@public
@dataclass(frozen=True)
class ExportedCluster:
    """`model` is the cluster's ARPA file, and `corpus` the one or two files of its text.

    `export_grouping` sets `kept` if it left those as an earlier export had them, and `changed` if
    the text is not what it was there. That is None if no earlier export tells.
    """

    label: Label
    domains: list[str]
    segments: int
    model: Path
    corpus: list[Path]
    kept: bool = field(default=False, compare=False)
    changed: bool | None = field(default=None, compare=False)


class Manifest(NamedTuple):
    """`digests` are by domain. The others are by file: a kept model may have an older size."""

    clusters: list[ExportedCluster]
    settings: dict[str, Any]
    digests: dict[str, str]
    vocabulary_sizes: dict[str, int]
    checksums: dict[str, str]


def by_number(clusters: list[ExportedCluster]) -> dict[int, ExportedCluster]:
    """That in the names of their files."""
    return {int(found[1]): x for x in clusters if (found := _MODEL.fullmatch(x.model.name))}


def next_id(manifest: Manifest) -> int:
    """Above every number that a cluster's files have had, in this export or those before it."""
    stored = manifest.settings.get("next_id")
    return max(
        stored if isinstance(stored, int) else 0, 1 + max([-1, *by_number(manifest.clusters)])
    )


def save_index(folder: Path, clusters: list[ExportedCluster], index: ContextIndex) -> None:
    header, arrays = index.to_parts()
    header["grouping"] = digest(clusters)
    save_archive(folder / INDEX, INDEX_KIND, INDEX_VERSION, header, arrays)


def save_manifest(folder: Path, manifest: Manifest) -> None:
    """The export's last file."""
    described = [
        {
            "label": cluster.label,
            "domains": cluster.domains,
            "segments": cluster.segments,
            "model": cluster.model.relative_to(folder).as_posix(),
            "corpus": [path.relative_to(folder).as_posix() for path in cluster.corpus],
        }
        for cluster in manifest.clusters
    ]
    stored = {"format": _KIND, "version": _VERSION, **manifest._asdict(), "clusters": described}
    stored["checksums"] = dict(sorted(manifest.checksums.items()))
    stored["checksums"][MANIFEST] = manifest_checksum(stored)
    (folder / MANIFEST).write_bytes(json.dumps(stored, indent=1).encode() + b"\n")


def digest(clusters: list[ExportedCluster]) -> str:
    """Ties the index's rows to the manifest's clusters. Labels may be edited."""
    return hashlib.sha256(
        json.dumps([cluster.domains for cluster in clusters]).encode()
    ).hexdigest()


def load_manifest(folder: Path) -> Manifest:
    folder.stat()
    if not (folder / MANIFEST).is_file():
        raise ValueError(f"{folder} is not an exported grouping: it has no {MANIFEST}")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        check_stamp(manifest, _KIND, _VERSION)
        clusters = [
            ExportedCluster(
                entry["label"],
                entry["domains"],
                entry["segments"],
                folder / entry["model"],
                [folder / name for name in entry["corpus"]],
            )
            for entry in manifest["clusters"]
        ]
        if len({cluster.label for cluster in clusters}) < len(clusters):
            raise ValueError("two clusters have one label")
        if manifest["settings"]["tokenizer"] not in TOKENIZER_NAMES:
            raise ValueError("its tokenizer is unknown")
        records = (manifest.get(name) for name in Manifest._fields[2:])
        return Manifest(
            clusters, manifest["settings"], *(x if isinstance(x, dict) else {} for x in records)
        )
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"{folder / MANIFEST} is damaged") from error
    except ValueError as error:
        raise ValueError(f"cannot open {folder} as a {_KIND}: {error}") from error


def options_of(folder: Path) -> dict[str, Any]:
    """Those that `textflock export` would need to write it again."""
    clusters, settings, *_ = load_manifest(folder)
    has_tmx = any(x.suffix == ".tmx" for one in clusters for x in one.corpus)
    names = "order", "top", "language", "source_lang", "target_lang"
    return {name: settings[name] for name in names if name in settings} | {
        "corpus_format": "tmx" if has_tmx else "text",
        "tokenizer": "whitespace" if settings["tokenizer"] == "whitespace" else None,
    }


def load_index(folder: Path, clusters: list[ExportedCluster]) -> ContextIndex:
    header, arrays = load_archive(folder / INDEX, INDEX_KIND, INDEX_VERSION)
    if header.get("grouping") != digest(clusters):
        raise ValueError(f"{folder / INDEX} was not made for the clusters of {MANIFEST}")
    try:
        if len(arrays["starts"]) != len(clusters) + 1:
            raise ValueError("its arrays disagree")
        return ContextIndex.from_parts(header, arrays)
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{folder / INDEX} is damaged: {error}") from error
