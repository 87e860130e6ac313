"""Language tags, which only langcodes interprets. It is imported when the first one is met."""

from collections.abc import Collection
from functools import lru_cache


@lru_cache(maxsize=1024)
def normal_tag(tag: str) -> str:
    """The standard spelling in lower case, or "" for no language. A bad tag is only tidied."""
    spelled = tag.strip().lower().replace("_", "-").replace("@", "-")  # as in sr_RS@latin
    return "" if (standard := _standard(spelled) or spelled) == "und" else standard


def _standard(tag: str) -> str | None:
    if not tag:
        return None
    import langcodes

    try:
        return langcodes.standardize_tag(tag).lower()
    except ValueError:
        return None


def primary(tag: str) -> str:
    return tag.partition("-")[0]


def as_language(name: str, requested: Collection[str | None] = ()) -> str | None:
    """The tag that a column's name or a file's suffix stands for, if it is one."""
    if (tag := _standard(name)) is None:
        return None
    import langcodes

    language = langcodes.get(tag)
    if not language.to_dict().keys() <= {"language", "script", "territory"}:
        return None
    if any(other and primary(other) == primary(tag) for other in requested):
        return tag
    # Most words of three letters are the code of some language: "log", "bak", "src".
    short = 2 in (len(primary(tag)), len(primary(name.replace("_", "-"))))
    return tag if short and language.is_valid() else None


def requested_tag(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, str) or not normal_tag(value):
        raise ValueError(f"{name} must be a language tag such as 'en' or 'pt-BR', not {value!r}")
    return normal_tag(value)


def tag_for_files(value: object) -> str:
    """A user's tag as they spelled it, if it may go into a file's name or an attribute."""
    tag = value.replace("_", "-") if isinstance(value, str) else ""
    if not (_standard(primary(tag)) and tag.isascii() and all(map(str.isalnum, tag.split("-")))):
        raise ValueError(f"{value!r} is not a language tag such as en or pt-BR")
    return tag


def english_names() -> dict[str, str]:
    """The names of widely used languages by their tags, as the lists of stop words have them."""
    from stop_words import LANGUAGE_MAPPING

    return {**LANGUAGE_MAPPING, "no": "norwegian", "nn": "norwegian"}


def language_named(name: str) -> str | None:
    """The tag of one of those, from its name in lower case."""
    return next((tag for tag, known in english_names().items() if known == name), None)
