from collections.abc import Sequence

def add_even_rows(
    data: bytes, start: int, delimiter: int, longest: int, columns: list[list[str]]
) -> tuple[int, int]: ...
def even_quoted_rows(
    data: bytes, offset: int, first_line: int, delimiter: int, width: int, longest: int
) -> tuple[list[list[str]], Sequence[int]] | None: ...
