"""Old topic models, and old pickles of them and of the estimators of texts.

Private objects in those pickles come as `Remains`, and public ones already upgraded.
"""

from typing import Any

import numpy as np
from scipy import sparse

Parts = dict[str, Any]

_RENAMED = {
    "_rows": "rows_",
    "_scale": "scale_",
    "_capped": "capped_",
    "_rules": "rules_",
    "_views": "views_",
    "_record": "embedding_record_",
    "_embedding_width": "embedding_width_",
}
_DESCRIBED = ("score", "keywords", "typical", "empty", "method")


def upgrade_topic_model(header: Parts, arrays: Parts) -> tuple[Parts, Parts]:
    """Version 2 added the rules for terms and the texts' index, and 3 the rest of these."""
    terms = header["terms"] if header["version"] > 1 else "unfolded"
    added: Parts = {"terms": terms, "embedding_model": None, "updates": []}
    header = added | {"embedding_is_basic": terms == "unfolded"} | header
    header = _whole_texts(header["language"]) | header
    header["described"].setdefault("index", None)
    sizes = np.bincount(arrays["leaves"].clip(0, len(arrays["leaves"])))
    return _with_version_4(header, {"marks": b"", "leaf_sizes": sizes} | arrays)


def _with_version_4(header: Parts, arrays: Parts) -> tuple[Parts, Parts]:
    """It added the names of columns, dropped texts, and where each update starts."""
    return {"columns": {}, "starts": []} | header, {"dropped": np.empty(0, np.int64)} | arrays


def _whole_texts(language: str) -> Parts:
    """How texts were read before boilerplate was left out, and languages were told apart."""
    left_out = {"texts": 0, "quotes": 0, "non_answers": 0, "phrases": []}
    return {"boilerplate": "keep", "left_out": left_out, "languages": [(language, [])]}


def upgrade_estimator(state: Parts) -> Parts:
    """Version 2 added a vectorizer's boilerplate and languages."""
    state = state if "version" in state else _first_version(state)
    if state["version"] != 1:
        return state
    if "representation" in (own := dict(state["attributes"])):
        own["boilerplate"] = "keep"
    if "views_" in own:
        own |= {f"{name}_": value for name, value in _whole_texts(own["language_"]).items()}
        own |= {"languages_": dict(own["languages_"]), "wrapping_": None, "language_means_": None}
    return state | {"version": 2, "attributes": own}


def _first_version(state: Parts) -> Parts:
    """Before it had a version, a pickle held the attributes as they were."""
    own = {_RENAMED.get(name, name): value for name, value in state.items()}
    if "representation" in own:
        own.setdefault("stop_words", None)
    if "n_groups" in own:
        own.setdefault("balance", 0)
    if "views_" in own:
        own = {"rules_": "unfolded", "embedding_record_": None} | own
        own["embedding_is_basic_"] = own["rules_"] == "unfolded"
        views = own["views_"]
        own["views_"] = [_pick(view, "projection", "weight", "mean") for view in views]
    elif "_rule" in own:
        rule = own.pop("_rule")
        renumbered = _renumber(rule.centres, rule.offsets, own.pop("_names"), own["n_clusters_"])
        own["centres_"], own["offsets_"] = renumbered
        own.setdefault("capped_", False)
    elif "labels_" in own:
        own.setdefault("rows_", None)
    return {"format": "textflock estimator", "version": 1, "attributes": own}


def upgrade_text_clusters(state: Parts) -> Parts:
    state = state if "header" in state else _with_header(state)
    header, arrays = _with_version_4(state["header"], state["arrays"])
    return state | {"header": header, "arrays": arrays}


def _with_header(state: Parts) -> Parts:
    """Before it had a header, a pickle held the objects as they were."""
    model, rows, curve = state.get("_model"), state.get("_rows"), state["curve"]
    header, arrays = _parts_to_predict(state) if model is None else _parts_of(model)
    described = {name: state[name] for name in _DESCRIBED}
    described |= {"names": state.get("_topic_names"), "curve": curve and list(curve.items())}
    header |= {"format": "textflock topic model", "version": 3, "described": described}
    index = rows and rows.held
    return {"header": header, "arrays": arrays, "vectorizer": state["vectorizer"], "index": index}


def _parts_of(model: Any) -> tuple[Parts, Parts]:
    memory, territory, known = model.memory, model.territory, vars(model)
    phrases, learned = vars(memory)["_phrases"], known.get("learned")
    header = _pick(model, "seed", "titles", "kept_names", "merges")
    header |= {"spellings": memory.spellings, "phrases": phrases.spellings}
    header |= {"limits": _pick(model.limits, "most", "least"), "blank": territory.blank}
    header["updates"] = learned.updates if learned else ()
    arrays = _pick(memory.bags, "counts", "n_rare", "embedded")
    arrays |= {"labels": model.labels, "counted": memory.counted, "regions": territory.regions}
    arrays |= {"phrase_counts": phrases.counts, "read": phrases.read}
    arrays |= {"rule_centres": territory.rule.centres, "rule_offsets": territory.rule.offsets}
    arrays["marks"] = learned.marks if learned else b""
    if leaves := known.get("leaves", model.given_leaves):
        arrays |= {"leaves": leaves.of_text, "leaf_centres": leaves.centres}
    if hierarchy := known.get("hierarchy", model.given_hierarchy):
        header["levels"], sizes = hierarchy.levels, getattr(hierarchy, "sizes", None)
        arrays |= {"home": hierarchy.home, **_pick(hierarchy.tree, "children", "costs")}
        arrays["leaf_sizes"] = np.bincount(leaves.of_text) if sizes is None else sizes
    return header, arrays


def _parts_to_predict(state: Parts) -> tuple[Parts, Parts]:
    """The first pickles kept a fitted method, and nothing of the texts."""
    labels, fitted, vectorizer = state["labels"], state["_assigner"], state["vectorizer"]
    n, k, words = len(labels), len(state["keywords"]), list(vectorizer.vocabulary_)
    if k == 1:
        centres, offsets = np.zeros((len(vectorizer.get_feature_names_out()), 1)), np.zeros(1)
    elif hasattr(fitted, "cluster_centers_"):  # scikit-learn's k-means
        centres = fitted.cluster_centers_.T
        offsets = np.square(centres).sum(axis=0) / 2
    elif hasattr(fitted, "centres_"):  # the swarm
        centres, offsets = fitted.centres_, fitted.offsets_
    else:
        centres, offsets = fitted.centres.T, np.zeros(k)
    centres, offsets = _renumber(centres, offsets, state["_names"] if k > 1 else labels[:1], k)
    header = {"spellings": words, "phrases": [], "limits": {}, "seed": 0, "blank": 0}
    header |= {"titles": {}, "kept_names": {}, "merges": [], "updates": []}
    arrays = {"labels": labels, "regions": labels, "rule_centres": centres, "rule_offsets": offsets}
    arrays |= {"counts": sparse.csr_array((n, len(words))), "n_rare": np.zeros(n, np.int32)}
    arrays |= {"phrase_counts": sparse.csr_array((n, 0)), "marks": b""}
    return header, arrays | dict.fromkeys(("counted", "read"), np.zeros(n, bool))


def _renumber(centres: Any, offsets: Any, numbers: Any, k: int) -> tuple[Any, Any]:
    """With cluster i as `numbers[i]`. Each has one column or two. No row goes to any other."""
    n_old = centres.shape[1]
    columns = np.concatenate([numbers, k + numbers])[:n_old]
    shape = n_old, 2 * k if n_old > len(numbers) else k
    moves = sparse.csr_array((np.ones(n_old, np.float32), (np.arange(n_old), columns)), shape)
    moved = np.full(k, 2, np.float32)
    moved[numbers] = offsets
    return centres.astype(np.float32) @ moves, moved


def _pick(remains: Any, *names: str) -> Parts:
    return {name: getattr(remains, name) for name in names}
