"""The files of an exported grouping: its manifest and its context index."""

import hashlib
import json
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


@public
@dataclass(frozen=True)
class ExportedCluster:
    """`model` is the cluster's ARPA file, and `corpus` the one or two files of its text.

    `export_grouping` sets `kept` if it left those as an earlier export had them.
    """

    label: Label
    domains: list[str]
    segments: int
    model: Path
    corpus: list[Path]
    kept: bool = field(default=False, compare=False)


class Manifest(NamedTuple):
    """`digests` are by domain. The others are by file: a kept model may have an older size."""

    clusters: list[ExportedCluster]
    settings: dict[str, Any]
    digests: dict[str, str]
    vocabulary_sizes: dict[str, int]
    checksums: dict[str, str]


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
