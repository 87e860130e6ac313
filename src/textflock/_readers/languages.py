"""Choosing the two sides of a memory by language tag."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from textflock._core.checks.broken_files import broken
from textflock._core.checks.languages import language_of, normal_tag, primary, same_variety
from textflock._core.checks.origins import WholeUnit
from textflock._readers.reporting import Report, option, some

# Stand-ins for the tag of a side whose language the file does not give.
SOURCE, TARGET, ONLY_SIDE = "<source>", "<target>", "<text>"


@dataclass
class Units:
    """Aligned texts by language tag. A unit that lacks a language has an empty text for it."""

    path: Path
    sides: dict[str, list[str]]
    source: str | None = None  # the tag that the file declares to be its source
    domains: list[str] | None = None  # each unit's domain, if a column gives it
    presumed: str | None = None  # the language that the format's custom gives an untagged source
    one_language: bool = False  # the file gives its source's tag to TARGET too
    whole: list[WholeUnit] = field(default_factory=list)  # only if `Settings.whole` asks
    numbers: Sequence[int] = ()  # in the file, as a `Place` has them

    def languages(self) -> list[str]:
        return [tag for tag in self.sides if tag not in (SOURCE, TARGET, ONLY_SIDE)]


def bilingual(
    path: Path, source: str | None, target: str | None, sources: list[str], targets: list[str]
) -> Units:
    """Units from a file that knows which side is which, and perhaps their languages."""
    source, target = normal_tag(source or "") or SOURCE, normal_tag(target or "") or TARGET
    sides = {source: sources, TARGET if target == source else target: targets}
    return Units(path, sides, source, one_language=target == source)


def infer_languages(
    memories: Sequence[Units], source: str | None, target: str | None
) -> tuple[str | None, str | None]:
    """Fills in the languages that were not given, if all the files allow only one answer."""
    tags = sorted({tag for units in memories for tag in units.languages()})

    def only(candidates: set[str], side: str) -> str | None:
        if len(candidates) > 1:
            first_seen = {tag: units.path for units in memories[::-1] for tag in units.languages()}
            raise ValueError(
                f"cannot tell the {side} language: choose with {option('source_lang')} and "
                f"{option('target_lang')} from {some([f'{t} ({first_seen[t]})' for t in tags])}"
            )
        return next(iter(candidates), None)

    source = source or only(_possible_sources(memories, tags, target), "source")
    return source, target or only(_others(tags, source), "target")


def _others(tags: Collection[str], *known: str | None) -> set[str]:
    """The languages of `tags`, whatever their regions, apart from those that are known."""
    return set(map(primary, tags)) - {primary(tag) for tag in known if tag}


def _possible_sources(memories: Sequence[Units], tags: list[str], target: str | None) -> set[str]:
    declared = {units.source or SOURCE for units in memories} - {SOURCE}
    candidates = _others(declared, target)
    if len(declared) == 1 and candidates == _others(tags) and not any(u.presumed for u in memories):
        return declared  # one language throughout, so only the whole tag tells the sides
    if not candidates:
        # A catalogue names only its target, which is no source unless English is asked for.
        into_english = primary(target or "") == "en"
        catalogues = [u for u in memories if u.source == SOURCE and not into_english]
        targets = [tag for units in catalogues for tag in units.languages()]
        candidates = _others(tags, target, *targets)
    for units in memories:
        if candidates and units.presumed and not candidates & _others(units.languages()):
            candidates.add(units.presumed)
    return candidates


def note_varieties(memories: Sequence[Units], target: str | None, report: Report) -> None:
    """Warns if the target mixes varieties, which may differ as much as zh-CN and zh-TW."""
    tags = {tag for units in memories for tag in units.languages() if tag != units.source}
    if len(varieties := sorted(tag for tag in tags if tag.startswith(f"{target}-"))) > 1:
        message = f"the target mixes varieties; {option('target_lang')} can choose one"
        report.note(message, some(varieties))


def choose_sides(
    units: Units, source: str | None, target: str | None, report: Report
) -> list[list[str]]:
    """The source and target texts, or nothing if the file lacks one of the languages."""
    chosen = zip(choose_tags(units, source, target, report), ("source", "target"), strict=False)
    return [_merge(units, tags, wanted, side) for (tags, wanted), side in chosen]


def choose_tags(
    units: Units, source: str | None, target: str | None, report: Report
) -> list[tuple[list[str], str | None]]:
    """For each of those sides, the tags that can stand for it and the one that is wanted."""
    tags = units.languages()
    # With no second language, the pair is two varieties of one: en-US and en-GB.
    if source is None and target and units.source in tags:
        source = units.source
    one_language = primary(target or source or "") == primary(source or "")
    sources = _matching(tags, source, besides=[target] if target != source else [])
    if source and units.presumed == primary(source):
        sources = [SOURCE]
    if one_language and len(sources) > 1:
        sources = [tag for tag in (source, units.source) if tag in sources][:1]
    if len(sources) > 1 and source not in sources and units.source in sources:
        message = f"preferred the declared source, {units.source}; see {option('source_lang')}"
        report.note(message, units.path)
        source = units.source
    targets = _matching(tags, target or primary(source or ""), besides=sources)
    own = language_of(tags[0]) if units.one_language else None

    def could_be(wanted: str | None) -> bool:
        """Whether the file has a TARGET that is not known to be in another language."""
        return TARGET in units.sides and (not own or not wanted or own == language_of(wanted))

    if not sources and SOURCE in units.sides:
        sources = [SOURCE]
    elif not sources and could_be(source) and targets:
        sources = [TARGET]
    if not targets and could_be(target) and sources != [TARGET]:
        targets = [TARGET]
    elif not targets and sources != [SOURCE] and units.presumed == primary(target or "en"):
        targets = [SOURCE]
    return [(sources, source), (targets, target)] if sources and targets else []


def _matching(tags: list[str], wanted: str | None, besides: Collection[str | None]) -> list[str]:
    """The tags that can stand for `wanted`: itself and narrower ones, else a wider or an equal."""
    tags = [tag for tag in tags if tag not in besides]
    narrower = [tag for tag in tags if f"{tag}-".startswith(f"{wanted}-")]
    wider = sorted(tag for tag in tags if f"{wanted}".startswith(f"{tag}-"))[-1:]
    return narrower or wider or [tag for tag in tags if same_variety(tag, wanted or "")]


def _merge(units: Units, tags: list[str], wanted: str | None, side: str) -> list[str]:
    """For each unit the text with the exact tag, or else its one regional text."""
    if len(tags) == 1:
        return units.sides[tags[0]]
    merged = []
    for texts in zip(*(units.sides[tag] for tag in tags), strict=True):
        present = {tag: text for tag, text in zip(tags, texts, strict=True) if text.strip()}
        if wanted in present:
            merged.append(present[wanted])
        elif len(set(present.values())) > 1:
            raise broken(
                units.path,
                f"the {side} could be any of {some(present)}: choose with {option(side + '_lang')}",
            )
        else:
            merged.append(next(iter(present.values()), ""))
    return merged
