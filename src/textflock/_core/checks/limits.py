"""Limits far above real use, so that a hostile or damaged file is refused quickly."""

SEGMENT_CHARACTERS = 1_000_000
NESTING = 256
TAG_BYTES = 4 * 2**20
ENTITY_CHARACTERS = 200
LANGUAGES = 500
PARENT_KEY_CHARACTERS = 1000  # of the JSON keys that a nested key's name repeats
COLUMNS = 16_384  # a spreadsheet's
UNSTORED_CELLS = 50_000_000  # empty cells that a sparse table implies but does not hold
# A compressed file may always give this many bytes, and beyond that this many for each of its own.
UNPACKED_BYTES = 256 * 2**20
UNPACKED_RATIO = 200
# Unpacking up to that can take seconds, so a start that heads far past it is enough.
JUDGED_BYTES, FAR_PAST = 16 * 2**20, 4

TOO_LONG = f"a segment is longer than the limit of {SEGMENT_CHARACTERS:,} characters"
TAG_TOO_LONG = f"a tag or comment is longer than the limit of {TAG_BYTES >> 20} MiB"
TOO_SPARSE = f"the table has more missing cells than the limit of {UNSTORED_CELLS:,}"
TOO_WIDE = f"it has more columns than the limit of {COLUMNS:,}"
TOO_MANY_LANGUAGES = f"it has more languages than the limit of {LANGUAGES}"
TOO_DEEP = f"nesting is deeper than the limit of {NESTING} levels"
TOO_PACKED = (
    f"it unpacks to more than the limit of {UNPACKED_BYTES >> 20} MiB and {UNPACKED_RATIO} times "
    "its size; if it is genuine, decompress it first"
)


def too_packed(unpacked: int, packed: int) -> bool:
    return unpacked > max(UNPACKED_BYTES, UNPACKED_RATIO * packed)


def heads_past(unpacked: int, packed: int, whole: int) -> bool:
    """Whether a file of `whole` bytes would be far too large at the rate of its first `packed`."""
    return unpacked > JUDGED_BYTES and too_packed(unpacked * whole // packed // FAR_PAST, whole)
