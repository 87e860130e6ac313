"""The commands' report, from Python."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from textflock._core.checks.arguments import Whole, one_of
from textflock._core.checks.arrays import is_sparse, stack_rows
from textflock._core.checks.dates.periods import checked_days
from textflock._core.checks.inputs import DomainsLike, TextsLike, as_texts
from textflock._core.files.ledger import StrPath
from textflock._domains.analysis import DomainClusters, analyse_domains
from textflock._domains.evaluation.recommendation import Recommendation
from textflock._domains.tree import DomainTree
from textflock._readers.texts import TextTable
from textflock._render.evaluation import EvaluateOutcome
from textflock._render.report.assembly import write_page
from textflock._render.report.blocks import REPORT_FORMS, ReportForm
from textflock._render.report.comparison import comparison_page
from textflock._render.report.details import Details
from textflock._render.report.domains import domains_page
from textflock._render.report.texts import noun_of, numbered_rows
from textflock._render.report.topics import assignment_page, topics_page
from textflock._texts.assignment import Assignment
from textflock._texts.comparison import Comparison, texts_and_classes
from textflock._texts.result import TextClusters
from textflock._texts.topic_tables import as_cells


def write_report(
    result: TextClusters | Assignment | Comparison | DomainTree | DomainClusters | Recommendation,
    data: TextsLike | DomainsLike | Mapping[str, Any] | None,
    path: StrPath,
    *,
    n_clusters: Whole | None = None,
    dates: Iterable[Any] | None = None,
    day_first: bool | None = None,
    ids: Iterable[Any] | None = None,
    by: Mapping[str, Iterable[Any]] | None = None,
    form: ReportForm = "masked",
) -> None:
    """Writes report.html, as the command that finds such a result does.

    The page holds the texts, or the domains' names and key words.

    Parameters
    ----------
    data : what `result` was made from. For updated topics, the old texts and then the new.
        A `DomainClusters` or a `Recommendation` holds its domains, and so takes None too.
        For clusters of vectors, a text or an id to show for each row, or None for its number.
    n_clusters : the level of topics, or the cut of a tree, at which the page opens.
    dates : one for each text, to show topics over time.
    day_first : whether 03/04/2026 is in April. None lets the other dates tell.
    ids : one for each text, to show beside it. Numbers among these are not masked.
    by : `{title: a value for each text}`, to break the topics down by each.
    form : "masked" hides contact details and long numbers, and "full" does not. "summary" is
        masked too, and has only the clusters and some examples of each.
    """
    brief = one_of("form", form, REPORT_FORMS) == "summary"
    if not isinstance(path, str | PathLike):
        raise ValueError(f"path must name the file to write, not be {path!r:.60}")
    if not isinstance(result, TextClusters | Assignment):
        for name, value in {"dates": dates, "ids": ids, "by": by}.items():
            if value is not None:
                raise ValueError(f"{name} go with topics, and with no other result")
    if n_clusters is not None and not isinstance(result, TextClusters | DomainTree):
        raise ValueError("n_clusters goes with a TextClusters or a DomainTree")
    given: Any = data
    match result:
        case TextClusters() | Assignment():
            n, topics = (
                len(result.labels),
                result.topics if isinstance(result, Assignment) else result,
            )
            table = TextTable(as_texts(given), None, {}) if topics.has_words else _items(given, n)
            if len(table.texts) != n:
                raise ValueError(
                    f"there are {len(table.texts):,} {noun_of(topics)}s, but {n:,} labels"
                )
            if isinstance(result, Assignment) and dates is None and result.days is not None:
                dates = None if np.isnat(result.days).all() else result.days
            details = _details(n, dates, day_first, ids, by)
            if isinstance(result, Assignment):
                page = assignment_page(table, replace(result, days=details.days), details, brief)
            else:
                level = result if n_clusters is None else result.at(n_clusters)
                page = topics_page(table, level, details, None, brief)
        case Comparison():
            page = comparison_page(result, _tables_of(result, given), brief)
        case DomainTree():
            language = result.settings.get("language")
            found = analyse_domains(given, n_clusters, tree=result, refine=False, language=language)
            page = domains_page(found, brief)
        case DomainClusters():
            page = domains_page(result, brief)
        case Recommendation():
            if odd := [title for title in result.evaluations if not isinstance(title, str)]:
                raise ValueError(f"the title of a grouping must be a string, not {odd[0]!r}")
            page = EvaluateOutcome(result).page(brief)
        case _:
            raise ValueError(f"there is no report of a result of type {type(result).__name__}")
    write_page(path, page, form)


def _details(n: int, dates: Any, day_first: bool | None, ids: Any, by: Any) -> Details:
    if not isinstance(by, Mapping | None):
        raise ValueError("by must map a title to a value for each text, as in {'Team': teams}")
    return Details(
        None if dates is None else checked_days(dates, n, day_first),
        None if ids is None else as_cells(ids, n, "ids"),
        {str(title): as_cells(values, n, "values") for title, values in (by or {}).items()},
    )


def _items(given: Any, n: int) -> TextTable:
    """What is shown for the rows of a model of vectors."""
    if given is None or is_sparse(given) or np.ndim(stack_rows(given)) == 2:
        return numbered_rows(n if given is None else np.shape(given)[0], {})
    if not isinstance(given, Iterable):
        raise ValueError(
            f"data must have something to show for each row, or be None, not {given!r}"
        )
    return TextTable(list(map(str, given)), None, {})


def _tables_of(comparison: Comparison, corpora: Any) -> dict[str, TextTable]:
    given = corpora.items() if isinstance(corpora, Mapping) else ()
    pairs = {name: texts_and_classes(name, corpus) for name, corpus in given}
    tables = {x: TextTable(texts, [*map(str, labels)], {}) for x, (texts, labels) in pairs.items()}
    if any(x not in tables or len(tables[x].texts) != n for x, (n, _) in comparison.shapes.items()):
        raise ValueError("data must be the corpora that were compared")
    return tables
