"""Names from a function of the user's, such as a call to a language model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from textflock._core.tokens.contacts import mask_texts
from textflock._texts.model.naming import numbered
from textflock._texts.result import TextClusters

Namer = Callable[[list[str], list[str]], str]


def check_namer(namer: Any) -> None:
    if namer is not None and not callable(namer):
        raise ValueError(f"namer must be a function of key words and examples, not {namer!r:.60}")


def named_by(namer: Namer | None, topics: TextClusters, texts: list[str]) -> TextClusters:
    """The examples are masked, since a namer may send them away, and a model keeps its answer."""
    if namer is None:
        return topics
    names: list[str] = []
    for topic, (words, rows) in enumerate(zip(topics.keywords, topics.typical, strict=True)):
        examples = mask_texts(topics.own_words([texts[row] for row in rows]))
        try:
            name = namer(list(words), examples)
        except Exception as error:
            error.add_note(f"while namer(key words, examples) was naming topic {topic}")
            raise
        if not isinstance(name, str) or not name.strip():
            raise ValueError(
                f"namer must return some text, but gave {name!r:.60} for topic {topic}"
            )
        # Equal names would merge their topics, if clusters.csv came back as --names.
        names.append(numbered(" ".join(name.split()), names))
    return replace(topics, _model=topics._model.keep_names(names))
