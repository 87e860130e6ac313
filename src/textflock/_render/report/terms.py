"""Conflicting terms, as a table in a report."""

from textflock._domains.terminology import TermConflict
from textflock._render.report.blocks import Block, table

_MOST_ROWS, _MOST_TRANSLATIONS = 1000, 4


def conflicts_table(conflicts: list[TermConflict]) -> Block:
    clustered = any(x.cluster is not None for x in conflicts)
    rows = [
        [*[str(x.cluster)] * clustered, x.term, x.outvoted, _votes(x)]
        for x in conflicts[:_MOST_ROWS]
    ]
    columns = {"Cluster": None} if clustered else dict[str, int | None]()
    note = "terms.csv has them all, with the domains, files and units that use each translation."
    title = "Terms that are translated in more than one way"
    return table(
        title, {**columns, "Term": None, "Outvoted uses": 0, "Translations": None}, rows, note
    )


def _votes(conflict: TermConflict) -> str:
    votes = [f"{text} ({sum(users.values()):,})" for text, users in conflict.translations.items()]
    return "; ".join(votes[:_MOST_TRANSLATIONS] + ["…"] * (len(votes) > _MOST_TRANSLATIONS))
