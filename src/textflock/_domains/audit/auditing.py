"""The public audit."""

from textflock._core.checks.inputs import DomainsLike, as_domains
from textflock._domains.audit.finding import KINDS, Finding
from textflock._domains.audit.languages import find_wrong_languages
from textflock._domains.audit.overlaps import find_overlaps


def audit(domains: DomainsLike) -> list[Finding]:
    """Likely faults in a collection of memories, by kind and then in the domains' order.

    The kinds are "copy", "contained", "swapped", "language" and "untranslated". Languages are
    identified from a sample of each memory, and compared with those that most memories have.
    """
    checked = as_domains(domains)
    found = find_overlaps(checked) + find_wrong_languages(checked)
    return sorted(found, key=lambda finding: KINDS.index(finding.kind))
