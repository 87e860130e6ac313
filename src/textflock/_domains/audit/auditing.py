"""The public audit."""

from textflock._core.checks.inputs import DomainsLike, as_domains
from textflock._domains.audit.finding import KINDS, Finding
from textflock._domains.audit.languages import find_wrong_languages
from textflock._domains.audit.overlaps import find_overlaps
from textflock._domains.audit.segments import SegmentFacts


def audit(domains: DomainsLike) -> list[Finding]:
    """Likely faults in a collection of memories, by kind and then in the domains' order.

    The kinds are "copy", "contained", "swapped", "language" and "untranslated". Languages are
    identified from a sample of each memory, and compared with those that most memories have.
    """
    checked = as_domains(domains)
    facts = SegmentFacts.of(checked)
    found = find_overlaps(list(checked), facts.numbers)
    found += find_wrong_languages(checked, facts.untranslated)
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))
