"""Results as pandas frames. pandas is an extra, imported only on use."""

import io
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from textflock._core.checks.arguments import one_of
from textflock._core.checks.extras import require
from textflock._core.tables import Tables

if TYPE_CHECKING:
    import pandas

DataFrame: TypeAlias = "pandas.DataFrame"

_UNNAMED = "unnamed level "


@dataclass(frozen=True)
class RowNames:
    """The index of a pandas input. pandas aligns by it, so a frame of results must have it too.

    `held` is the index, or else its JSON from a saved file, which opens without pandas.
    """

    held: Any

    @classmethod
    def of(cls, given: object) -> "RowNames | None":
        """None for anything but pandas rows, and for those that are numbered 0, 1, 2, ..."""
        pandas = sys.modules.get("pandas")
        if pandas is None or not isinstance(given, pandas.Series | pandas.DataFrame):
            return None
        index = given.index
        plain = index.dtype.kind == "i" and index.equals(pandas.RangeIndex(len(index)))
        return None if plain and index.name is None else cls(index.copy())

    @property
    def index(self) -> Any:
        if not isinstance(self.held, str):
            return self.held
        pandas = require("pandas", "pandas")
        levels = pandas.read_json(io.StringIO(self.held), orient="table", precise_float=True)
        names = [None if name.startswith(_UNNAMED) else name for name in levels.columns]
        return levels.set_index(list(levels.columns)).index.set_names(names)

    def to_json(self) -> str | None:
        """None, with a warning, if pandas would not read the same index back."""
        if isinstance(self.held, str):
            return self.held
        named = enumerate(self.held.names)
        names = [f"{_UNNAMED}{place}" if name is None else str(name) for place, name in named]
        with suppress(NotImplementedError, OverflowError, TypeError, ValueError):
            levels = self.held.to_frame(index=False, name=names if names[1:] else names[0])
            text = str(levels.to_json(orient="table", index=False, date_unit="ns"))
            if RowNames(text).index.equals(self.held):
                return text
        warnings.warn(
            "the texts' index cannot be saved, so the loaded model will number them from 0; "
            "an index of whole numbers, strings or times can",
            stacklevel=3,
        )
        return None


def stacked_names(
    upper: RowNames | None, n_upper: int, lower: RowNames | None, n_lower: int
) -> RowNames | None:
    """As `pandas.concat` would name the rows of both."""
    if upper is None and lower is None:
        return None
    numbered = require("pandas", "pandas").RangeIndex
    first = upper.index if upper else numbered(n_upper)
    return RowNames(first.append(lower.index if lower else numbered(n_lower)))


def frame(data: Any, **options: Any) -> DataFrame:
    """A frame that shares no memory with `data`, so that editing it changes no result."""
    made: DataFrame = require("pandas", "pandas").DataFrame(data, copy=True, **options)
    return made


def chosen_frame(table: str, tables: Tables, rows: RowNames | None = None) -> DataFrame:
    """One of a result's tables, by name."""
    return frame(tables[one_of("table", table, tables)], index=rows and rows.index)
