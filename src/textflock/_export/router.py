"""Routing new text to the clusters of an exported grouping."""

from collections.abc import Iterable
from pathlib import Path

from textflock._domains.corpus import side_of
from textflock._export import layout
from textflock._groupings.labels import Label
from textflock._output.ledger import BACKGROUND, StrPath
from textflock._tokens.numbering import Tokenizer, check_tokenizer, tokenizer_named
from textflock._validation.inputs import Domains, DomainsLike, as_domains

Routes = dict[str, dict[Label, float]]


class Router:
    """Opens the folder that `export_grouping` wrote. It reads only the manifest and the index.

    clusters: an `ExportedCluster` for each label.
    background: the ARPA file of the model of all the text.
    settings: how the models were made.
    """

    def __init__(self, folder: StrPath, *, tokenizer: Tokenizer = None) -> None:
        check_tokenizer(tokenizer)
        clusters, self.settings = layout.load_manifest(Path(folder))
        self._index = layout.load_index(Path(folder), clusters)
        self._tokenizer = tokenizer_named(self.settings["tokenizer"], tokenizer, str(folder))
        self.clusters = {cluster.label: cluster for cluster in clusters}
        self.background = Path(folder, BACKGROUND)

    def distribution(self, text: str | Iterable[str]) -> dict[Label, float]:
        """Weights by label, largest first, for a source text or the lines of one document.

        A text that matches nothing gets no weights, and is for the background model alone.
        """
        shares = self._index.distribution_of(text, self._tokenizer)
        labels = list(self.clusters)
        return {labels[c]: share for c, share in shares.items()}

    def assign(self, domains: DomainsLike) -> dict[str, Label | None]:
        """For each new domain, the cluster that its source side most resembles, if any."""
        found = routes_of(self, as_domains(domains))
        return {name: next(iter(weights), None) for name, weights in found.items()}

    def __repr__(self) -> str:
        return f"<Router over {len(self.clusters):,} clusters>"


def routes_of(router: Router, domains: Domains) -> Routes:
    return {name: router.distribution(side_of(part, "source")) for name, part in domains.items()}
