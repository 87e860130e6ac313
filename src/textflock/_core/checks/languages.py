"""Language tags, which only langcodes interprets. It is imported when the first one is met."""

import re
from collections.abc import Collection
from functools import cache, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

_LONGEST_TAG = 100
_TAG_SHAPE = re.compile(r"\s*[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,4}){0,2}\s*")
# The parts of a POSIX locale, such as sr_RS.UTF-8@latin, that a tag spells otherwise.
_CHARSET = re.compile(r"\.[\w-]+|@euro$")
_SCRIPT_OF_MODIFIER = {"latin": "latn", "cyrillic": "cyrl", "devanagari": "deva", "arabic": "arab"}


@lru_cache(maxsize=1024)
def normal_tag(tag: str) -> str:
    """Lower case with hyphens, the language by its shortest code, and "" for no language.

    Withdrawn codes stay until `standard_tag`: one memory may hold both mo and ro.
    """
    tag = _CHARSET.sub("", tag.strip().lower()).replace("_", "-").replace("@", "-")
    if len(primary(tag)) > 3:
        return tags_by_name().get(tag, tag)
    if len(code := primary(tag)) == 3 and code.isalpha() and _langcodes().tag_is_valid(code):
        tag = primary(_langcodes().standardize_tag(code)) + tag[3:]
    return "" if tag == "und" else tag


@lru_cache(maxsize=1024)
def standard_tag(tag: str) -> str:
    """The one spelling of a `normal_tag`: iw is he, en-uk is en-gb, and sr-latin is sr-latn."""
    language, *rest = tag.split("-")
    if rest and rest[-1] in _SCRIPT_OF_MODIFIER:
        rest.insert(0, _SCRIPT_OF_MODIFIER[rest.pop()])
    spelled = "-".join([language, *rest])
    if len(tag) > _LONGEST_TAG or not _parts(spelled):
        return tag
    return str(_langcodes().standardize_tag(spelled)).lower()


def spell_tag(tag: str) -> str:
    """A `normal_tag` in the usual letter case, as in zh-Hant-TW."""
    return str(_langcodes().get(tag, normalize=False)) if _parts(tag) else tag


def same_variety(tag: str, other: str) -> bool:
    """Whether two tags mean one way of writing, as zh-cn and zh-hans do."""
    if primary(tag) != primary(other) or not (_parts(tag) and _parts(other)):
        return False
    return bool(_langcodes().get(tag).maximize() == _langcodes().get(other).maximize())


def language_of(tag: str) -> str:
    """The standard code of a `normal_tag`'s language, without its region or script."""
    return primary(standard_tag(tag))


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
    if not _TAG_SHAPE.fullmatch(name):  # far quicker to ask, of a table with many columns
        return None
    if not {"language"} <= _parts(name).keys() <= {"language", "script", "territory"}:
        return None
    tag = normal_tag(name)
    if any(other and language_of(other) == language_of(tag) for other in requested):
        return tag
    # Most words of three letters are the code of some language: "log", "bak", "src".
    return tag if len(primary(tag)) == 2 and _langcodes().tag_is_valid(tag) else None


def check_tag(name: str, value: object) -> str | None:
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


@cache
def english_names() -> dict[str, str]:
    """The names of widely used languages by their tags, as the lists of stop words have them."""
    from stop_words import LANGUAGE_MAPPING

    return {**LANGUAGE_MAPPING, "no": "norwegian", "nn": "norwegian"}


@cache
def tags_by_name() -> dict[str, str]:
    """The other way round. The names are in lower case."""
    return {name: tag for tag, name in reversed(english_names().items())}
