"""The survey's rows for language models, beside KenLM's programs and its Python module."""

import gzip
import subprocess
from collections import deque
from functools import partial

import kenlm
import pandas as pd

from benchmarks.domains import memories
from benchmarks.lm import lmplz
from benchmarks.survey.races import Race
from textflock import NgramModel, read_sentences, tokenize

ORDER = 4


def races(large, data, folder):
    """Other text than the benchmarks of language models use: the English side, in its own case."""
    every = [source for pairs in memories.real(data, 2150).values() for source, _ in pairs]
    every = [" ".join(line.replace("<", "< ").split()) for line in every]  # lmplz refuses <s>
    train, test = (every[1::2], every[::4]) if large else (every[-4000::4], every[-399::4])
    text, arpa, binary = (folder / name for name in ("train.txt", "m.arpa", "m.kenlm"))
    text.write_text("".join(f"{line}\n" for line in train), "utf-8")
    model = NgramModel.fit(train, ORDER, tokenizer="lmplz")
    model.to_arpa(arpa)
    model.save(folder / "m.lm")
    _run("build_binary", arpa, binary)
    for rows, lines in ((_files(model, train, folder), train), (_scoring(test, folder), test)):
        for names, way, ours, peer, theirs in rows:
            size, least = f"{len(lines):,} sentences", peer.startswith("least")
            yield Race(names, way, size, ours, peer, theirs, least)


def _run(program, *arguments):
    subprocess.run([lmplz.program(program), *map(str, arguments)], check=True, capture_output=True)


def _open(path):
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path), config)


def _files(model, train, folder):
    text, arpa, out = folder / "train.txt", folder / "m.arpa", folder / "out"
    (packed := folder / "train.txt.gz").write_bytes(gzip.compress(text.read_bytes(), 1))
    # The quickest -S that we found for each size.
    tuning = "-S", "400M" if len(train) > 10_000 else "40M", "--vocab_estimate", 50_000
    options = "-o", ORDER, "--discount_fallback", *tuning, "--text", text, "--arpa", out

    def fit(sentences, tokenizer="lmplz", **more):
        NgramModel.fit(sentences, ORDER, tokenizer=tokenizer, **more).to_arpa(out)

    def fit_file():
        with text.open(encoding="utf-8") as file:
            fit(file)

    for way, ours, *flags in [
        ("a list", partial(fit, train)),
        ("a list, default tokens", partial(fit, train, None)),
        ("a list, a user's tokenizer", partial(fit, train, lambda line: line.split())),
        ("a pandas column", partial(fit, pd.Series(train))),
        ("an open file", fit_file),
        ("`read_sentences`", lambda: fit(read_sentences(text))),
        ("a list, pruned", partial(fit, train, prune=(0, 1)), "--prune", 0, 1),
    ]:
        theirs = partial(_run, "lmplz", *options, *flags)
        yield "NgramModel.fit, NgramModel.to_arpa", f"of {way}, to ARPA", ours, "lmplz", theirs

    ours, theirs = partial(NgramModel.from_arpa, arpa), partial(_open, arpa)
    yield "NgramModel.from_arpa", "", ours, "kenlm", theirs
    theirs = partial(_open, folder / "m.kenlm")
    yield "NgramModel.load", "", partial(NgramModel.load, folder / "m.lm"), "kenlm", theirs
    ours = partial(NgramModel.load, folder / "m.kenlm")
    yield "NgramModel.load", "of a KenLM binary", ours, "least: kenlm, which it calls", theirs
    for name, write in (("save", model.save), ("to_arpa", model.to_arpa)):
        write(out)
        floor = partial(out.write_bytes, out.read_bytes())
        yield f"NgramModel.{name}", "", partial(write, out), "least: writing the bytes", floor
    for way, path, opener in (("", text, open), ("of gzip", packed, gzip.open)):

        def lines(path=path, opener=opener):
            with opener(path, "rt", encoding="utf-8") as file:
                return [line.rstrip("\n") for line in file]

        yield "read_sentences", way, lambda path=path: list(read_sentences(path)), "`open`", lines


def _scoring(test, folder):
    model, peer = NgramModel.load(folder / "m.lm"), _open(folder / "m.kenlm")
    column, tokens = pd.Series(test), [" ".join(tokenize(line)) for line in test]
    (path := folder / "test.txt").write_text("".join(f"{line}\n" for line in test), "utf-8")

    def each(score, lines=test):
        return lambda: list(map(score, lines))

    def in_full(score):
        return each(lambda line: list(score(line)))

    def from_file():
        with path.open("rb") as file:
            return list(map(peer.score, file))

    def row(name, way, ours, theirs):
        return f"NgramModel.{name}", way, ours, "kenlm", theirs

    plain, in_own_words = each(peer.score), each(lambda line: peer.score(" ".join(line.split())))
    default = NgramModel.fit(tokens[::2], ORDER)
    default.to_arpa(folder / "default.arpa")
    by_default = each(_open(folder / "default.arpa").score, tokens)
    own = NgramModel.load(folder / "m.lm", tokenizer=lambda line: line.split())
    for way, one, theirs in [
        ("", model, plain),
        (", default tokens", default, by_default),
        (", a user's tokenizer", own, in_own_words),
    ]:
        yield row("score", f"of a list{way}", partial(one.score, test), theirs)
        yield row("sentence_score", f"for each{way}", each(one.sentence_score), theirs)
    yield row("score", "of a pandas column", partial(model.score, column), plain)
    yield row("score", "of a file", lambda: model.score(read_sentences(path)), from_file)
    yield row("score_batches", "", lambda: deque(model.score_batches(iter(test)), 0), plain)
    yield row("perplexity", "of a list", partial(model.perplexity, test), plain)
    ours = each(lambda line: model.perplexity([line]))
    yield row("perplexity", "for each", ours, each(peer.perplexity))
    yield row("word_scores", "", partial(model.word_scores, test), in_full(peer.full_scores))
    yield row("full_scores", "for each", each(model.full_scores), in_full(peer.full_scores))
    ours = partial(NgramModel.load(folder / "m.kenlm").score, test)
    yield "NgramModel.score", "with a KenLM binary", ours, "least: kenlm, which it calls", plain
    score = model.score(test)
    floor = partial(pd.DataFrame, {"log10": score.sentence_log10})
    yield "TextScore.to_frame", "", score.to_frame, "least: a frame", floor
