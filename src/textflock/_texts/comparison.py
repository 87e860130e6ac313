"""The paper's experiment: seeded runs of several methods on labelled corpora."""

import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import normalized_mutual_info_score

from textflock._core.checks.arrays import label_codes
from textflock._core.execution.cluster import connect, share_out
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import thread_count
from textflock._kernels.arrays import Floats, Labels
from textflock._texts.distinct import Distinct
from textflock._texts.features.vectorizer import Representation, TextVectorizer
from textflock._texts.methods.base import numbered_by_size
from textflock._texts.methods.registry import METHODS, MethodName, label_texts
from textflock._vectors.measures.external import accuracy, f_measure
from textflock._vectors.pairwise.rows import Rows

# The measures against true classes that commands report, with their titles. F comes first.
AGREEMENTS: dict[str, tuple[str, Callable[[Labels, Labels], float]]] = {
    "f": ("F-measure", f_measure),
    "accuracy": ("accuracy", accuracy),
    "nmi": ("NMI", normalized_mutual_info_score),
}


@dataclass(frozen=True)
class Task:
    corpus: str
    method: MethodName
    representation: Representation
    seed: int


@dataclass(frozen=True)
class Run:
    """`scores` has the AGREEMENTS, and the "seconds" that it took after the representation."""

    task: Task
    scores: dict[str, float]
    labels: NDArray[np.signedinteger] = field(compare=False, repr=False)


@dataclass(frozen=True)
class Represented:
    """A corpus as its runs need it. The classes give k and the scores, and reach no method."""

    vectors: Rows
    distinct: Distinct
    classes: Labels


Shared = dict[tuple[str, str], Represented]  # by corpus and representation


@dataclass(frozen=True)
class Comparison:
    """`shapes` has each corpus's numbers of texts and classes; `failures`, why runs are missing."""

    shapes: dict[str, tuple[int, int]]
    representations: dict[MethodName, Representation]
    runs: list[Run]
    failures: dict[tuple[str, MethodName], str]

    def runs_of(self, corpus: str, method: MethodName) -> list[Run]:
        return [run for run in self.runs if (run.task.corpus, run.task.method) == (corpus, method)]

    def values(self, corpus: str, method: MethodName, measure: str) -> Floats:
        return np.array([run.scores[measure] for run in self.runs_of(corpus, method)])

    def summary(self) -> list[dict[str, Any]]:
        """A row for each corpus and method: the paper's Tables 2 and 3, with more columns."""
        return [
            {
                "corpus": corpus,
                "method": method,
                "representation": representation,
                "runs": len(f),
                "f_min": float(f.min()),
                "f_mean": float(f.mean()),
                "f_max": float(f.max()),
                **{
                    measure: float(self.values(corpus, method, measure).mean())
                    for measure in (*AGREEMENTS, "seconds")[1:]
                },
            }
            for corpus in self.shapes
            for method, representation in self.representations.items()
            if len(f := self.values(corpus, method, "f"))
        ]


def agreement(classes: Any, labels: Labels) -> dict[str, float]:
    classes = label_codes(classes)
    return {key: float(measure(classes, labels)) for key, (_, measure) in AGREEMENTS.items()}


def run_once(shared: Shared, task: Task) -> Run | str:
    """One run on one thread, or the reason why the method cannot give k clusters."""
    corpus = shared[task.corpus, task.representation]
    k, start = int(corpus.classes.max()) + 1, time.perf_counter()
    try:
        labels, _ = label_texts(task.method, corpus.vectors, corpus.distinct, k, task.seed, 1)
    except (ValueError, MemoryError) as error:
        return str(error)
    seconds = time.perf_counter() - start
    kept = numbered_by_size(labels).astype(np.min_scalar_type(-k))  # as by `cluster_texts`
    return Run(task, agreement(corpus.classes, labels) | {"seconds": seconds}, kept)


def compare(
    corpora: Mapping[str, tuple[list[str], Sequence[str]]],
    methods: Sequence[MethodName],
    seeds: Sequence[int],
    *,
    representation: Representation | None = None,
    language: str | None = None,
    embeddings: str | None = None,
    n_jobs: int | None = None,
    client: Any = None,
) -> Comparison:
    """Runs each method once for each seed on each corpus of (texts, classes), with the true k.

    `embeddings` names a model for the representations that can use one. `client` is a Dask client
    or a scheduler's address.
    """
    chosen = {method: representation or METHODS[method].representation for method in methods}
    if embeddings is not None and set(chosen.values()) == {"tfidf"}:
        raise ValueError("no method would use the embeddings: choose another representation")
    shared: Shared = {}
    shapes = {}
    for name, (texts, labels) in corpora.items():
        classes = label_codes(labels)
        shapes[name] = len(texts), int(classes.max()) + 1
        for kind in dict.fromkeys(chosen.values()):
            model = None if kind == "tfidf" else embeddings
            vectorizer = TextVectorizer(
                kind, n_clusters=shapes[name][1], language=language, embeddings=model, n_jobs=n_jobs
            )
            terms, embedded, _, distinct = vectorizer._read_for_clusters(texts, shapes[name][1])
            vectors = vectorizer._learn(terms, embedded)[distinct.rows]
            shared[name, kind] = Represented(vectors, distinct, classes)

    tasks = [
        Task(name, *pair, seed) for name in corpora for pair in chosen.items() for seed in seeds
    ]
    outcomes = _map_runs(shared, tasks, n_jobs, client)
    failures = {
        (task.corpus, task.method): outcome
        for task, outcome in zip(tasks, outcomes, strict=True)
        if isinstance(outcome, str)
    }
    for (name, method), reason in failures.items():
        warnings.warn(f"{method} failed on {name}: {reason}", stacklevel=2)
    return Comparison(shapes, chosen, [run for run in outcomes if isinstance(run, Run)], failures)


def _map_runs(
    shared: Shared, tasks: list[Task], n_jobs: int | None, client: Any
) -> list[Run | str]:
    outcomes: dict[int, Run | str] = {}
    with connect(client) as cluster, progress("Comparing", len(tasks)) as advance:

        def keep(index: int, outcome: Run | str) -> None:
            outcomes[index] = outcome
            advance(1)

        share_out(run_once, shared, tasks, keep, thread_count(n_jobs), cluster)
    return [outcomes[index] for index in range(len(tasks))]
