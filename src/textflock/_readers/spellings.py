"""One language under several spellings of its tag, such as iw and he, becomes one."""

from collections import defaultdict
from collections.abc import Sequence

from textflock._core.checks.languages import primary, standard_tag
from textflock._readers.languages import SOURCE, Units

Requested = tuple[str | None, str | None]


def are_spellings_the_pair(memories: Sequence[Units], requested: Requested) -> bool:
    """Whether two spellings are the very pair to read, as from mo to ro, and so must stay apart."""
    every = (set(filter(None, requested)), *(set(units.languages()) for units in memories))
    return any(len(tags) > 1 == len(set(map(standard_tag, tags))) for tags in every)


def unify_spellings(memories: Sequence[Units], requested: Requested) -> Requested:
    """Gives the memories' sides their standard tags, and returns those of `requested`."""
    for units in memories:
        _unify(units, requested)
    source, target = (tag and standard_tag(tag) for tag in requested)
    return source, target


def _unify(units: Units, requested: Requested) -> None:
    """Where a unit has a text under both, the spelling that was asked for wins, or the standard."""
    tags, spellings = set(units.languages()), defaultdict(list)
    for tag in units.sides:
        spellings[standard_tag(tag) if tag in tags else tag].append(tag)
    asked = {primary(tag) for tag in requested if tag}
    sides = {}
    for standard, own in spellings.items():
        own.sort(key=lambda tag: (tag not in requested, primary(tag) not in asked, tag != standard))
        sides[standard] = units.sides[own[0]]
        for other in own[1:]:
            pairs = zip(sides[standard], units.sides[other], strict=True)
            sides[standard] = [first if first.strip() else second for first, second in pairs]
    units.sides = sides
    if units.source and units.source != SOURCE:
        units.source = standard_tag(units.source)
