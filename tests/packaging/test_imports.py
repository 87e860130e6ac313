"""What importing costs, and what a missing extra says. Each runs in a new interpreter."""

import os
import re
import subprocess
import sys

import pytest

from tests.packaging.project import PROJECT, ROOT

OPTIONAL = {
    "dask": ["dask", "distributed"],
    "embeddings": ["huggingface_hub", "onnxruntime", "safetensors", "tokenizers"],
    "kenlm": ["kenlm"],
    "mt": ["sacrebleu", "thot"],
    "pandas": ["pandas"],
    "parquet": ["pyarrow"],
    "plot": ["matplotlib"],
}
NEEDS = {
    "dask": "domains {memories} --scheduler local",
    "embeddings": "texts {tickets} -k 2 --embeddings all-MiniLM-L6-v2",
    "kenlm": "domains two.tsv --distance perplexity --linkage single --models .",
    "mt": "evaluate {memories} --bleu",
    "parquet": "vectors a.parquet",
    "plot": "domains {memories} --out out",
}
BLOCKING = "import sys\nsys.modules.update(dict.fromkeys({!r}))\n"
WATCHING = """
import logging, os, signal, sys, threading, warnings

def settings():
    root, interrupt = logging.getLogger(), signal.getsignal(signal.SIGINT)
    hooks = sys.excepthook, sys.stdout, sys.stderr, sys.getrecursionlimit(), interrupt
    return (
        dict(os.environ), list(warnings.filters), list(root.handlers), root.level,
        list(root.manager.loggerDict), list(sys.path), threading.active_count(), hooks,
    )

before = settings()
import textflock
assert settings() == before
"""


def python(code, folder, *arguments):
    """With `folder` as the working, home and temporary folder."""
    homes = dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "XDG_CACHE_HOME"], str(folder))
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(
        command, cwd=folder, env=os.environ | homes, capture_output=True, text=True, check=False
    )


def loaded_by(code, folder):
    run = python(f"{code}\nimport sys\nprint(*sys.modules)", folder)
    assert run.returncode == 0, run.stderr
    return set(run.stdout.split())


def test_importing_writes_prints_and_configures_nothing(tmp_path):
    run = python(WATCHING, tmp_path)
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert list(tmp_path.iterdir()) == []


def test_importing_loads_no_heavy_library(tmp_path):
    heavy = {"matplotlib", "numpy", "pandas", "scipy", "sklearn"}
    assert not loaded_by("import textflock", tmp_path) & heavy


def test_linkage_silhouettes_and_domains_need_no_scikit_learn(tmp_path):
    code = """
import textflock
points = [[0.0], [1], [5], [6]]
textflock.silhouette_score(points, textflock.cut(textflock.linkage(points), 2))
textflock.cluster_domains({"a": ["x y"], "b": ["x z"], "c": ["w"]}).silhouettes()
"""
    assert not loaded_by(code, tmp_path) & {"matplotlib", "pandas", "sklearn"}


def test_topics_need_neither_scikit_learn_nor_most_of_scipy(tmp_path):
    code = f"""
from textflock._cli import main
for command in (
    ["texts", {str(ROOT / "examples" / "tickets.tsv")!r}, "-k", "4", "--out", "a"],
    ["assign", "a", {str(ROOT / "examples" / "next-week.tsv")!r}, "--out", "b"],
):
    main(command, standalone_mode=False)
"""
    heavy = {"matplotlib", "pandas", "sklearn", "scipy.linalg", "scipy.optimize", "scipy.spatial"}
    heavy -= loaded_by("import scipy.sparse", tmp_path)  # which in SciPy 1.13 loads scipy.linalg
    assert not loaded_by(code, tmp_path) & heavy


@pytest.mark.parametrize("command", ["texts", "vectors", "assign", "compare", "route", "audit"])
def test_the_help_of_these_commands_needs_no_numpy(command, tmp_path):
    code = f"from textflock._cli import main\nmain([{command!r}, '--help'], standalone_mode=False)"
    assert "numpy" not in loaded_by(code, tmp_path)


def test_every_module_imports_without_the_extras(tmp_path):
    blocked = [module for modules in OPTIONAL.values() for module in modules]
    code = """
import importlib, pkgutil, textflock
for module in pkgutil.walk_packages(textflock.__path__, "textflock."):
    if module.name != "textflock.__main__":
        importlib.import_module(module.name)
"""
    assert "textflock._render.plots.canvas" in loaded_by(BLOCKING.format(blocked) + code, tmp_path)


def test_the_extras_that_errors_name_are_those_declared():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    named = set(re.findall(r'(?<![.\w])require\([^,()]+, "(\w+)"\)', source))
    assert named == set(PROJECT["optional-dependencies"]) == set(OPTIONAL)


@pytest.mark.parametrize("extra", NEEDS)
def test_a_missing_extra_gives_its_install_command(extra, tmp_path):
    (tmp_path / "two.tsv").write_text("domain\tsource\ttarget\na\tx\ty\nb\tx\tz\n")
    for name in ("a.arpa", "b.arpa", "a.parquet"):
        (tmp_path / name).touch()
    examples = {path.stem: path for path in (ROOT / "examples").iterdir()}
    arguments = [argument.format(**examples) for argument in NEEDS[extra].split()]
    code = BLOCKING.format(OPTIONAL[extra]) + "from textflock._cli import main\nmain()"
    run = python(code, tmp_path, *arguments)
    assert f'pip install ".[{extra}]"' in run.stderr
    assert "Traceback" not in run.stderr


def test_a_short_command_loads_neither_joblib_nor_tqdm(tmp_path):
    (tmp_path / "lines.txt").write_text("a b\nb c\n")
    code = """
from textflock._cli import main
main(["lm", "train", "lines.txt", "--binary", "m.lm"], standalone_mode=False)
"""
    assert not loaded_by(code, tmp_path) & {"joblib", "scipy", "tqdm"}
