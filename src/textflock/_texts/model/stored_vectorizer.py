"""A fitted vectorizer as parts of a topic model's file."""

import os
from typing import Any

from textflock._core.checks.arguments import one_of
from textflock._core.checks.inputs import as_texts
from textflock._core.tokens.language import TERM_RULES, name_language
from textflock._texts.choices import BOILERPLATE_CHOICES
from textflock._texts.features.boilerplate.odds import Odds, checked_odds
from textflock._texts.features.boilerplate.removal import LeftOut
from textflock._texts.features.embeddings.records import record_of, source_of
from textflock._texts.features.latent import View
from textflock._texts.features.vectorizing import Vectorizer

Parts = dict[str, Any]


def pack_vectorizer(vectorizer: Vectorizer) -> tuple[Parts, Parts]:
    header = {
        "representation": vectorizer.representation,
        "n_clusters": vectorizer.n_clusters,
        "language": vectorizer.language_,
        "languages": list(vectorizer.languages_.items()),
        "boilerplate": vectorizer.boilerplate_,
        "left_out": vectorizer.left_out_,
        "terms": vectorizer.rules_,
        "stop_words": None if vectorizer.stop_words is None else sorted(vectorizer.stop_words),
        **_embedding_fields(vectorizer),
        "embedding_is_basic": vectorizer.embedding_is_basic_,
        "view_weights": [view["weight"] for view in vectorizer.views_],
        "vocabulary": list(vectorizer.vocabulary_),
    }
    arrays: Parts = {"idf": vectorizer.idf_, "language_means": vectorizer.language_means_}
    arrays |= {f"wrapping_{name}": part for name, part in (vectorizer.wrapping_ or {}).items()}
    for number, view in enumerate(vectorizer.views_):
        arrays |= {f"projection{number}": view["projection"], f"mean{number}": view["mean"]}
    return header, arrays


def _embedding_fields(vectorizer: Vectorizer) -> dict[str, Any]:
    """Never a path. Functions, objects and arrays are not kept. A stored fit may lack a record."""
    record, source = vectorizer.embedding_record_, vectorizer.embeddings
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    if record is None and os.path.isdir(name):
        record = record_of(name)
    is_name = record is None and not os.path.isabs(name)
    return {"embedding_model": record, "embeddings": (is_name and name) or None}


def unpack_vectorizer(header: Parts, arrays: Parts, n_jobs: int | None) -> Vectorizer:
    settings = ("n_clusters", "language", "stop_words", "embeddings", "boilerplate")
    vectorizer = Vectorizer(
        header["representation"], n_jobs=n_jobs, **{name: header[name] for name in settings}
    )
    vectorizer.embedding_record_ = header["embedding_model"]
    if vectorizer.embedding_record_ is not None:
        vectorizer.embeddings = source_of(vectorizer.embedding_record_)
    vectorizer.embedding_is_basic_ = bool(header["embedding_is_basic"])
    vectorizer.rules_ = one_of("terms", header["terms"], TERM_RULES)
    embedded = arrays.get("embedded")
    vectorizer.language_, vectorizer.idf_ = header["language"], arrays["idf"]
    vectorizer.vocabulary_ = {term: column for column, term in enumerate(header["vocabulary"])}
    vectorizer.embedding_width_ = None if embedded is None else embedded.shape[1]
    vectorizer.views_ = [
        View(projection=arrays[f"projection{i}"], weight=weight, mean=arrays[f"mean{i}"])
        for i, weight in enumerate(header["view_weights"])
    ]
    _unpack_reading(vectorizer, header, arrays)
    return vectorizer


def _unpack_reading(vectorizer: Vectorizer, header: Parts, arrays: Parts) -> None:
    vectorizer.boilerplate_ = one_of("boilerplate", vectorizer.boilerplate, BOILERPLATE_CHOICES)
    vectorizer.languages_ = {name_language(x): as_texts(own) for x, own in header["languages"]}
    vectorizer.language = None if len(vectorizer.languages_) > 1 else vectorizer.language
    means = vectorizer.language_means_ = arrays.get("language_means")
    shape = len(vectorizer.languages_), vectorizer.embedding_width_
    if not shape[0] or (means is not None and (means.shape != shape or shape[0] == 1)):
        raise ValueError("its languages do not fit its embeddings")
    left_out = header["left_out"]
    vectorizer.left_out_ = LeftOut(
        texts=int(left_out["texts"]),
        quotes=int(left_out["quotes"]),
        non_answers=int(left_out["non_answers"]),
        phrases=[(str(phrase), int(n)) for phrase, n in left_out["phrases"]],
    )
    vectorizer.wrapping_ = None
    if "wrapping_keys" in arrays:
        vectorizer.wrapping_ = checked_odds(
            *(arrays[f"wrapping_{x}"] for x in Odds.__annotations__)
        )
