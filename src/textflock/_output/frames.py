"""Results as pandas frames. pandas is an extra, imported only on use."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from textflock._validation.arguments import one_of
from textflock._validation.extras import require

if TYPE_CHECKING:
    import pandas

DataFrame: TypeAlias = "pandas.DataFrame"
Columns = Mapping[str, Any]


def frame(data: Any, **options: Any) -> DataFrame:
    """A frame that shares no memory with `data`, so that editing it changes no result."""
    made: DataFrame = require("pandas", "pandas").DataFrame(data, copy=True, **options)
    return made


def chosen_frame(table: str, tables: Mapping[str, Callable[[], Columns]]) -> DataFrame:
    """One of a result's tables, by name."""
    return frame(tables[one_of("table", table, tables)]())
