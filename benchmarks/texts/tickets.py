"""Prints the tables of docs/benchmarks/tickets.md.

python -m benchmarks.texts.tickets FOLDER TABLE
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import normalized_mutual_info_score as nmi

from benchmarks.texts.quality import SEEDS, print_row
from tests.texts.wrapping import STYLES, wrap
from textflock import cluster_texts, metrics, read_domains, read_texts

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def read(folder, name):
    table = read_texts(folder / "texts" / f"{name}.tsv.gz", need_labels=True)
    return table.texts, table.labels


def header(*cells):
    print_row(cells[0], cells[1:])
    print("|---" * len(cells) + "|")


def wrapping(folder):
    header("corpus", "vectors", "clean, kept", "clean", "mail, kept", *STYLES)
    for model in (None, "all-MiniLM-L6-v2"):
        for name in ("banking77", "hwu64", "insurance"):
            texts, classes = read(folder, name)

            def accuracy(style=None, line_breaks=True, *, given=(texts, classes, model), **options):
                texts, classes, options["embeddings"] = given
                found = []
                for seed in SEEDS:
                    some = wrap(texts, style, line_breaks) if style else texts
                    fit = cluster_texts(some, len(set(classes)), random_state=seed, **options)
                    found.append(100 * metrics.accuracy(classes, fit.labels))
                return f"{np.mean(found):.1f}"

            kept = "" if model else accuracy("mail", boilerplate="keep")
            both = (f"{accuracy(style)} / {accuracy(style, False)}" for style in STYLES)
            cells = accuracy(boilerplate="keep"), accuracy(), kept, *both
            print_row(name, ["MiniLM" if model else "text", *cells])


def speed(folder):
    header("texts", "kept", "dropped")
    for name, style in [
        ("stackoverflow", None),
        ("banking77", None),
        ("insurance", None),
        ("banking77", "mail"),
        ("stackoverflow", "mail"),
    ]:
        texts, classes = read(folder, name)
        texts, best = wrap(texts, style) if style else texts, {"keep": 9.0, "drop": 9.0}
        for choice in [*best] * 5:
            start = time.perf_counter()
            cluster_texts(texts, len(set(classes)), boilerplate=choice)
            best[choice] = min(best[choice], time.perf_counter() - start)
        print_row(f"{name}, {style or 'clean'}", [f"{1000 * x:.0f} ms" for x in best.values()])


def _software(folder):
    """Each unit is there in one language only. Its class is its memory."""
    usable = {
        name: [pair for pair in pairs if 6 <= len(pair[0].split()) < 30 and pair[0] != pair[1]]
        for name, pairs in read_domains(folder / "memories" / "en-it.tsv.xz").items()
    }
    names, rng = sorted(usable, key=lambda x: -len(usable[x]))[:10], np.random.default_rng(0)
    pairs = [(pair, name) for name in names for pair in usable[name][:150]]
    sides = (rng.random(len(pairs)) < 0.4).astype(int)
    return [(pair[side], side, name) for (pair, name), side in zip(pairs, sides, strict=True)]


def _news(folder, other):
    """500 texts of each language, cut to their first 160 characters."""
    parts = (zip(*read(folder, name), strict=True) for name in ("sib200_en", other))
    return [(x[:160], side, c) for side, part in enumerate(parts) for x, c in list(part)[:500]]


def languages(folder):
    header("texts", "NMI with the language", "with the classes", "as one language")
    for name, rows in {
        "software, English and Italian": _software(folder),
        "sib200_en and gnad_de": _news(folder, "gnad_de"),
        "sib200_en and thucnews_zh": _news(folder, "thucnews_zh"),
    }.items():
        texts, *truths = zip(*rows, strict=True)
        cells = []
        for language in (None, "en"):
            options = {"embeddings": MULTILINGUAL, "language": language}
            fits = [cluster_texts(texts, 10, random_state=seed, **options) for seed in SEEDS]
            cells += [f"{np.mean([nmi(x, fit.labels) for fit in fits]):.2f}" for x in truths]
        print_row(name, [*cells[:2], " / ".join(cells[2:])])


if __name__ == "__main__":
    tables = {"wrapping": wrapping, "speed": speed, "languages": languages}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", choices=tables)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", ".* texts are empty")
    tables[arguments.table](arguments.folder)
