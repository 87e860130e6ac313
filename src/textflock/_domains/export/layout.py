"""The files of an exported grouping: its manifest and its context index."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from textflock._core.checks.arguments import one_of
from textflock._core.files.archives import check_stamp, load_archive, save_archive
from textflock._core.files.earlier import INDEX, MANIFEST, checksum, manifest_checksum
from textflock._core.tokens.language import TERM_RULES, Language, name_language
from textflock._core.tokens.numbering import TOKENIZER_NAMES
from textflock._domains.analyser import ContextIndex, ContextTerms, check_top
from textflock._domains.distances.sparse import split_rows
from textflock._domains.groupings.labels import Label
from textflock._kernels.arrays import offsets_of
from textflock._migrations.domains import upgrade_context_index

_KIND, _INDEX_KIND = "textflock grouping", "textflock context index"
_VERSION = 2  # which adds the source models
_INDEX_VERSION = 2  # which adds the rules for terms


@dataclass(frozen=True)
class ExportedCluster:
    """`model` is the cluster's ARPA file, and `corpus` the one or two files of its text."""

    label: Label
    domains: list[str]
    segments: int
    model: Path
    corpus: list[Path]


def save(
    folder: Path, clusters: list[ExportedCluster], index: ContextIndex, settings: dict[str, Any]
) -> None:
    """The export's last files. The manifest has the checksums of all."""
    described = [
        {
            "label": cluster.label,
            "domains": cluster.domains,
            "segments": cluster.segments,
            "model": cluster.model.relative_to(folder).as_posix(),
            "corpus": [path.relative_to(folder).as_posix() for path in cluster.corpus],
        }
        for cluster in clusters
    ]
    header = {
        "language": index.terms.language.name,
        "terms": index.terms.language.rules,
        "top": index.top,
        "stems": index.terms.stems,
        "grouping": digest(clusters),
    }
    arrays: dict[str, Any] = {
        "idf": index.terms.idf,
        "starts": offsets_of([len(columns) for columns, _ in index.bags]),
        "columns": np.concatenate([columns for columns, _ in index.bags]),
        "counts": np.concatenate([counts for _, counts in index.bags]),
    }
    save_archive(folder / INDEX, _INDEX_KIND, _INDEX_VERSION, header, arrays)
    manifest = {"format": _KIND, "version": _VERSION, "settings": settings, "clusters": described}
    sums = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    manifest["checksums"] = sums | {MANIFEST: manifest_checksum(manifest)}
    (folder / MANIFEST).write_bytes(json.dumps(manifest, indent=1).encode() + b"\n")


def digest(clusters: list[ExportedCluster]) -> str:
    """Ties the index's rows to the manifest's clusters. Labels may be edited."""
    return hashlib.sha256(
        json.dumps([cluster.domains for cluster in clusters]).encode()
    ).hexdigest()


def load_manifest(folder: Path) -> tuple[list[ExportedCluster], dict[str, Any], int]:
    """The clusters, the settings and the format's version."""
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
        return clusters, manifest["settings"], manifest["version"]
    except (KeyError, TypeError, RecursionError, json.JSONDecodeError, UnicodeError) as error:
        raise ValueError(f"{folder / MANIFEST} is damaged") from error
    except ValueError as error:
        raise ValueError(f"cannot open {folder} as a {_KIND}: {error}") from error


def load_index(folder: Path, clusters: list[ExportedCluster]) -> ContextIndex:
    """Checks all that the kernels take on trust."""
    header, arrays = load_archive(folder / INDEX, _INDEX_KIND, _INDEX_VERSION)
    if header.get("grouping") != digest(clusters):
        raise ValueError(f"{folder / INDEX} was not made for the clusters of {MANIFEST}")
    try:
        stems, starts = list(header["stems"]), arrays["starts"].tolist()
        columns = arrays["columns"].astype(np.int32, casting="equiv")
        counts, idf = (arrays[name].astype(float, casting="equiv") for name in ("counts", "idf"))
        if not (
            idf.shape == (len(stems),)
            and counts.shape == columns.shape == (starts[-1],)
            and len(starts) == len(clusters) + 1
            and starts == sorted([0, *starts[1:]])
            and ((columns >= 0) & (columns < len(stems))).all()
            and all((np.isfinite(values) & (values > 0)).all() for values in (counts, idf))
        ):
            raise ValueError("its arrays disagree")
        header = upgrade_context_index(header)
        language = Language(
            name_language(header["language"]), one_of("terms", header["terms"], TERM_RULES)
        )
        terms = ContextTerms(language, stems, idf)
        bags = split_rows(csr_array((counts, columns, starts), (len(clusters), len(stems))))
        return ContextIndex(terms, bags, check_top(header["top"]))
    except (IndexError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{folder / INDEX} is damaged: {error}") from error
