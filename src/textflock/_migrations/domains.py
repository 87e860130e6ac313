"""Old checkpoints, context indexes and pickles of the domain side."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from textflock._migrations.modules import Remains

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]


def upgrade_context_index(header: Header) -> Header:
    return header if header["version"] > 1 else header | {"terms": "unfolded"}


def upgrade_checkpoint(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    if header["version"] == 1 and header["settings"].get("distance") == "context":
        # Those rows held distances, and not cosines.
        arrays = arrays | {"rows_done": np.zeros_like(arrays["rows_done"])}
    return header if header["version"] > 2 else header | {"terms": "unfolded"}, arrays


def upgrade_pickled_index(index: Any) -> tuple[Header, Arrays]:
    if not isinstance(index, Remains):
        return cast(tuple[Header, Arrays], index)
    old: Any = index
    language, (columns, counts) = old.terms.language, zip(*old.bags, strict=True)
    header = {"format": "textflock context index", "version": 2, "language": language.name}
    header |= {"terms": getattr(language, "rules", "unfolded"), "top": old.top}
    return header | {"stems": old.terms.stems}, {
        "idf": old.terms.idf,
        "starts": np.cumsum([0, *map(len, columns)]),
        "columns": np.concatenate(columns),
        "counts": np.concatenate(counts),
    }


def upgrade_router_pickle(state: dict[str, Any]) -> dict[str, Any]:
    own = {name: value for name, value in state.items() if name != "_version"}
    sources: Any = state.get("_sources")
    if isinstance(sources, Remains):
        header = {"format": "textflock source models", "version": 1}
        sources = header | {"word_entropy": vars(sources)["word_entropy"]}, vars(sources)["_arrays"]
    return own | {"_index": upgrade_pickled_index(state["_index"]), "_sources": sources}


def upgrade_tree_pickle(state: dict[str, Any]) -> dict[str, Any]:
    return {"format": "textflock domain tree", "version": 1} | state
