"""The paper's experiment: seeded runs of several methods on labelled corpora."""

import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from textflock._core.checks.arguments import Whole, one_of, whole_number
from textflock._core.checks.arrays import label_codes
from textflock._core.checks.inputs import TextsLike, as_texts
from textflock._core.execution.cluster import connect, share_out
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import thread_count
from textflock._core.frames import DataFrame, chosen_frame
from textflock._core.public import public
from textflock._core.tables import Tables, list_columns, pick_columns
from textflock._kernels.arrays import Floats, Labels
from textflock._readers.texts import TextTable
from textflock._texts.agreement import AGREEMENTS, measure_agreement
from textflock._texts.choices import MethodName, Representation
from textflock._texts.distinct import Distinct
from textflock._texts.features.vectorizing import Vectorizer
from textflock._texts.methods.numbering import number_by_size
from textflock._texts.methods.registry import METHODS, estimator_of, label_texts
from textflock._vectors.pairwise.rows import Rows

_RUN = ("corpus", "method", "representation", "seed", *AGREEMENTS, "seconds")

_Task = tuple[str, MethodName, Representation, int]  # the start of a _RUN
# By corpus and representation. The classes give k and the scores, and reach no method.
_Shared = dict[tuple[str, str], tuple[Rows, Distinct, Labels]]


@public
@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare_methods` found.

    Attributes
    ----------
    shapes : each corpus's numbers of texts and classes.
    representations : that of each method.
    runs : each run's row of the table "runs", and its "labels".
    failures : by corpus and method, why runs are missing.
    language : as it was given.
    """

    shapes: dict[str, tuple[int, int]]
    representations: dict[MethodName, Representation]
    runs: list[dict[str, Any]]
    failures: dict[tuple[str, MethodName], str]
    language: str | None = None

    def scores(self, corpus: str, measure: str = "f") -> dict[MethodName, Floats]:
        """For each method, the "f", "accuracy", "nmi" or "seconds" of its runs."""
        one_of("corpus", corpus, self.shapes)
        one_of("measure", measure, _RUN[4:])
        runs = [run for run in self.runs if run["corpus"] == corpus]
        return {
            method: np.array([run[measure] for run in runs if run["method"] == method])
            for method in self.representations
        }

    def tables(self) -> Tables:
        """The "summary", which is the paper's Tables 2 and 3; "runs", "corpora" and "failures"."""
        return Tables(
            summary=lambda: list_columns(self._summarise()),
            runs=lambda: pick_columns(list_columns(self.runs), *_RUN),
            corpora=lambda: list_columns(
                {"corpus": name, "texts": n, "classes": k} for name, (n, k) in self.shapes.items()
            ),
            failures=lambda: {
                "corpus": [corpus for corpus, _ in self.failures],
                "method": [method for _, method in self.failures],
                "reason": list(self.failures.values()),
            },
        )

    def to_frame(self, table: str = "summary") -> DataFrame:
        """One of `tables` as a pandas frame."""
        return chosen_frame(table, self.tables())

    def _summarise(self) -> Iterator[dict[str, Any]]:
        for _, group in groupby(self.runs, itemgetter("corpus", "method")):
            runs = list_columns(group)
            f = runs["f"]
            yield {
                **{name: runs[name][0] for name in _RUN[:3]},
                **{"runs": len(f), "f_min": min(f), "f_mean": float(np.mean(f)), "f_max": max(f)},
                **{name: float(np.mean(runs[name])) for name in _RUN[5:]},
            }


def texts_and_classes(name: str, corpus: Any) -> tuple[list[str], Any]:
    if not isinstance(name, str):
        raise ValueError(f"a corpus's name must be a string, not {name!r}")
    if not isinstance(corpus, TextTable) and not (isinstance(corpus, Sized) and len(corpus) == 2):
        raise ValueError(f"the corpus {name!r} must be a pair: the texts and their classes")
    pair: Any = (corpus.texts, corpus.labels) if isinstance(corpus, TextTable) else corpus
    texts, labels = pair
    texts = as_texts(texts)
    if labels is None or len(label_codes(labels)) != len(texts):
        raise ValueError(f"the corpus {name!r} needs a class for each text")
    return texts, labels


@public
def compare_methods(
    corpora: Mapping[str, TextTable | tuple[TextsLike, ArrayLike]],
    methods: Iterable[str] | None = None,
    *,
    runs: Whole = 50,
    representation: Representation | None = None,
    language: str | None = None,
    embeddings: str | None = None,
    random_state: Whole = 0,
    n_jobs: int | None = None,
    client: Any = None,
) -> Comparison:
    """Runs each method on each labelled corpus, with the true k, as `textflock compare` does.

    Parameters
    ----------
    corpora : by name, what `read_texts` gives, or the texts and their classes.
    methods : those of `cluster_texts`. None is all.
    runs : of each method on each corpus, with seeds from `random_state` up.
    representation : for all methods. None gives each its usual one.
    embeddings : the name or folder of a model, for the representations that can use one.
    client : a Dask client, or a scheduler's address.
    """
    asked = [methods] if isinstance(methods, str) else methods or METHODS
    names = [one_of("method", name, METHODS) for name in asked]
    chosen = {method: representation or METHODS[method].representation for method in names}
    first = whole_number("random_state", random_state, 0)
    seeds = range(first, first + whole_number("runs", runs, 1))
    if embeddings is not None and set(chosen.values()) == {"tfidf"}:
        raise ValueError("no method would use the embeddings: choose another representation")
    if not isinstance(corpora, Mapping) or not corpora:
        raise ValueError("corpora must map names to corpora, as in {'tickets': (texts, classes)}")
    shared: _Shared = {}
    shapes = {}
    for name, corpus in corpora.items():
        texts, labels = texts_and_classes(name, corpus)
        classes = label_codes(labels)
        shapes[name] = len(texts), (k := int(classes.max()) + 1)
        for kind in dict.fromkeys(chosen.values()):
            model = None if kind == "tfidf" else embeddings
            vectorizer = Vectorizer(
                kind, n_clusters=k, language=language, embeddings=model, n_jobs=n_jobs
            )
            read = vectorizer.read(texts, k)
            vectors = vectorizer.learn(read.terms, read.embedded)[read.distinct.rows]
            shared[name, kind] = vectors, read.distinct, classes

    tasks = [(name, *pair, seed) for name in corpora for pair in chosen.items() for seed in seeds]
    outcomes: list[Any] = [None] * len(tasks)
    with connect(client) as cluster, progress("Comparing", len(tasks)) as advance:

        def keep(index: int, outcome: dict[str, Any] | str) -> None:
            outcomes[index] = outcome
            advance(1)

        share_out(_run_once, shared, tasks, keep, thread_count(n_jobs), cluster)
    failures = {task[:2]: x for task, x in zip(tasks, outcomes, strict=True) if isinstance(x, str)}
    for (name, method), reason in failures.items():
        warnings.warn(f"{method} failed on {name}: {reason}", stacklevel=2)
    if not (finished := [run for run in outcomes if isinstance(run, dict)]):
        raise ValueError("every run failed")
    return Comparison(shapes, chosen, finished, failures, language)


def _run_once(shared: _Shared, task: _Task) -> dict[str, Any] | str:
    """One run on one thread, or the reason why the method cannot give k clusters."""
    corpus, method, representation, seed = task
    vectors, distinct, classes = shared[corpus, representation]
    estimator_of(method)  # whose import is no part of its time
    k, start = int(classes.max()) + 1, time.perf_counter()
    try:
        labels, _ = label_texts(method, vectors, distinct, k, seed, 1)
    except (ValueError, MemoryError) as error:
        return str(error)
    seconds = time.perf_counter() - start
    row = *task, *measure_agreement(classes, labels).values(), seconds
    kept = number_by_size(labels).astype(np.min_scalar_type(-k))  # as by `cluster_texts`
    return dict(zip(_RUN, row, strict=True)) | {"labels": kept}
