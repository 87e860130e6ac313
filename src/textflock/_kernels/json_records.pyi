from collections.abc import Callable

def even_records(
    data: bytes, at: int, end: int, longest: int, cell_of: Callable[[bytes], str]
) -> tuple[list[str], list[list[str]], list[int]] | None: ...
