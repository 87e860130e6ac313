"""Making and saving figures, without pyplot's global state."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from textflock._core.checks.extras import require
from textflock._core.files.drafts import atomic_file
from textflock._render.plots.fonts import cover_text, warn_of

if TYPE_CHECKING:
    from matplotlib import axes as _axes
    from matplotlib.figure import Figure

Axes: TypeAlias = "_axes.Axes"

LINEAR_UP_TO = 100  # clusters

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")

_MAKERS = {
    "TextClusters": "cluster_texts",
    "DomainTree": "cluster_domains",
    "Evaluation": "evaluate",
}
_STYLE = {
    "text.parse_math": False,  # a `$` in a name is a dollar sign
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 10,
}


@contextmanager
def saved_figure(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """A figure, sized in inches, that is written atomically when the block ends."""
    with require("matplotlib", "plot").rc_context(_STYLE):
        from matplotlib.figure import Figure

        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        for axes in figure.axes:
            _plain_log_ticks(axes)
        warn_of(cover_text(figure), path.name)
        with atomic_file(path) as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from")  # one for each character
            figure.savefig(file, format=path.suffix[1:], dpi=130)


@contextmanager
def drawing_on(given: "Axes | None", width: float, height: float) -> Iterator[Axes]:
    """The user's axes, or new ones of pyplot's, so that a notebook shows them."""
    with require("matplotlib", "plot").rc_context(_STYLE):
        from matplotlib import pyplot
        from matplotlib.text import Text

        axes = given or pyplot.subplots(figsize=(width, height), layout="constrained")[1]
        yield axes
        _plain_log_ticks(axes)
        for text in axes.findobj(Text):  # those made before the block know nothing of the style
            text.set_parse_math(False)
        warn_of(cover_text(axes), "the figure")


def count_clusters_on(axes: Axes, most: int) -> None:
    """Makes the x axis the number of clusters."""
    from matplotlib.ticker import MaxNLocator

    axes.set_xlabel("number of clusters")
    if most > LINEAR_UP_TO:
        axes.set_xscale("log")
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _plain_log_ticks(axes: Axes) -> None:
    """Matplotlib writes powers of ten in mathtext, which is turned off."""
    from matplotlib.ticker import LogFormatter, NullFormatter

    for axis in (axes.xaxis, axes.yaxis):
        if isinstance(axis.get_major_formatter(), LogFormatter):
            axis.set_major_formatter("{x:,g}")
        if isinstance(axis.get_minor_formatter(), LogFormatter):
            axis.set_minor_formatter(NullFormatter())


def require_result(name: str, given: object, kind: type, otherwise: str = "") -> None:
    if not isinstance(given, kind):
        raise ValueError(
            f"{name} must be the {kind.__name__} that textflock.{_MAKERS[kind.__name__]} returns, "
            f"and is of type {type(given).__name__}" + (f". {otherwise}" if otherwise else "")
        )
