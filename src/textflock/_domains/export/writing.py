"""Exporting a grouping."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from textflock import __version__
from textflock._core.checks.inputs import DomainsLike
from textflock._core.execution.progress import progress
from textflock._core.execution.threads import run_tasks
from textflock._core.files.drafts import stage_folder
from textflock._core.files.earlier import (
    BACKGROUND,
    MANIFEST,
    SOURCES,
    checksums_of,
    earlier_export,
    edited_in_export,
)
from textflock._core.files.ledger import StrPath
from textflock._core.files.moving import visible_names
from textflock._core.tokens.numbering import Tokenizer
from textflock._domains.context_analyser import (
    DEFAULT_TOP,
    ContextIndex,
    ContextTerms,
    check_top,
    pool_bags,
)
from textflock._domains.corpus import Corpus, Side, digests_of
from textflock._domains.export import layout
from textflock._domains.export.corpora import CorpusFormat, CorpusWriter
from textflock._domains.export.keeping import EarlierExport
from textflock._domains.export.sources import save_sources
from textflock._domains.labels import Grouping, Label, Members, check_labels, clusters_of
from textflock._domains.mixtures import BACKGROUND_SHARE
from textflock._lm.backoff.arpa_words import warn_of_markers
from textflock._lm.backoff.arpa_writing import write_arpa
from textflock._lm.backoff.sentences import TokenBatch
from textflock._lm.backoff.training import pad_size, train
from textflock._lm.backoff.trie import BackoffModel
from textflock._lm.counts import DEFAULT_ORDER


def export_grouping(
    domains: DomainsLike,
    labels: Grouping,
    folder: StrPath,
    *,
    previous: StrPath | None = None,
    corpus_format: CorpusFormat = "text",
    source_lang: str | None = None,
    target_lang: str | None = None,
    order: int = DEFAULT_ORDER,
    tokenizer: Tokenizer = None,
    vocabulary_size: int | None = None,
    top: int | None = DEFAULT_TOP,
    language: str | None = None,
    n_jobs: int | None = None,
) -> dict[Label, layout.ExportedCluster]:
    """Writes each cluster's text and ARPA model, the background model, and what routing needs.

    Returns the clusters, as `Router.clusters` has them.

    labels: a whole number or a string for each domain, in order or as a mapping from the names.
    folder: new, empty, or an unedited export, which is replaced only once the new one is whole.
    previous: an earlier export, by default that in `folder`. A cluster whose text is as it was
        there keeps its files, and is marked as `kept`.
    corpus_format: "text" for parallel files, or "tmx". There, what `read_domains` read goes out
        whole, with its codes, ids, notes and other languages.
    source_lang, target_lang: tags, which name the parallel files. TMX needs them only if the
        files that were read declare none.
    order, tokenizer, vocabulary_size: of the target side's models, as in `NgramModel.fit`.
    top, language: as in `ContextAnalyser`.
    """
    top = check_top(top)
    corpus = Corpus(domains, order, tokenizer, n_jobs, least=1)
    clusters = clusters_of(check_labels(labels, corpus.names))
    writer = CorpusWriter(corpus.domains, corpus_format, source_lang, target_lang)
    require_replaceable(Path(folder))
    earlier = EarlierExport(
        None if previous is None else Path(previous), Path(folder), corpus.names
    )
    source, target = corpus.number_side("source"), corpus.number_side("target")
    size = pad_size(vocabulary_size, len(target.words) + 2)
    warn_of_markers(TokenBatch.of(target).words)
    terms, bags = ContextTerms.learn(corpus, "source", language)
    index = ContextIndex(terms, pool_bags(bags, list(clusters.values())), top)
    digests, tokens = digests_of(corpus.domains), corpus.tokens("target")
    names = {label: [corpus.names[d] for d in members] for label, members in clusters.items()}
    texts = {label: {x: digests[x] for x in own} for label, own in names.items()}
    numbers = earlier.numbers(names)
    stems = {label: f"cluster-{number}" for label, number in numbers.items()}
    settings = {
        "textflock": __version__,
        "order": corpus.order,
        "tokenizer": corpus.tokenizer_name,
        "vocabulary_size": size,
        "background": BACKGROUND,
        "background_share": BACKGROUND_SHARE,
        "source_lang": source_lang,
        "target_lang": target_lang,
        "top": top,
        "language": language,
        "next_id": earlier.next_id(numbers.values()),
    }
    files: dict[Label, list[Path]] = {}

    with (
        stage_folder(folder, partial(require_replaceable, Path(folder)), MANIFEST) as draft,
        progress("Exporting", 2 * int(tokens.sum())) as advance,
    ):

        def make_models(path: Path, members: Members, is_kept: bool = False) -> BackoffModel:
            """Writes that of the target side, and returns that of the source side."""
            if not is_kept:
                model = _model_of(corpus, members, "target", size)
                write_arpa(path, model, corpus.tokenizer, corpus.n_threads)
            advance(int(tokens[list(members)].sum()))
            return _model_of(corpus, members, "source", len(source.words) + 2)

        def models_of(label: Label) -> tuple[int | None, BackoffModel]:
            path = draft / f"{stems[label]}.arpa"
            kept = earlier.keep_model(path, texts[label], settings, vocabulary_size is not None)
            return kept, make_models(path, clusters[label], kept is not None)

        def write_corpora() -> None:
            for label, own in names.items():
                files[label] = writer.write(
                    draft / stems[label], {x: corpus.domains[x] for x in own}
                )

        background = make_models(draft / BACKGROUND, tuple(range(len(corpus))))
        made = run_tasks(models_of, list(clusters), corpus.n_threads, write_corpora)
        exported, sizes = [], {}
        for (label, own), (kept, _) in zip(names.items(), made, strict=True):
            same = [earlier.keep_if_equal(path) for path in files[label]]
            model = draft / f"{stems[label]}.arpa"
            segments = sum(len(corpus.domains[x]) for x in own)
            sizes[model.name] = kept or size
            is_kept = all([kept, *same]) and earlier.is_as_replaced([model, *files[label]])
            state = is_kept, earlier.has_changed(model, texts[label])
            exported.append(
                layout.ExportedCluster(label, own, segments, model, files[label], *state)
            )
        models = [*(model for _, model in made), background]
        save_sources(draft / SOURCES, models, source, layout.digest(exported))
        layout.save_index(draft, exported, index)
        others = [name for name in os.listdir(draft) if name not in earlier.checksums]
        sums = earlier.checksums | checksums_of(draft, others, corpus.n_threads)
        layout.save_manifest(draft, layout.Manifest(exported, settings, digests, sizes, sums))
    return {
        one.label: replace(
            one,
            model=Path(folder, one.model.name),
            corpus=[Path(folder, path.name) for path in one.corpus],
        )
        for one in exported
    }


def _model_of(corpus: Corpus, members: Members, side: Side, size: int) -> BackoffModel:
    text = TokenBatch.of(corpus.text_of(members, side))
    return train([text], [0] * corpus.order, lambda _: size, corpus.n_threads)


def require_replaceable(folder: Path) -> bool:
    """Refuses a folder that holds anything but an earlier export, as it was written.

    False if it cannot tell whether the export has been edited.
    """
    if not folder.exists():
        return True
    if not folder.is_dir():
        raise ValueError(f"{folder} is a file: export to a new or empty folder")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"{folder} is read-only, so an export cannot replace it")
    if (folder / MANIFEST).exists():
        layout.load_manifest(folder)  # which refuses one that is damaged, or of a later format
    elif visible_names(folder) and (aside := sorted(folder.glob(f"previous-*/{MANIFEST}"))):
        raise ValueError(
            f"an export to {folder} was cut off, and the one before it is at least partly in "
            f"{aside[-1].parent}: export to a new or empty folder"
        )
    ours = earlier_export(folder)
    if others := sorted(x for x in visible_names(folder) if x not in ours or (folder / x).is_dir()):
        raise ValueError(
            f"{folder} holds {others[0]!r}, which is no part of an export: "
            "export to a new or empty folder"
        )
    if edited := edited_in_export(folder):
        raise ValueError(
            f"{folder / edited[0]} has been edited, and the export would replace it: "
            "export to another folder, or delete this one"
        )
    return edited is not None
