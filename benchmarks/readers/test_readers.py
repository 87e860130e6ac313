"""Reading, beside the usual ways to get the same lists; and how a large TMX scales."""

import csv
import json
import lzma
import math
import random
import re
import subprocess
import sys
import warnings
from functools import partial
from itertools import accumulate

import pandas as pd
import pytest
from lxml import etree
from translate.storage.tmx import tmxfile

from benchmarks.isolated import isolated
from benchmarks.tables import best_time, duration, megabytes, ratio
from tests.readers.documents import xlsx
from tests.readers.oversized import awkward, past_the_limits
from textflock import read_domains, tokenize
from textflock._domains.corpus import side_of
from textflock._readers.texts import read_texts

MEMORY_CAP, ONE_THREAD = 512 << 20, {"OPENBLAS_NUM_THREADS": "1"}
UNIT = """<tu creationdate="20240101T120000Z" creationid="someone" usagecount="3">
  <prop type="x-project">Project</prop><prop type="x-context">{context}</prop>
  <tuv xml:lang="en"><seg>{source}<ph x="1">&lt;br/></ph></seg></tuv>
  <tuv xml:lang="it"><seg>{target}<ph x="1">&lt;br/></ph></seg></tuv>
</tu>
"""
# In a process of its own, so that the peak is the reader's alone.
MEASURE = """
import json, sys, time
from textflock import read_domains

def resident(field):
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith(field))

before, start = resident("VmRSS"), time.perf_counter()
(pairs,) = read_domains(sys.argv[1]).values()
seconds, peak = time.perf_counter() - start, resident("VmHWM") - before
text = sum(len(side.encode()) for pair in pairs for side in pair)
print(json.dumps(dict(seconds=seconds, peak_mb=peak / 1e6, text_mb=text / 1e6, pairs=len(pairs))))
"""


def write_synthetic_tmx(path, size):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghilmnoprstuè", k=rng.randint(2, 9))) for _ in range(5000)]
    weights = list(accumulate(1 / rank for rank in range(1, 5001)))
    texts = [" ".join(rng.choices(words, cum_weights=weights, k=10)) for _ in range(10_000)]
    units = "".join(
        UNIT.format(context=rng.getrandbits(128), source=source, target=rng.choice(texts))
        for source in texts
    ).encode()
    rounds = round(50e6 / len(units)) * size // 50
    with path.open("wb") as file:
        file.write(b'<tmx version="1.4"><header srclang="en"/><body>\n')
        file.writelines([units] * rounds)
        file.write(b"</body></tmx>\n")
    return rounds * len(texts)


def pandas_frame(path):
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, na_filter=False, dtype=object)


def pandas_domains(path):
    frame = pandas_frame(path)
    return group(
        zip(*(frame[name].tolist() for name in ("domain", "source", "target")), strict=True)
    )


def csv_domains(path):
    with (lzma.open if path.suffix == ".xz" else open)(
        path, "rt", encoding="utf-8", newline=""
    ) as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        next(rows)
        return group((domain, source, target) for domain, _, source, target in rows)


def group(rows):
    domains = {}
    for domain, source, target in rows:
        domains.setdefault(domain, []).append((source, target))
    return domains


def lxml_pairs(path):
    pairs = []
    for _, unit in etree.iterparse(path, tag="tu"):
        etree.strip_elements(unit, "ph", with_tail=False)
        sides = {
            variant.get("{http://www.w3.org/XML/1998/namespace}lang"): " ".join(
                "".join(variant.find("seg").itertext()).split()
            )
            for variant in unit.iter("tuv")
        }
        pairs.append((sides["en"], sides["it"]))
        unit.clear()
        while unit.getprevious() is not None:
            del unit.getparent()[0]
    return pairs


def toolkit_pairs(path):
    return [(unit.source, unit.target) for unit in tmxfile.parsefile(str(path)).units]


def compare(table, title, readers, path, rounds, count, expected):
    def read_all(read):
        assert count(read(path)) == expected

    times = dict.fromkeys(readers, math.inf)
    for name in list(readers) * rounds:  # in turns, so that a busy spell costs all alike
        times[name] = min(times[name], best_time(read_all, readers[name], rounds=1))
    ours = times.pop("textflock")
    theirs = sorted((seconds, name) for name, seconds in times.items())
    fastest, *others = (f"{name}, {duration(seconds)}" for seconds, name in theirs)
    row = {
        "Input": title,
        "textflock": duration(ours),
        "Fastest peer": fastest,
        "Our speed against it": ratio(theirs[0][0] / ours),
        "Other peer": "; ".join(others),
    }
    table("peers", row)


def n_pairs(domains):
    return sum(map(len, domains.values()))


def test_tmx(table, tmp_path):
    path = tmp_path / "m.tmx"
    count = write_synthetic_tmx(path, 50)
    readers = {
        "textflock": lambda path: read_domains(path)["m"],
        "lxml `iterparse`": lxml_pairs,
        "translate-toolkit": toolkit_pairs,
    }
    compare(table, f"Synthetic TMX, 49 MB, {count:,} pairs", readers, path, 2, len, count)


@pytest.mark.parametrize("packed", [True, False])
def test_table_of_domains(table, data, tmp_path, packed):
    readers = {"textflock": read_domains, "pandas": pandas_domains, "`csv` module": csv_domains}
    title, path = "en-it.tsv.xz, 42 MB unpacked, 322,206 pairs", data / "memories/en-it.tsv.xz"
    if not packed:
        title, path = "en-it.tsv", saved(tmp_path / "en-it.tsv", lzma.decompress(path.read_bytes()))
    compare(table, title, readers, path, 7, n_pairs, 322_206)


def test_table_of_texts(table, data):
    readers = {
        "textflock": lambda path: read_texts(path).texts,
        "pandas": lambda path: pandas_frame(path)["text"].tolist(),
    }
    path = data / "texts/stackoverflow.tsv.gz"
    compare(table, f"{path.name}, 20,000 texts", readers, path, 10, len, 20_000)


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize("size", [50, pytest.param(500, marks=pytest.mark.long)])
def test_tmx_scaling(table, tmp_path, size):
    path = tmp_path / "m.tmx"
    count = write_synthetic_tmx(path, size)
    measured = json.loads(subprocess.check_output([sys.executable, "-c", MEASURE, path]))
    assert measured["pairs"] == count
    row = {
        "File": f"{path.stat().st_size / 1e6:.0f} MB",
        "Pairs": f"{count:,}",
        "Text kept, as UTF-8": f"{measured['text_mb']:.0f} MB",
        "Time": duration(measured["seconds"]),
        "Memory": f"{measured['peak_mb']:.0f} MB",
    }
    path.unlink()
    table("scaling", row)


def saved(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def refusal(path):
    try:
        read_domains(path)
    except ValueError as error:
        return str(error)
    return "it was read"


def read_and_tokenise(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        segments = [segment for own in read_domains(path).values() for segment in own]
    return len(tokenize(side_of(segments, "target")[0]))


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize("limit", past_the_limits(0))
def test_refusals(table, tmp_path, limit):
    message, files = past_the_limits(10)[limit]
    warm_up = partial(read_domains, saved(tmp_path / "small.xlsx", xlsx([["text"], ["a"]])))
    runs = {}
    for name, content in files.items():
        call = partial(refusal, saved(tmp_path / name, content()))
        runs[name] = isolated(call, warm_up=warm_up, most_memory=MEMORY_CAP, environment=ONE_THREAD)
        assert re.search(message, runs[name].result), name
    slowest = max(runs, key=lambda name: runs[name].seconds)
    row = {
        "Limit": limit,
        "Files": len(runs),
        "Slowest": f"{duration(runs[slowest].seconds)} ({slowest})",
        "Most memory": megabytes(max(run.memory for run in runs.values())),
    }
    table("refusals", row)


@pytest.mark.skipif(sys.platform != "linux", reason="reads peak memory from /proc")
@pytest.mark.parametrize("name", awkward(0))
def test_awkward_files(table, tmp_path, name):
    def reading(n):
        return partial(read_and_tokenise, saved(tmp_path / f"{n}-{name}", awkward(n)[name]))

    small, large = (isolated(reading(n), warm_up=reading(1000)) for n in (60_000, 600_000))
    row = {"File": name}
    for title, run in {"60,000 units": small, "600,000": large}.items():
        row[title] = f"{duration(run.seconds)}, {megabytes(run.memory)}"
    table("awkward", row)
