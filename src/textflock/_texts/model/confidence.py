"""How well a text fits its topic: its likeness to the few texts there that are most like it.

Likeness is a cosine of all the words and the whole embedding. The latent vectors would not do,
since they drop just what sets a stranger apart.
"""

import numpy as np

from textflock._core.execution.threads import run_tasks, spans, spans_by_cost, thread_count
from textflock._core.tokens.terms import document_frequencies, tfidf
from textflock._kernels.arrays import Floats, Labels, SparseRows, evenly, members_of, offsets_of
from textflock._kernels.likeness import mean_of_best
from textflock._texts.distinct import distinct_texts
from textflock._texts.model.kept import Bags, KeptTexts
from textflock._vectors.pairwise.rows import Rows

_MOST_COMPARED = 2000  # texts of a topic
_WORDS_BESIDE_EMBEDDINGS = 0.2
_BLOCK = 512


def own_confidences(kept: KeptTexts, labels: Labels, rows: Labels) -> Floats:
    """Those of kept texts, each as if new: left out, with its copies and its own terms."""
    texts, selves, every = kept.bags[rows], rows, kept.bags.counts
    frequencies = document_frequencies(every)
    lost = frequencies <= frequencies.min(initial=2)
    lost |= document_frequencies(every[kept.counted]) <= 1
    n_rare = texts.n_rare + (texts.counts.sign() @ lost).astype(np.int32)
    counts = texts.counts.multiply(~lost).tocsr()
    counts.eliminate_zeros()
    if not kept.counted[rows].all():
        embedded = None if every.shape[1] else kept.vectors
        equal = distinct_texts(every, embedded)
        selves = np.where(kept.counted[rows], rows, np.append(equal.rows, -1)[equal.places[rows]])
    return confidences(kept, labels, Bags(counts, n_rare, texts.embedded), labels[rows], selves)


def confidences(
    kept: KeptTexts, labels: Labels, texts: Bags, topics: Labels, selves: Labels | None = None
) -> Floats:
    """For `texts` in their `topics`. The kept texts have `labels`, and `selves` are left out."""
    found, idf = np.zeros(len(topics)), kept.vectorizer.idf_
    rarest = 1 + np.log(1 + len(labels))

    def weights(bags: Bags) -> Rows:
        return tfidf(bags.counts, idf, bags.n_rare * rarest**2)

    def compare(task: list[tuple[Labels, Labels]]) -> None:
        rows, members = map(np.concatenate, zip(*task, strict=True))
        new, known = texts[rows], kept.bags[members]
        meanings, places, best = None, np.full(len(rows), -1), np.empty(len(rows))
        if new.embedded is not None and known.embedded is not None:
            meanings = new.embedded.astype(np.float32) @ known.embedded.astype(np.float32).T
        if selves is not None:
            order = np.argsort(members)
            nearest = order[np.searchsorted(members, selves[rows], sorter=order) % len(order)]
            places = np.where(members[nearest] == selves[rows], nearest, -1)
        ends = offsets_of([len(others) for _, others in task])
        bounds = np.repeat(np.c_[ends[:-1], ends[1:]], [len(own) for own, _ in task], axis=0)
        sides = SparseRows.of(weights(new)), SparseRows.of(weights(known).tocsc())
        share = _WORDS_BESIDE_EMBEDDINGS if len(idf) else 0
        mean_of_best(*sides, len(members), meanings, share, bounds, places, best)
        found[rows] = np.clip(best, 0, 1)

    pairs = [
        (rows[slice(*span)], evenly(members[kept.counted[members]], _MOST_COMPARED))
        for rows, members in zip(members_of(topics), members_of(labels), strict=False)
        if kept.counted[members].any()
        for span in spans(len(rows), _BLOCK)
    ]
    # Small topics share a product, of which each takes its own block.
    sizes = np.array([len(rows) + len(members) for rows, members in pairs])
    tasks = [pairs[slice(*span)] for span in spans_by_cost(sizes, _BLOCK)]
    run_tasks(compare, tasks, thread_count(kept.vectorizer.n_jobs))
    return found
