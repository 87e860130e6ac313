"""The public list of terms that are translated in more than one way."""

from textflock._core.checks.inputs import DomainsLike, as_domains
from textflock._domains.groupings.labels import Grouping, checked_labels
from textflock._domains.terminology import TermConflict, TermUses


def term_conflicts(domains: DomainsLike, labels: Grouping | None = None) -> list[TermConflict]:
    """Terms with more than one translation, those with the most outvoted uses first.

    A term is a whole source segment of up to three words. Case, the marks of keyboard shortcuts and
    punctuation at either end are ignored. With `labels`, one for each domain, only translations
    that meet within a cluster conflict.
    """
    checked = as_domains(domains)
    if all(isinstance(segment, str) for segments in checked.values() for segment in segments):
        raise ValueError("term_conflicts needs (source, target) pairs, but this is plain text")
    if labels is None:
        return TermUses(checked).conflicts([None] * len(checked))
    return TermUses(checked).conflicts(checked_labels(labels, list(checked)))
