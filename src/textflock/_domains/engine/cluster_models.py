"""The language model of each cluster of domains, from one cut to the next."""

from collections.abc import Sequence

from textflock._core.execution.threads import run_tasks
from textflock._domains.labels import Members
from textflock._kernels.arrays import Int32s
from textflock._lm.counts import CountedCorpora
from textflock._lm.kneser_ney import Estimate


class ClusterModels:
    """Refits only where the grouping changed. `background` is the model of all the text."""

    def __init__(self, corpora: CountedCorpora, vocabulary_size: int, n_threads: int) -> None:
        self._corpora, self._vocabulary_size, self._n_threads = corpora, vocabulary_size, n_threads
        self._live: dict[Members, Estimate] = {}
        self.background = self._fit(corpora.counts)

    def _fit(self, parts: list[Int32s]) -> Estimate:
        model = Estimate(self._corpora.join(parts), self._vocabulary_size)
        _ = model.edges  # now, and not later by several threads at once
        return model

    def of(self, clusters: Sequence[Members]) -> list[Estimate]:
        """Joins the counts of the previous call's clusters wherever they fit, and forgets them."""
        models = {members: self._live.pop(members) for members in clusters if members in self._live}
        ended = {members[0]: (members, model.counts) for members, model in self._live.items()}
        self._live = models

        def fit(members: Members) -> Estimate:
            if len(members) == len(self._corpora.counts):
                return self.background
            parts, left = [], set(members)
            for domain in members:
                if domain in left:
                    part, counts = ended.get(domain, (None, None))
                    if part is None or counts is None or not left.issuperset(part):
                        part, counts = (domain,), self._corpora.counts[domain]
                    parts.append(counts)
                    left.difference_update(part)
            return self._fit(parts)

        new = sorted((members for members in clusters if members not in models), key=len)[::-1]
        models.update(zip(new, run_tasks(fit, new, self._n_threads), strict=True))
        return [models[members] for members in clusters]
