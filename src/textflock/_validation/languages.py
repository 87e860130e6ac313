"""Language tags, which only langcodes interprets. It is imported when the first one is met."""

from collections.abc import Collection
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any


@lru_cache(maxsize=1024)
def normal_tag(tag: str) -> str:
    """Lower case with hyphens, the language by its shortest code, and "" for no language.

    Withdrawn codes are not replaced: one memory may hold both mo and ro, with different texts.
    """
    tag = tag.strip().lower().replace("_", "-").replace("@", "-")  # as in sr_RS@latin
    if len(code := primary(tag)) == 3 and code.isalpha() and _langcodes().tag_is_valid(code):
        tag = primary(_langcodes().standardize_tag(code)) + tag[3:]
    return "" if tag == "und" else tag


def _langcodes() -> ModuleType:
    return import_module("langcodes")


def _parts(tag: str) -> dict[str, Any]:
    """A tag's language, script, territory and so on. One that is malformed has none."""
    try:
        return dict(_langcodes().get(tag.strip(), normalize=False).to_dict())
    except ValueError:
        return {}


def primary(tag: str) -> str:
    return tag.partition("-")[0]


def as_language(name: str, requested: Collection[str | None] = ()) -> str | None:
    """The tag that a column's name or a file's suffix stands for, if it is one."""
    if not {"language"} <= _parts(name).keys() <= {"language", "script", "territory"}:
        return None
    tag = normal_tag(name)
    if any(other and primary(other) == primary(tag) for other in requested):
        return tag
    # Most words of three letters are the code of some language: "log", "bak", "src".
    return tag if len(primary(tag)) == 2 and _langcodes().tag_is_valid(tag) else None


def requested_tag(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or not normal_tag(value):
        raise ValueError(f"{name} must be a language tag such as 'en' or 'pt-BR', not {value!r}")
    return normal_tag(value)


def tag_for_files(value: object) -> str:
    """A user's tag as they spelled it, if it may go into a file's name or an attribute."""
    tag = value.replace("_", "-") if isinstance(value, str) else ""
    if not (_parts(primary(tag)) and tag.isascii() and all(map(str.isalnum, tag.split("-")))):
        raise ValueError(f"{value!r} is not a language tag such as en or pt-BR")
    return tag


def english_names() -> dict[str, str]:
    """The names of widely used languages by their tags, as the lists of stop words have them."""
    from stop_words import LANGUAGE_MAPPING

    return {**LANGUAGE_MAPPING, "no": "norwegian", "nn": "norwegian"}


def language_named(name: str) -> str | None:
    """The tag of one of those, from its name in lower case."""
    return next((tag for tag, known in english_names().items() if known == name), None)
