"""How well a grouping lasts, what an update costs, and how true a mixture's ARPA file is."""

import compileall
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import textflock as tf
from benchmarks.domains.memories import real
from benchmarks.domains.test_decisions import UNRELATED, shuffled, sources, spread, targets
from benchmarks.tables import best_time, duration

pytestmark = [pytest.mark.filterwarnings("ignore:the text is too small"), pytest.mark.long]

NEW, GROWN = 20, 10


def labelled(domains, labels):
    return dict(zip(domains, labels.tolist(), strict=True))


def months(data, seed, count):
    """Training and test text of each month, from month 0. The first to come complete the 200."""
    rng, every, first = np.random.default_rng(seed), real(data, 2150), list(real(data, 200))
    names = shuffled(first, rng) + shuffled([x for x in every if x not in first], rng)
    names = names[: len(first) + NEW * (count - 1)]
    train, test = tf.hold_out({name: every[name] for name in names}, random_state=seed)
    waiting = shuffled(names[: len(first) - NEW], rng)[: GROWN * count]
    for month in range(count + 1):
        now = {name: train[name] for name in sorted(names[: len(first) + NEW * (month - 1)])}
        now |= {name: now[name][: len(now[name]) // 2] for name in waiting[GROWN * month :]}
        yield now, {name: test[name] for name in now if name in test}


def perplexity(labels, train, test):
    return tf.evaluate(labels, train, test).perplexity[0]


@pytest.mark.parametrize(("count", "n_draws"), [(1, 10), (12, 5)])
def test_months(data, table, count, n_draws):
    def draw(seed):
        (start, _), *later = months(data, seed, count)
        first = previous = labelled(start, tf.group_domains(start))
        told = False
        for train, _ in later:
            update = tf.update_grouping(train, previous)
            previous = labelled(train, update.labels)
            told |= bool(update.drift and update.drift.regroup)
        kept, fresh = perplexity(update.labels, *later[-1]), tf.group_domains(train)
        as_many = tf.group_domains(train, len(set(previous.values())))
        return [
            np.mean([previous[name] == label for name, label in first.items()]),
            np.mean([labelled(train, fresh)[name] == label for name, label in first.items()]),
            kept / perplexity(as_many, *later[-1]),
            kept / perplexity(fresh, *later[-1]),
            told,
        ]

    same, same_anew, at_k, at_auto, told = np.transpose(list(map(draw, range(n_draws))))
    row = {"months": count, "old ids kept": f"{same.mean():.0%}"}
    row |= {"by grouping anew": f"{same_anew.mean():.0%}"}
    row |= {"perplexity / fresh at the same k": spread(at_k, ".3f")}
    row |= {"/ fresh at `auto`": spread(at_auto, ".3f")}
    table("months", row | {"told to group anew": f"{told.sum():.0f} of {n_draws}"})


@pytest.mark.parametrize("size", [30, 100, 400])
def test_new_subjects(data, table, size):
    rng, every = np.random.default_rng(0), real(data, 2150)
    old = {name: sources(own) for name, own in real(data, 200).items()}
    previous = labelled(old, tf.group_domains(old))

    def founds(lines):
        return tf.group_domains(old | {"new": lines}, previous=previous)[-1] not in {
            *previous.values()
        }

    subjects = {
        name: founds(shuffled(tf.read_texts(data / "texts" / f"{name}.tsv.gz").texts, rng)[:size])
        for name in UNRELATED.split()
    }
    usual = [sources(x)[:size] for name, x in every.items() if len(x) >= size and name not in old]
    row = {"segments": size, "new subjects": f"{sum(subjects.values())} of {len(subjects)}"}
    row |= {"those that join an old cluster": ", ".join(x for x in subjects if not subjects[x])}
    founded = sum(map(founds, shuffled(usual, rng)[:50]))
    table("subjects", row | {"software memories": f"{founded} of 50"})


def test_time(data, table, tmp_path):
    every, rng = real(data, 2150), np.random.default_rng(0)
    new = shuffled(list(every), rng)[:NEW]
    for name, left_out in {"old.tsv": new, "all.tsv": []}.items():
        rows = ["\t".join([x, *pair]) for x in every if x not in left_out for pair in every[x]]
        (tmp_path / name).write_text("\n".join(["domain\tsource\ttarget", *rows]), "utf-8")

    def export(line):
        command = [sys.executable, "-m", "textflock", "export", *line.split(), "--no-quoted"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True)

    def timed(line):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        if "--previous out" in line:
            shutil.copytree(tmp_path / "old", tmp_path / "out")
        os.sync()
        time.sleep(2)  # last month's files are neither new nor still on their way to the disk
        return best_time(export, f"all.tsv {line} --out out", rounds=1)

    compileall.compile_dir(Path(tf.__file__).parent, quiet=1)  # as pip does
    export("old.tsv -k auto --out old")
    k = len(tf.Router(tmp_path / "old").clusters)
    lines = {
        "anew, `-k auto`": "-k auto",
        f"anew, `-k {k}`": f"-k {k}",
        "`--previous`, into a new folder": "--previous old",
        "`--previous`, in place": "--previous out",
    }
    times = np.min([[timed(line) for line in lines.values()] for _ in range(3)], axis=0)
    for name, seconds in zip(lines, times, strict=True):
        table(
            "time",
            {"export": name, "time": duration(seconds), "share": f"{seconds / times[0]:.2f}"},
        )


@pytest.mark.parametrize(
    ("size", "documents"), [(200, "held out"), (200, "new"), (2150, "held out")]
)
def test_mixed_arpa(data, table, tmp_path, size, documents):
    kenlm = pytest.importorskip("kenlm")
    train, test = tf.hold_out(real(data, size))
    if documents == "new":
        test = {name: own[:100] for name, own in real(data, 2150).items() if name not in train}
    tf.export_grouping(train, tf.group_domains(train, 20), tmp_path / "export")
    ratios, times, path = [], [], tmp_path / "mixed.arpa"
    for pairs in shuffled([x for x in test.values() if len(x) >= 20], np.random.default_rng(0))[
        :100
    ]:
        router = tf.Router(tmp_path / "export")
        mixture = router.mixture(sources(pairs))
        times.append(best_time(lambda: router.model(mixture).to_arpa(path), rounds=1))  # noqa: B023
        theirs, tokens = kenlm.Model(str(path)), list(map(tf.tokenize, targets(pairs)))
        mean = sum(theirs.score(" ".join(x)) for x in tokens) / sum(len(x) + 1 for x in tokens)
        ratios.append(10**-mean / router.model(mixture).perplexity(targets(pairs)))
    row = {"memories": f"{size:,}", "documents": documents}
    row |= {"kenlm's perplexity / the mixture's": spread(ratios, ".3f")}
    row |= {"within 2%": f"{sum(abs(x - 1) <= 0.02 for x in ratios)} of {len(ratios)}"}
    table("arpa", row | {"time to read, mix and write": duration(np.median(times))}, keys=2)
