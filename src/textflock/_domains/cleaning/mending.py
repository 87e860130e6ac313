"""Mending what an audit finds."""

import math
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from textflock._core.checks.arguments import one_of
from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._core.checks.origins import Segment, with_origins_of
from textflock._core.files.ledger import StrPath
from textflock._domains.audit.auditing import audit, audit_with_languages
from textflock._domains.audit.finding import KINDS, Finding
from textflock._domains.cleaning.faulty_units import Collection, Marks, copied, shifted
from textflock._domains.cleaning.result import Cleaning, Edit
from textflock._readers.reporting import some

# A memory loses what its holders have before they lose any, and a shift shows only without gaps.
_ORDER = "contained", "copy", "swapped", "misaligned", "untranslated", "language"
_MOST_ROUNDS = 3
_FEW = 0.1  # of a memory's segments, which may look swapped by chance


def clean(domains: DomainsLike, findings: Iterable[Finding] | StrPath | None = None) -> Cleaning:
    """Turns swapped segments round, and leaves out copied, untranslated, foreign and shifted ones.

    Only memories that a finding names are changed. `Cleaning.save` writes the result.

    findings: those to act on, or a findings.csv that may have been edited, or its folder. By
        default those of `audit`, which is then repeated, since one fault can hide another.
    """
    mender = _Mender(checked := as_domains(domains))
    if findings is not None:
        given = _checked_findings(findings, checked)
        if idle := mender.act_on(given, Collection(checked, None), reviewed=True):
            listed = some([f"{finding.domains[0]} ({finding.kind})" for finding in idle])
            warnings.warn(f"found no segment with the fault in {listed}", stacklevel=2)
        now, edits = mender.now(), mender.edits()
        changed = now.keys() & {edit.domain for edit in edits}
        known = {(finding.kind, finding.domains) for finding in idle}
        left = (x for x in (audit(now) if changed else ()) if (x.kind, x.domains) not in known)
        return Cleaning(checked, now, edits, idle + [x for x in left if changed & {*x.domains}])
    for done in range(_MOST_ROUNDS + 1):
        found, languages = audit_with_languages(now) if (now := mender.now()) else ([], None)
        if (
            done == _MOST_ROUNDS
            or mender.act_on(found, Collection(now, languages), reviewed=False) == found
        ):
            break
    return Cleaning(checked, now, mender.edits(), found)


def _checked_findings(findings: Any, domains: Domains) -> list[Finding]:
    if isinstance(findings, str | os.PathLike):
        from textflock._domains.cleaning.findings_file import read_findings

        findings = read_findings(Path(findings), list(domains))
    listed = list(findings) if isinstance(findings, Iterable) else [findings]
    for finding in listed:
        if (
            not isinstance(finding, Finding)
            or isinstance(finding.domains, str)
            or not finding.domains
        ):
            raise ValueError(f"findings must be as `audit` gives them, not {finding!r:.100}")
        one_of("the kind of a finding", finding.kind, KINDS)
        if unknown := [name for name in finding.domains if name not in domains]:
            raise ValueError(
                f"a finding names the domain {unknown[0]!r}, which is not in the input"
            )
        if finding.kind in _ORDER[:2] and len(set(finding.domains)) < 2:
            raise ValueError(
                f"the finding {finding.kind!r} of {finding.domains[0]!r} names no others"
            )
    return listed


class _Mender:
    def __init__(self, domains: Domains) -> None:
        self._domains = domains
        self._edits = defaultdict[str, dict[int, Edit]](dict)  # by the segment's place

    def edits(self) -> list[Edit]:
        return [edit for name in self._domains for _, edit in sorted(self._edits[name].items())]

    def now(self) -> Domains:
        mended = {name: self._left(name)[1] for name in self._domains}
        return {name: segments for name, segments in mended.items() if segments}

    def _left(self, name: str) -> tuple[list[int], list[Segment]]:
        """The places of a memory's segments that stay, and their text as it is now."""
        own, edits = self._domains[name], self._edits[name]
        if not edits:
            return list(range(len(own))), own
        places = [i for i in range(len(own)) if i not in edits or edits[i].kind == "swapped"]
        return places, with_origins_of(
            own, [own[i][::-1] if i in edits else own[i] for i in places]
        )

    def act_on(
        self, findings: list[Finding], collection: Collection, reviewed: bool
    ) -> list[Finding]:
        """Returns those that changed nothing."""
        acted = set()
        for finding in sorted(dict.fromkeys(findings), key=lambda x: _ORDER.index(x.kind)):
            first, *others = dict.fromkeys(finding.domains)
            # Of copies the first stays whole, and each of the rest loses what those before it have.
            for place, name in enumerate(others, 1) if finding.kind == "copy" else [(0, first)]:
                holders = [first, *others][:place] if place else others
                places, segments = self._left(name)
                if not segments:
                    acted.add(finding)
                    continue
                marks = self._marks(finding, segments, holders, collection, reviewed)
                for at in np.flatnonzero(marks).tolist():
                    self._note(name, places[at], finding, holders)
                    acted.add(finding)
        return [finding for finding in findings if finding not in acted]

    def _marks(
        self,
        finding: Finding,
        segments: list[Segment],
        holders: list[str],
        collection: Collection,
        reviewed: bool,
    ) -> Marks:
        match finding.kind:
            case "copy" | "contained":
                return copied(segments, [self._left(name)[1] for name in holders])
            case "misaligned":
                return shifted(segments)
            case "untranslated":
                return collection.untranslated(segments)
            case "language":
                return collection.foreign(finding, segments, reviewed)
            case "swapped":
                marks, languages = collection.swapped(segments), collection.languages
                if not reviewed:
                    tags = languages.tags[finding.domains[0]]
                    marks &= not languages.is_tied and tags != languages.usual[::-1]
                elif marks.mean() < _FEW and (languages.is_tied or math.isnan(finding.share)):
                    marks[:] = True  # a person knows better than the majority
                return marks & [x[0] != x[1] if type(x) is tuple else False for x in segments]

    def _note(self, name: str, place: int, finding: Finding, holders: list[str]) -> None:
        edits = self._edits[name]
        if edits.pop(place, None) is None or finding.kind != "swapped":  # twice round is no change
            edits[place] = Edit(name, place, finding.kind, holders[0] if holders else None)
