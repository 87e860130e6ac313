"""A model as a file: a JSON header and arrays, with no pickle."""

import os
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textflock._core.checks.arguments import one_of, whole_number
from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.inputs import as_texts
from textflock._core.files.archives import load_archive, save_archive
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.tokens.language import TERM_RULES
from textflock._texts.features.embeddings import record_of, source_of
from textflock._texts.features.latent import View
from textflock._texts.features.phrases import Phrases
from textflock._texts.features.vectorizer import TextVectorizer
from textflock._texts.methods.swarm.refining import Rule
from textflock._texts.model.batches import Learned
from textflock._texts.model.hierarchy import Hierarchy, Territory
from textflock._texts.model.leaves import Leaves
from textflock._texts.model.levels import Limits
from textflock._texts.model.memory import Bags, TextMemory
from textflock._texts.model.model import TopicModel
from textflock._texts.model.tree import LeafTree
from textflock._vectors.pairwise.rows import Rows, check_sparse

_KIND = "textflock topic model"
# 2 adds the rules for terms and the texts' index, and 3 `Learned`, the leaves' sizes and the
# embedding model's record.
_VERSION = 3
_CSR = ("data", "indices", "indptr", "shape")

Arrays = dict[str, NDArray[Any]]


def save_model(path: StrPath, model: TopicModel, described: dict[str, Any]) -> None:
    """`described` has the public fields, as JSON values."""
    memory, hierarchy, territory = model.memory, model.hierarchy, model.territory
    vectorizer, phrases = memory.vectorizer, memory.phrases
    header = {
        "described": described,
        "representation": vectorizer.representation,
        "n_clusters": vectorizer.n_clusters,
        "language": vectorizer.language_,
        "terms": vectorizer._rules,
        "stop_words": None if vectorizer.stop_words is None else sorted(vectorizer.stop_words),
        **_embedding_fields(vectorizer),
        "view_weights": [view.weight for view in vectorizer._views],
        "vocabulary": list(vectorizer.vocabulary_),
        "spellings": memory.spellings,
        "phrases": phrases.spellings,
        "limits": asdict(model.limits),
        "seed": model.seed,
        "titles": model.titles,
        "kept_names": model.kept_names,
        "merges": model.merges,
        "updates": model.learned.updates,
        "levels": hierarchy.levels,
        "blank": territory.blank,
    }
    matrices: dict[str, Any] = {
        "labels": model.labels,
        "idf": vectorizer.idf_,
        "counts": _as_type(memory.bags.counts, np.float32),
        "n_rare": memory.bags.n_rare,
        "embedded": memory.bags.embedded,
        "counted": memory.counted,
        "phrase_counts": _as_type(phrases.counts, np.float32),
        "read": phrases.read,
        "rule_centres": territory.rule.centres,
        "rule_offsets": territory.rule.offsets,
        "regions": territory.regions,
        "leaves": hierarchy.leaves.of_text,
        "leaf_centres": hierarchy.leaves.centres,
        "marks": np.frombuffer(model.learned.marks, np.uint8),
        "leaf_sizes": hierarchy.sizes,
        "home": hierarchy.home,
        "children": hierarchy.tree.children,
        "costs": hierarchy.tree.costs,
    }
    for number, view in enumerate(vectorizer._views):
        matrices |= {f"projection{number}": view.projection, f"mean{number}": view.mean}
    arrays: Arrays = {}
    for name, matrix in matrices.items():
        if is_sparse(matrix):
            arrays |= {f"{name}.{part}": np.array(getattr(matrix.tocsr(), part)) for part in _CSR}
        elif matrix is not None:
            arrays[name] = matrix
    save_archive(path, _KIND, _VERSION, header, arrays)


def load_model(path: StrPath, n_jobs: int | None) -> tuple[TopicModel, dict[str, Any]]:
    header, arrays = load_archive(as_input(path), _KIND, _VERSION)
    try:
        model = _model(header, arrays, n_jobs)
        _check_numbers(model)
        _check_words(model, header["described"])
        return model, header["described"]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged {_KIND}") from error


def _embedding_fields(vectorizer: TextVectorizer) -> dict[str, Any]:
    """Never a path. Functions, objects and arrays are not kept, and older fits have no record."""
    record, source = vectorizer._record, vectorizer.embeddings
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    if record is None and os.path.isdir(name):
        record = record_of(name)
    is_name = record is None and not os.path.isabs(name)
    return {"embedding_model": record, "embeddings": (is_name and name) or None}


def _as_type(matrix: Rows, dtype: type) -> Rows:
    """`astype` would sort each row's columns, and their order decides how sums round."""
    return sparse.csr_array(
        (matrix.data.astype(dtype), matrix.indices, matrix.indptr), matrix.shape
    )


def _matrix(arrays: Arrays, name: str) -> Rows:
    if name in arrays:
        return arrays[name]
    *parts, shape = (arrays[f"{name}.{part}"] for part in _CSR)
    return check_sparse(sparse.csr_array(tuple(parts), tuple(shape)))


def _model(header: dict[str, Any], arrays: Arrays, n_jobs: int | None) -> TopicModel:
    settings = ("n_clusters", "language", "stop_words", "embeddings")
    vectorizer = TextVectorizer(
        header["representation"], n_jobs=n_jobs, **{name: header[name] for name in settings}
    )
    if (record := header.get("embedding_model")) is not None:
        vectorizer._record, vectorizer.embeddings = record, source_of(record)
    if header["version"] > 1:
        vectorizer._rules = one_of("terms", header["terms"], TERM_RULES)
    embedded = arrays.get("embedded")
    vectorizer.language_, vectorizer.idf_ = header["language"], arrays["idf"]
    vectorizer.vocabulary_ = {term: column for column, term in enumerate(header["vocabulary"])}
    vectorizer._embedding_width = None if embedded is None else embedded.shape[1]
    vectorizer._views = [
        View(arrays[f"projection{number}"], weight, arrays[f"mean{number}"])
        for number, weight in enumerate(header["view_weights"])
    ]
    bags = Bags(_as_type(_matrix(arrays, "counts"), np.float64), arrays["n_rare"], embedded)
    phrases = Phrases(_matrix(arrays, "phrase_counts"), header["phrases"], arrays["read"])
    memory = TextMemory(vectorizer, bags, header["spellings"], arrays["counted"], phrases)
    rule = Rule(_matrix(arrays, "rule_centres"), arrays["rule_offsets"])
    leaves = Leaves(arrays["leaves"], _matrix(arrays, "leaf_centres"))
    return TopicModel(
        memory,
        arrays["labels"],
        Territory(rule, arrays["regions"], header["blank"]),
        Limits(**header["limits"]),
        header["seed"],
        header["titles"],
        header["kept_names"],
        [list(ids) for ids in header["merges"]],
        leaves,
        Hierarchy(
            leaves,
            arrays["home"],
            LeafTree(arrays["children"], arrays["costs"]),
            header["levels"],
            arrays.get("leaf_sizes"),
        ),
        Learned(
            bytes(arrays.get("marks", b"")),
            tuple((int(size), int(total)) for size, total in header.get("updates", ())),
        ),
    )


def _check_numbers(model: TopicModel) -> None:
    """Kernels trust their arguments, so the parts must fit each other."""
    memory, hierarchy, rule = model.memory, model.hierarchy, model.territory.rule
    (n, n_terms), n_leaves, k = memory.bags.counts.shape, len(model.leaves), len(rule.offsets)
    width = memory.bags[:1].vectors(memory.vectorizer).shape[1]
    numberings = [
        (model.labels, n, model.k),
        (model.territory.regions, n, k),
        (model.leaves.of_text, n, n_leaves),
        (hierarchy.home, n_leaves, hierarchy.home.max() + 1),
        (hierarchy.tree.cuts([1])[0], n_leaves, 1),
    ]
    layouts = [
        *((labels, np.int64, (length,)) for labels, length, _ in numberings),
        (rule.centres, np.float32, (width, k if rule.centres.shape[1] == k else 2 * k)),
        (rule.offsets, np.float32, (k,)),
        (model.leaves.centres, np.float32, (n_leaves, width)),
        (hierarchy.tree.costs, np.float64, (n_leaves - 1,)),
        (memory.vectorizer.idf_, np.float64, (n_terms,)),
        (memory.bags.n_rare, np.int32, (n,)),
        (memory.counted, np.bool_, (n,)),
        (memory.phrases.read, np.bool_, (n,)),
    ]
    if hierarchy.sizes is not None:
        layouts.append((hierarchy.sizes, np.int64, (n_leaves,)))
    _require(all((array.dtype, array.shape) == (dtype, shape) for array, dtype, shape in layouts))
    for labels, length, count in numberings:
        _require(labels.max() == count - 1 < length and np.bincount(labels).all())
    for level in hierarchy.levels:
        whole_number("level", level, 1, n_leaves)
    whole_number("blank", model.territory.blank, 0, n - 1)
    for number in (model.seed, model.limits.least, model.limits.most):
        whole_number("setting", number, 0)


def _check_words(model: TopicModel, described: dict[str, Any]) -> None:
    memory = model.memory
    lists = [
        (memory.spellings, memory.bags.counts.shape[1]),
        (list(memory.vectorizer.vocabulary_), memory.bags.counts.shape[1]),
        (memory.phrases.spellings, memory.phrases.counts.shape[1]),
        *((list(names.values()), len(names)) for names in (model.titles, model.kept_names)),
        (described["names"], model.k),
    ]
    _require(all(len(as_texts(words)) == count for words, count in lists))
    _require(len(described["keywords"]) == len(described["typical"]) == model.k)
    _require({"score", "empty", "curve", "method"} <= set(described))
    _require(isinstance(model.hierarchy.levels, list) and isinstance(described["empty"], list))
    _require(all(type(row) is int and 0 <= row < len(model.labels) for row in described["empty"]))
    _require(isinstance(described.get("index"), str | None))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its parts do not fit each other")
