"""Old checkpoints, context indexes and pickles of the domain side."""

from typing import Any

Header = dict[str, Any]


def upgrade_context_index(header: Header) -> Header:
    return header if header["version"] > 1 else header | {"terms": "unfolded"}
