"""The survey's rows for the commands. Each side is a process of its own, imports and all."""

import os
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.lm import lmplz
from benchmarks.survey.races import Race
from benchmarks.survey.texts import corpus
from textflock import TextVectorizer, read_domains

USUAL = """
import pickle, pandas
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
frame = pandas.read_csv("texts.csv")
words = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True)
model = make_pipeline(words, TruncatedSVD(40), Normalizer(), KMeans(20, n_init=1))
frame.assign(cluster=model.fit_predict(frame.text)).to_csv("usual.csv")
open("usual.pickle", "wb").write(pickle.dumps(model))
"""
PREDICT = """
import pickle, pandas
frame, model = pandas.read_csv("texts.csv"), pickle.load(open("usual.pickle", "rb"))
frame.assign(cluster=model.predict(frame.text)).to_csv("usual.csv")
"""
KMEANS = """
import numpy
from sklearn.cluster import KMeans
print(KMeans(20, n_init=1).fit_predict(numpy.load("rows.npy")))
"""
COMPARE = """
import pandas
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi
frame = pandas.read_csv("texts.csv")
words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(frame.text)
print([nmi(frame.label, KMeans(20, n_init=1).fit_predict(words)) for _ in range(3)])
"""
COUNT = "import numpy, collections; collections.Counter(open('{}', 'rb').read().split())"
SUBCOMMANDS = "domains texts vectors assign compare evaluate export route select audit clean lm"


def races(large, data, folder):
    sizes = _write_inputs(large, data, folder)

    def run(*arguments, stdin=os.devnull):
        with open(folder / stdin, "rb") as source:
            subprocess.run(arguments, cwd=folder, stdin=source, capture_output=True, check=True)

    def ours(line):
        if "--out" in (words := line.split()):
            shutil.rmtree(folder / words[words.index("--out") + 1], ignore_errors=True)
        run(sys.executable, "-m", "textflock", *words)

    def script(peer, code, least=False):
        return peer, partial(run, sys.executable, "-c", code), least

    def kenlm(name, *arguments, **options):
        return name, partial(run, lmplz.program(name), *arguments, **options), False

    usual = script("a script: TF-IDF, LSA and k-means", USUAL)
    predict = script("a script: that pipeline's predict", PREDICT)
    counting = script("import NumPy and count the words", COUNT.format("memories.tsv"), True)
    importing = script("import NumPy", "import numpy", True)
    training = "-o", "3", "-S", "100M", "--discount_fallback", "--text", "lines.txt"
    lines = {
        "texts texts.csv -k 20": usual,
        "texts texts.csv -k 20 --out topics": usual,
        "texts texts.csv --out chosen": script("that script, for one k", USUAL, True),
        "assign topics texts.csv": predict,
        "assign topics texts.csv --out assigned": predict,
        "assign topics texts.csv --update --count-again --out updated": usual,
        "vectors rows.npy -k 20": script("a script: k-means", KMEANS),
        "compare texts.csv --methods kmeans --runs 3": script("a script: k-means", COMPARE),
        "domains memories.tsv -k 4": counting,
        "domains memories.tsv -k 4 --out grouped": counting,
        "evaluate memories.tsv": counting,
        "export memories.tsv -k 4 --out deployed": counting,
        "route deployed memories.tsv": counting,
        "select memories.tsv --sample sample.txt": counting,
        "audit memories.tsv": counting,
        "clean memories.tsv --out cleaned": counting,
        "lm train lines.txt --arpa m.arpa": kenlm("lmplz", *training, "--arpa", "kenlm.arpa"),
        "lm convert m.arpa --binary m.lm": kenlm("build_binary", "m.arpa", "kenlm.binary"),
        "lm score m.lm lines.txt": kenlm("query", "-vsentence", "kenlm.binary", stdin="lines.txt"),
        "--help": importing,
    } | {f"{name} --help": importing for name in SUBCOMMANDS.split() if not large}
    needed = {"topics", "deployed", "m.arpa", "m.lm"}
    for line, (peer, theirs, least) in lines.items():
        words = line.split()
        count = 2 if words[0] == "lm" and words[1] != "--help" else 1
        name = "--help" if "--help" in words else " ".join(words[:count])
        way = " ".join(words[:-1] if name == "--help" else words[count:])
        size = next((sizes[word] for word in words if word in sizes), "")
        yield Race(f"textflock {name}", way, size, partial(ours, line), peer, theirs, least)
        # Later rows read what these write, even if this row was left out.
        if words[-1] in needed and not (folder / words[-1]).exists():
            ours(line)
            theirs()


def _write_inputs(large, data, folder):
    """Returns a description of each file."""
    names = (data / "memories" / f"en-it-{200 if large else 12}.txt").read_text().splitlines()
    frame, domains = corpus(large, data), read_domains(data / "memories/en-it.tsv.xz", only=names)
    frame.to_csv(folder / "texts.csv", index=False)
    np.save(folder / "rows.npy", TextVectorizer(n_clusters=20).fit_transform(frame.text))
    units = [(name, *pair) for name, pairs in domains.items() for pair in pairs]
    table = pd.DataFrame(units, columns=["domain", "source", "target"])
    table.to_csv(folder / "memories.tsv", sep="\t", index=False)
    (folder / "sample.txt").write_text("\n".join(table.source[:100]), "utf-8")
    (folder / "lines.txt").write_text(lmplz.tokenised([*table.source, *table.target]), "utf-8")
    return {
        **dict.fromkeys(["texts.csv", "rows.npy"], f"{len(frame):,} texts"),
        "memories.tsv": f"{len(domains)} domains, {len(table):,} segments",
        **dict.fromkeys(["lines.txt", "m.arpa"], f"{2 * len(table):,} lines"),
    }
