"""The public audit."""

from textflock._core.checks.inputs import Domains, DomainsLike, as_domains
from textflock._domains.audit.alignment import find_misaligned
from textflock._domains.audit.finding import KINDS, Finding
from textflock._domains.audit.languages import Languages
from textflock._domains.audit.overlaps import find_overlaps
from textflock._domains.audit.segments import SegmentFacts


def audit(domains: DomainsLike) -> list[Finding]:
    """Likely faults in a collection of memories, by kind and then in the domains' order.

    The kinds are "copy", "contained", "swapped", "language", "untranslated" and "misaligned".
    Languages are identified from a sample of each memory, and compared with those that most
    memories have. `clean` acts on the findings.
    """
    return audit_with_languages(as_domains(domains))[0]


def audit_with_languages(domains: Domains) -> tuple[list[Finding], Languages]:
    facts = SegmentFacts.of(domains)
    found = find_overlaps(list(domains), facts.numbers)
    languages = Languages(domains, facts.untranslated)
    found += [*languages.findings(), *find_misaligned(domains)]
    return sorted(found, key=lambda finding: KINDS.index(finding.kind)), languages
