"""Language models beside KenLM's programs and its Python module, on the memories' Italian side."""

import shutil
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

from benchmarks.domains import memories
from benchmarks.isolated import isolated
from benchmarks.lm import lmplz
from benchmarks.tables import duration, figure, megabytes, race, ratio
from textflock import NgramModel, tokenize
from textflock._lm.backoff.ordering import ready_to_store

TEXTFLOCK = [sys.executable, "-m", "textflock", "lm"]
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def run(*command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(list(map(str, command)), check=True, **quiet | options)


def peak_memory(command):
    """Through a small process, since a child starts with its parent's peak."""
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *map(str, command)]))


def lmplz_command(text, arpa, *flags):
    # The quickest of the sizes from 60M to 2G. Its default, 80% of the machine, is slower.
    tuning = "-S", "40M" if text.name == "little" else "800M", "--vocab_estimate", 100_000
    return [lmplz.program("lmplz"), *tuning, *flags, "--text", text, "--arpa", arpa]


def lines_in(path):
    return path.read_text(encoding="utf-8").split("\n")[:-1]


@pytest.fixture(scope="module")
def folder(data, built_kenlm, tmp_path_factory):
    """The tokenised text, all of it and in two parts, and KenLM's 5-gram models of it."""
    folder = tmp_path_factory.mktemp("lm")
    domains = memories.real(data, 2150)
    parts = zip(
        ("all", "train", "held-out"),
        (domains, *memories.every_tenth_held_out(domains)),
        strict=True,
    )
    for name, part in parts:
        text = lmplz.tokenised(target for pairs in part.values() for _, target in pairs)
        (folder / name).write_text(text, encoding="utf-8")
    little = "".join(f"{line}\n" for line in lines_in(folder / "all")[:1000])
    (folder / "little").write_text(little, encoding="utf-8")
    for name in ("all", "train"):
        run(*lmplz_command(folder / name, folder / f"{name}.arpa", "-o", 5))
        run(lmplz.program("build_binary"), folder / f"{name}.arpa", folder / f"{name}.kenlm")
        NgramModel.from_arpa(folder / f"{name}.arpa").save(folder / f"{name}.lm")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def open_kenlm():
    import kenlm

    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return lambda path: kenlm.Model(str(path), config)


def row_of(work, peer, ours, theirs, rounds=5):
    own, other = race(ours, theirs, rounds)
    row = {"work": work, "peer": peer, "its time": duration(other), "textflock": duration(own)}
    return row | {"ratio": ratio(other / own)}


@pytest.mark.parametrize("prune", [(0,), (0, 1)], ids=["whole", "pruned"])
@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_agreement(benchmark, table, folder, open_kenlm, order, prune):
    text, arpa = folder / "all", folder / "theirs.arpa"
    run(*lmplz_command(text, arpa, "-o", order, "--prune", *prune))
    fit = partial(NgramModel.fit, lines_in(text), order, tokenizer="lmplz", prune=prune)
    model = benchmark.pedantic(fit, rounds=1)
    ours, theirs = model._model, ready_to_store(NgramModel.from_arpa(arpa)._model)
    assert ours.lexicon.words.to_list() == theirs.lexicon.words.to_list()
    np.testing.assert_array_equal(ours.trie.first, theirs.trie.first)
    np.testing.assert_array_equal(ours.trie.word, theirs.trie.word)
    gaps = np.delete(ours.trie.log_p - theirs.trie.log_p, 1)  # lmplz gives <s> 0, not -99
    gap = max(abs(gaps).max(), abs(ours.trie.backoff - theirs.trie.backoff).max())

    lines = lines_in(folder / "held-out")
    lines += [" ".join(line.split()[::-1]) + " neverseen" for line in lines]  # which backs off
    peer = open_kenlm(arpa)
    expected = [score for line in lines for score, _, _ in peer.full_scores(line)]
    score_gap = abs(np.concatenate(model.word_scores(lines)) - expected).max()
    assert max(gap, score_gap) < 1e-4
    row = {"order": order, "`--prune`": " ".join(map(str, prune))}
    gaps = {"in the model": f"{gap:.1e}", "in a word's score": f"{score_gap:.1e}"}
    table("agreement", row | {"n-grams": f"{sum(model.ngram_counts):,}"} | gaps, keys=2)


@pytest.mark.parametrize(
    ("work", "name", "flags", "own_flags"),
    [
        ("5-gram", "all", ["-o", 5], []),
        ("5-gram, textflock on one thread", "all", ["-o", 5], ["-j", 1]),
        ("5-gram, `--prune 0 0 1`", "all", ["-o", 5, "--prune", 0, 0, 1], []),
        ("trigram", "all", ["-o", 3], []),
        ("trigram of the first 1,000 lines", "little", ["-o", 3], []),
    ],
)
def test_training(benchmark, table, folder, work, name, flags, own_flags):
    ours = [*TEXTFLOCK, "train", folder / name, "--arpa", folder / "ours.arpa", *flags, *own_flags]
    theirs = lmplz_command(folder / name, folder / "theirs.arpa", *flags)
    benchmark.pedantic(run, ours, rounds=1)
    row = row_of(work, "`lmplz`", partial(run, *ours), partial(run, *theirs))
    row["its memory"], row["our memory"] = (megabytes(peak_memory(x)) for x in (theirs, ours))
    table("training", row)


@pytest.mark.parametrize(
    ("work", "trained_on", "scored", "n_jobs"),
    [
        ("`score`, all the text", "all", "all", None),
        ("the same on one thread", "all", "all", 1),
        ("`score`, a held-out tenth", "train", "held-out", None),
    ],
)
def test_scoring(benchmark, table, folder, open_kenlm, work, trained_on, scored, n_jobs):
    model, lines = NgramModel.load(folder / f"{trained_on}.lm"), lines_in(folder / scored)
    peer = open_kenlm(folder / f"{trained_on}.arpa")
    calls = partial(model.score, lines, n_jobs=n_jobs), lambda: list(map(peer.score, lines))
    benchmark.pedantic(calls[0], rounds=1)
    table("scoring", row_of(work, "kenlm's `score`", *calls))


def test_other_ways_to_score(benchmark, table, folder, open_kenlm):
    model, lines = NgramModel.load(folder / "all.lm"), lines_in(folder / "all")
    peer = open_kenlm(folder / "all.arpa")

    def query():
        with (folder / "all").open("rb") as text:
            run(lmplz.program("query"), "-v", "sentence", folder / "all.kenlm", stdin=text)

    def full_scores():
        return [[score for score, _, _ in peer.full_scores(line)] for line in lines]

    benchmark.pedantic(model.word_scores, [lines], rounds=1)
    for work, name, ours, theirs in [
        ("`word_scores`", "`full_scores`", partial(model.word_scores, lines), full_scores),
        (
            "`textflock lm score`, binary model",
            "`query`",
            partial(run, *TEXTFLOCK, "score", folder / "all.lm", folder / "all"),
            query,
        ),
    ]:
        table("scoring", row_of(work, name, ours, theirs))


@pytest.mark.parametrize(
    ("work", "tokenizer", "step", "repeats"),
    [
        ("held-out sentences", None, 1, 1),
        ("the same, default tokens", tokenize, 1, 1),
        ("100 sentences again and again", None, 323, 300),
        ("one sentence again and again", None, 10**6, 30_000),
    ],
)
def test_one_sentence(benchmark, table, folder, open_kenlm, work, tokenizer, step, repeats):
    model = NgramModel.load(folder / "train.lm", tokenizer=tokenizer)
    peer, lines = open_kenlm(folder / "train.arpa"), lines_in(folder / "held-out")[::step] * repeats

    def whole(score):
        return lambda: [score(line) for line in lines]

    def in_full(score):
        return lambda: sum(len(list(score(line))) for line in lines)

    benchmark.pedantic(whole(model.sentence_score), rounds=1)
    row = {"text": work}
    for name, calls in {
        "`sentence_score`": (whole(model.sentence_score), whole(peer.score)),
        "`full_scores`": (in_full(model.full_scores), in_full(peer.full_scores)),
    }.items():
        own, other = race(*calls, 7)
        row |= {name: duration(own / len(lines)), f"kenlm / {name}": ratio(other / own)}
    table("one", row)


def test_reading_arpa(benchmark, table, folder, open_kenlm):
    path = folder / "all.arpa"
    benchmark.pedantic(NgramModel.from_arpa, [path], rounds=1)
    for work, n_jobs in (("`from_arpa`", None), ("`from_arpa`, one thread", 1)):
        ours = partial(NgramModel.from_arpa, path, n_jobs=n_jobs)
        table("opening", row_of(work, "kenlm, same file", ours, partial(open_kenlm, path)))


def test_loading(benchmark, table, folder, open_kenlm):
    ours, theirs = folder / "all.lm", folder / "all.kenlm"
    calls = partial(NgramModel.load, ours), partial(open_kenlm, theirs)
    benchmark.pedantic(calls[0], rounds=1)
    table("opening", row_of("`load`", "kenlm, its probing binary", *calls))
    sizes = ours.stat().st_size, theirs.stat().st_size
    row = {"n-grams": f"{sum(NgramModel.load(ours).ngram_counts):,}"}
    row |= {"KenLM's probing binary": megabytes(sizes[1]), "textflock": megabytes(sizes[0])}
    table("size", row | {"ours / theirs": f"{sizes[0] / sizes[1]:.2f}"})


def text_to_arpa(text, arpa):
    with text.open(encoding="utf-8") as file:
        model = NgramModel.fit(file, 5, tokenizer="whitespace")
    model.to_arpa(arpa)
    return sum(model.ngram_counts)


@pytest.mark.long
def test_growth(benchmark, table, tmp_path):
    (tmp_path / "warm").write_text("a b\n")
    warm_up = partial(text_to_arpa, tmp_path / "warm", tmp_path / "arpa")
    jobs, tokens = {}, {}
    for scale in (1, 10):
        domains, _ = memories.synthetic(215 * scale, 322_000 * scale, 11, 20 * scale)
        text = "".join(f"{line}\n" for lines in domains.values() for line in lines)
        (tmp_path / str(scale)).write_text(text)
        tokens[scale] = text.count(" ") + text.count("\n")
        jobs[scale] = partial(text_to_arpa, tmp_path / str(scale), tmp_path / "arpa")
    del domains, text

    def after_a_pause(job):
        # Memory that a process has just freed is quicker to get, and the small job would fit in it.
        (tmp_path / "arpa").unlink(missing_ok=True)
        time.sleep(30)
        return isolated(job, warm_up=warm_up)

    def take_turns():
        return [{scale: after_a_pause(job) for scale, job in jobs.items()} for _ in range(3)]

    rounds = benchmark.pedantic(take_turns, rounds=1)
    shutil.rmtree(tmp_path)
    for scale, count in tokens.items():
        best = min((runs[scale] for runs in rounds), key=lambda run: run.seconds)
        row = {"words": f"{count:,}", "n-grams": f"{best.result:,}"}
        row |= {"time": duration(best.seconds), "for a word": duration(best.seconds / count)}
        row |= {"memory": megabytes(best.memory), "bytes a word": figure(best.memory / count)}
        table("growth", row)
