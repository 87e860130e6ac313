"""smoke.py EXAMPLES: runs an installed textflock as a new user would. It needs no extras."""

import csv
import pkgutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy

import textflock
from textflock import _kernels


def run(command, example, k, table, column):
    with tempfile.TemporaryDirectory() as out:
        path = Path(sys.argv[1], example)
        subprocess.run(["textflock", command, path, "-k", str(k), "--out", out], check=True)
        with Path(out, table).open(encoding="utf-8-sig", newline="") as file:
            assert len({row[column] for row in csv.DictReader(file)}) == k


assert Path(textflock.__file__).resolve().is_relative_to(Path(sys.prefix).resolve())
for kernel in pkgutil.iter_modules(_kernels.__path__):
    import_module(f"textflock._kernels.{kernel.name}")
for name in textflock.__all__:
    getattr(textflock, name)

run("domains", "memories.tsv", 3, "assignments.csv", "refined")
run("texts", "tickets.tsv", 4, "labels.csv", "cluster")
points = np.random.default_rng(0).random((300, 5))
np.testing.assert_allclose(textflock.linkage(points, "ward"), hierarchy.linkage(points, "ward"))
model = textflock.NgramModel.fit(Path(sys.argv[1], "tickets.tsv").read_text("utf-8").splitlines())
assert model.perplexity(["my order"]) < model.perplexity(["order my zzz"])
print(f"textflock {textflock.__version__} works on Python {sys.version.split()[0]}")
