"""A model as the parts of its format: a JSON header and arrays, for a file or a pickle."""

from dataclasses import asdict

import numpy as np
from scipy import sparse

from textflock._core.checks.arguments import whole_number
from textflock._core.checks.arrays import is_sparse
from textflock._core.checks.inputs import as_texts
from textflock._core.files.archives import check_stamp, load_archive, save_archive
from textflock._core.files.ledger import StrPath, as_input
from textflock._core.tokens.counting import Terms
from textflock._migrations.topics import upgrade_topic_model
from textflock._texts.features.phrases import Phrases
from textflock._texts.features.vectorizing import Vectorizer
from textflock._texts.methods.levels.leaves import Leaves
from textflock._texts.methods.levels.merits import Limits
from textflock._texts.methods.levels.tree import LeafTree
from textflock._texts.methods.swarm.refining import Assigner
from textflock._texts.model.batches import Learned
from textflock._texts.model.hierarchy import Hierarchy, Regions
from textflock._texts.model.kept import Bags, KeptTexts
from textflock._texts.model.model import TopicModel
from textflock._texts.model.source import Source, check_columns
from textflock._texts.model.stored_vectorizer import Parts, pack_vectorizer, unpack_vectorizer
from textflock._vectors.pairwise.rows import Rows, check_sparse

_KIND = "textflock topic model"
_VERSION = 4
_CSR = ("data", "indices", "indptr", "shape")


def pack_model(model: TopicModel, described: Parts) -> tuple[Parts, Parts]:
    """All but the vectorizer, with any leaves and levels that have been worked out.

    `described` has the public fields, as JSON values.
    """
    kept, phrases, regions = model.kept, model.kept.phrases.terms, model.regions
    header = {
        "format": _KIND,
        "version": _VERSION,
        "described": described,
        "spellings": kept.spellings,
        "phrases": phrases.spellings,
        "limits": asdict(model.limits),
        "seed": model.seed,
        "titles": model.titles,
        "kept_names": model.kept_names,
        "merges": model.merges,
        "updates": model.learned.updates,
        "starts": model.learned.starts,
        "columns": model.source.columns,
        "blank": regions.blank,
    }
    arrays = {
        "labels": model.labels,
        "counts": _as_type(kept.bags.counts, np.float32),
        "n_rare": kept.bags.n_rare,
        "embedded": kept.bags.embedded,
        "counted": kept.counted,
        "phrase_counts": _as_type(phrases.counts, np.float32),
        "read": kept.phrases.read,
        "rule_centres": regions.assigner.centres,
        "rule_offsets": regions.assigner.offsets,
        "regions": regions.of_text,
        "marks": np.frombuffer(model.learned.marks, np.uint8),
        "dropped": kept.dropped,
    }
    if model.source.days is not None:
        arrays["days"] = model.source.days.view(np.int64)
    if leaves := model.known_leaves:
        arrays |= {"leaves": leaves.of_text, "leaf_centres": leaves.centres}
    if hierarchy := model.known_hierarchy:
        header["levels"] = hierarchy.levels
        arrays |= {"leaf_sizes": hierarchy.sizes, "home": hierarchy.topics, **vars(hierarchy.tree)}
    return header, arrays


def unpack_model(header: Parts, arrays: Parts, vectorizer: Vectorizer) -> TopicModel:
    check_stamp(header, _KIND, _VERSION)
    bags = Bags(_as_type(arrays["counts"], np.float64), arrays["n_rare"], arrays.get("embedded"))
    phrases = Terms(arrays["phrase_counts"], header["phrases"], header["phrases"])
    assigner = Assigner(arrays["rule_centres"], arrays["rule_offsets"])
    updates = tuple((int(size), int(total)) for size, total in header["updates"])
    days = arrays["days"].view("datetime64[D]") if "days" in arrays else None
    model = TopicModel(
        KeptTexts(
            vectorizer,
            bags,
            header["spellings"],
            arrays["counted"],
            Phrases(phrases, arrays["read"]),
            arrays["dropped"],
        ),
        arrays["labels"],
        Regions(assigner, arrays["regions"], header["blank"]),
        Limits(**header["limits"]),
        header["seed"],
        header["titles"],
        header["kept_names"],
        [list(ids) for ids in header["merges"]],
        learned=Learned(bytes(arrays["marks"]), updates, tuple(map(int, header["starts"]))),
        source=Source(check_columns(header["columns"]), days),
    )
    if "leaves" in arrays:
        model.known_leaves = Leaves(arrays["leaves"], arrays["leaf_centres"])
    if "levels" in header:
        tree = LeafTree(arrays["children"], arrays["costs"])
        model.known_hierarchy = Hierarchy(
            model.leaves, arrays["home"], tree, header["levels"], arrays["leaf_sizes"]
        )
    return model


def save_model(path: StrPath, model: TopicModel, described: Parts) -> None:
    vectorizer, levels = model.kept.vectorizer, model.hierarchy.levels  # a file always has them
    header, matrices = pack_model(model, described)
    own_header, own_arrays = pack_vectorizer(vectorizer)
    header |= own_header | {"levels": levels}
    matrices |= own_arrays
    arrays: Parts = {}
    for name, matrix in matrices.items():
        if is_sparse(matrix):
            arrays |= {f"{name}.{part}": np.array(getattr(matrix.tocsr(), part)) for part in _CSR}
        elif matrix is not None:
            arrays[name] = matrix
    save_archive(path, _KIND, _VERSION, header, arrays)


def load_model(path: StrPath, n_jobs: int | None) -> tuple[TopicModel, Parts]:
    header, arrays = load_archive(as_input(path), _KIND, _VERSION)
    try:
        header, arrays = upgrade_topic_model(header, arrays)
        for name in [key.removesuffix(".shape") for key in arrays if key.endswith(".shape")]:
            *parts, shape = (arrays[f"{name}.{part}"] for part in _CSR)
            arrays[name] = check_sparse(sparse.csr_array(tuple(parts), tuple(shape)))
        _require("levels" in header and "leaves" in arrays)
        model = unpack_model(header, arrays, unpack_vectorizer(header, arrays, n_jobs))
        _check_numbers(model)
        _check_words(model, header["described"])
        return model, header["described"]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is a damaged {_KIND}") from error


def _as_type(matrix: Rows, dtype: type) -> Rows:
    """`astype` would sort each row's columns, and their order decides how sums round."""
    return sparse.csr_array(
        (matrix.data.astype(dtype), matrix.indices, matrix.indptr), matrix.shape
    )


def _check_numbers(model: TopicModel) -> None:
    """Kernels trust their arguments, so the parts must fit each other."""
    kept, hierarchy, assigner = model.kept, model.hierarchy, model.regions.assigner
    (n, n_terms), n_leaves, k = kept.bags.counts.shape, len(model.leaves), len(assigner.offsets)
    width = kept.bags[:1].vectors(kept.vectorizer).shape[1]
    numberings = [
        (model.labels, n, model.k),
        (model.regions.of_text, n, k),
        (model.leaves.of_text, n, n_leaves),
        (hierarchy.topics, n_leaves, hierarchy.topics.max() + 1),
        (hierarchy.tree.cuts([1])[0], n_leaves, 1),
    ]
    layouts = [
        *((labels, np.int64, (length,)) for labels, length, _ in numberings),
        (assigner.centres, np.float32, (width, k if assigner.centres.shape[1] == k else 2 * k)),
        (assigner.offsets, np.float32, (k,)),
        (model.leaves.centres, np.float32, (n_leaves, width)),
        (hierarchy.tree.costs, np.float64, (n_leaves - 1,)),
        (kept.vectorizer.idf_, np.float64, (n_terms,)),
        (kept.bags.n_rare, np.int32, (n,)),
        (kept.counted, np.bool_, (n,)),
        (kept.phrases.read, np.bool_, (n,)),
        (kept.dropped, np.int64, (kept.dropped.size,)),
        (hierarchy.sizes, np.int64, (n_leaves,)),
    ]
    _require(all((array.dtype, array.shape) == (dtype, shape) for array, dtype, shape in layouts))
    for labels, length, count in numberings:
        _require(labels.max() == count - 1 < length and np.bincount(labels).all())
    _require(((kept.dropped >= 0) & (kept.dropped < n)).all() and len(model.learned.marks) <= n)
    _require(model.source.days is None or model.source.days.shape == (n,))
    for level in hierarchy.levels:
        whole_number("level", level, 1, n_leaves)
    whole_number("blank", model.regions.blank, 0, n - 1)
    for number in (model.seed, model.limits.least, model.limits.most):
        whole_number("setting", number, 0)


def _check_words(model: TopicModel, described: Parts) -> None:
    kept = model.kept
    lists = [
        (kept.spellings, kept.bags.counts.shape[1]),
        (list(kept.vectorizer.vocabulary_), kept.bags.counts.shape[1]),
        (kept.phrases.terms.spellings, kept.phrases.terms.counts.shape[1]),
        *((list(names.values()), len(names)) for names in (model.titles, model.kept_names)),
        (described["names"], model.k),
    ]
    _require(all(len(as_texts(words)) == count for words, count in lists))
    _require(len(described["keywords"]) == len(described["typical"]) == model.k)
    _require({"score", "empty", "curve", "method"} <= set(described))
    _require(isinstance(model.hierarchy.levels, list) and isinstance(described["empty"], list))
    _require(all(type(row) is int and 0 <= row < len(model.labels) for row in described["empty"]))
    _require(isinstance(described["index"], str | None))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("its parts do not fit each other")
