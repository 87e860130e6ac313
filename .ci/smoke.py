"""Runs an installed textflock as a new user would, in a folder with README.md and examples/.

It needs no extras, and no shell.
"""

import csv
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy

import textflock
from textflock import _kernels


def distinct_in(table, column):
    with open(table, encoding="utf-8-sig", newline="") as file:
        return len({row[column] for row in csv.DictReader(file)})


assert Path(textflock.__file__).resolve().is_relative_to(Path(sys.prefix).resolve())
for kernel in pkgutil.iter_modules(_kernels.__path__):
    import_module(f"textflock._kernels.{kernel.name}")
for name in textflock.__all__:
    getattr(textflock, name)

readme = Path("README.md").read_text("utf-8")
names = {}
for block in re.findall(r"^```python\n(.*?)^```", readme, re.MULTILINE | re.DOTALL):
    exec(block, names)
shell = "".join(re.findall(r"^```sh\n(.*?)^```", readme, re.MULTILINE | re.DOTALL))
for command in re.findall(r"^textflock .*", shell, re.MULTILINE):
    subprocess.run(shlex.split(command, comments=True), check=True)
assert len(set(names["labels"])) == 12
assert distinct_in("memories/assignments.csv", "refined") == 3
subprocess.run(
    ["textflock", "assign", "topics", "examples/next-week.tsv", "--update", "--out", "updated"],
    check=True,
)
assert distinct_in("updated/clusters.csv", "cluster") > distinct_in("topics/labels.csv", "cluster")

points = np.random.default_rng(0).random((300, 5))
np.testing.assert_allclose(textflock.linkage(points, "ward"), hierarchy.linkage(points, "ward"))
model = textflock.NgramModel.fit(Path("examples/tickets.tsv").read_text("utf-8").splitlines())
assert model.perplexity(["my order"]) < model.perplexity(["order my zzz"])
print(f"textflock {textflock.__version__} works on Python {sys.version.split()[0]}")
