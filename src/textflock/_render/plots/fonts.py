"""Fonts for the scripts that matplotlib's own font lacks."""

import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.font_manager import FontEntry


def cover_text(figure: "Artist") -> set[str]:
    """Lets the figure's text fall back on installed fonts. Returns the characters that none has."""
    from matplotlib.font_manager import FontProperties, findfont
    from matplotlib.text import Text

    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    wanted = {char for text in texts for char in text.get_text() if not char.isspace()}
    missing = _find_missing(findfont(FontProperties()), wanted)
    families = []
    for font in _installed_fonts() if missing else ():
        if (left := _find_missing(font.fname, missing)) != missing:
            families.append(font.name)
            if not (missing := left):
                break
    for text in texts:
        text.set_fontfamily([*text.get_fontfamily(), *families])
    return missing


def _installed_fonts() -> list["FontEntry"]:
    """Those of normal weight, first the upright sans-serif ones, which look most like the rest."""
    from matplotlib.font_manager import findSystemFonts, fontManager

    # Matplotlib lists fonts once for all, and so misses any that were installed later.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError, ValueError):
            fontManager.addfont(path)
    usable = [
        font
        for font in fontManager.ttflist
        if font.weight in (400, 500) and not font.name.startswith("Last Resort")  # only boxes
    ]
    return sorted(usable, key=lambda f: (f.style != "normal", "Sans" not in f.name, f.name))


def _find_missing(font: str, chars: set[str]) -> set[str]:
    from matplotlib.font_manager import get_font

    try:
        face = get_font(font)
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or unreadable
        return chars
    return {char for char in chars if not face.get_char_index(ord(char))}


def warn_of(missing: set[str], figure: str) -> None:
    if missing:
        warnings.warn(
            f"{figure} shows boxes for {len(missing):,} characters, such as {min(missing)!r}, "
            "that are in no installed font: install one that has them",
            stacklevel=1,
        )
