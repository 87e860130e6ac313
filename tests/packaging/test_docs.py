"""Runs the examples of the README and the docs, page by page, in a folder that holds examples/."""

import re
import shlex
import shutil
import subprocess
import sys
import textwrap

import pytest

from tests.packaging.project import ROOT

README, MANUAL = ROOT / "README.md", sorted((ROOT / "docs").rglob("*.md"))
PAGES = [README, ROOT / "CHANGELOG.md", *MANUAL]
BLOCK = re.compile(
    r"(?P<exempt>^<!-- not run -->\n+)?"
    r"(?:^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
    r"|(?<=\n\n)(?P<indented>(?: {4}.*\n)+))",
    re.MULTILINE,
)
COMMAND = re.compile(r"^[ $]*(?:.*\| *)?(?:\.venv/bin/)?textflock .*", re.MULTILINE)


def examples_of(page):
    """Python blocks, and the commands that read examples/ or what an earlier such command wrote."""
    folders = ["examples"]
    for block in BLOCK.finditer(page):
        if block["exempt"]:
            continue
        code = textwrap.dedent(block["fenced"] or block["indented"] or "")
        if block["language"] == "python":
            yield "python", code
            continue
        for command in COMMAND.findall(code.replace("\\\n", " ")):
            if any(re.search(rf"(?<!--out) {re.escape(name)}\b", command) for name in folders):
                folders += re.findall(r"--out[ =]([\w./-]+)", command)
                yield "shell", command.lstrip("$ ").replace(".venv/bin/", "")


def script_of(examples):
    """One process a page, so that its blocks share their names."""
    function = f'textflock() {{ {shlex.quote(sys.executable)} -m textflock "$@"; }}; '
    lines = ["import subprocess", "names = {'__name__': '__main__'}"]
    for kind, code in examples:
        lines.append(f"print({code!r}, flush=True)")
        if kind == "python":
            lines.append(f"exec({code!r}, names)")
        else:
            lines.append(f"subprocess.run({function + code!r}, shell=True, check=True)")
    return "\n".join(lines)


def name_of(path):
    return path.relative_to(ROOT).as_posix()


def run_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("MPLBACKEND", "agg")
    script = script_of(examples_of(page.read_text("utf-8")))
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_readmes_examples_run(tmp_path, monkeypatch):
    """A test of its own, so that `--cases` never leaves it out."""
    assert any(examples_of(README.read_text("utf-8")))
    run_examples(README, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if any(examples_of(page.read_text("utf-8")))], ids=name_of
)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    targets = re.findall(r"\]\(([^):#]+)[#)]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_examples_are_found_in_every_kind_of_block():
    page = (
        "Text.\n\n    textflock texts examples/a.tsv --out done\n    textflock texts yours.tsv\n\n"
        "```sh\npip install .\n$ echo a | textflock route \\\ndone/model\n```\n\n"
        "```python\nx = 1\n\n    \n```\n\n<!-- not run -->\n```python\ny = 2\n```\n"
    )
    assert list(examples_of(page)) == [
        ("shell", "textflock texts examples/a.tsv --out done"),
        ("shell", "echo a | textflock route  done/model"),
        ("python", "x = 1\n\n\n"),
    ]


def test_the_architecture_names_files_that_exist():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:_|ext/|tests/)[\w/]*/[\w./]*)`", page)
    assert len(paths) > 50
    assert [x for x in paths if not (ROOT / ("src/textflock" * (x[0] == "_")) / x).exists()] == []
