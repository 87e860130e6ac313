"""The commands' report, from Python."""

from collections.abc import Iterable
from typing import Any

from textflock._core.checks.arguments import Whole, one_of
from textflock._core.checks.dates.periods import Periods
from textflock._core.checks.inputs import DomainsLike, TextsLike, as_texts
from textflock._core.files.ledger import StrPath
from textflock._domains.analysis import analyse_domains
from textflock._domains.tree import DomainTree
from textflock._readers.texts import TextTable
from textflock._render.report.assembly import write_page
from textflock._render.report.blocks import REPORT_FORMS, Page, ReportForm
from textflock._render.report.domains import domains_page
from textflock._render.report.topics import topics_page
from textflock._texts.result import TextClusters


def write_report(
    result: TextClusters | DomainTree,
    data: TextsLike | DomainsLike,
    path: StrPath,
    *,
    n_clusters: Whole | None = None,
    dates: Iterable[Any] | None = None,
    day_first: bool | None = None,
    form: ReportForm = "masked",
) -> None:
    """Writes report.html, as the commands do: of topics and their texts, or a tree and its domains.

    The page holds the texts, or the domains' names and key words.

    Parameters
    ----------
    data : what `result` was made from. After an `update`, the old texts and then the new.
    n_clusters : the level or cut at which the page opens.
    dates : one for each text, to show topics over time.
    day_first : whether 03/04/2026 is in April. None lets the other dates tell.
    form : "masked" hides contact details and long numbers, and "full" does not. "summary" is
        masked too, and has only the clusters and some examples of each.
    """
    brief = one_of("form", form, REPORT_FORMS) == "summary"
    if isinstance(result, TextClusters):
        texts = as_texts(data)
        if len(texts) != len(result.labels):
            raise ValueError(f"there are {len(texts):,} texts, but {len(result.labels):,} labels")
        found = result if n_clusters is None else result.at(n_clusters)
        periods = None if dates is None else Periods.of(dates, len(texts), day_first)
        page = topics_page(TextTable(texts, None, {}), found, periods, None, brief)
    elif not isinstance(result, DomainTree):
        raise ValueError(
            f"result must be a TextClusters or a DomainTree, not a {type(result).__name__}"
        )
    elif dates is not None:
        raise ValueError("dates go with texts, not with a tree of domains")
    else:
        page = _tree_page(result, data, n_clusters, brief)
    write_page(path, page, form)


def _tree_page(tree: DomainTree, data: Any, n_clusters: Whole | None, brief: bool) -> Page:
    language = tree.settings.get("language")
    found = analyse_domains(data, n_clusters, tree=tree, refine=False, language=language)
    return domains_page(found, brief)
