"""After a full disk or Ctrl-C, each output file is whole: the earlier one, or the new one."""

import hashlib
import itertools
import json
import os
import shutil
import signal

import pytest

from tests.cli.running import runner
from tests.packaging.project import ROOT
from textflock._cli import main

pytestmark = pytest.mark.unsanitized

MEMORIES, TICKETS = (str(ROOT / "examples" / name) for name in ("memories.tsv", "tickets.tsv"))
COMMANDS = {
    "domains": ["domains", MEMORIES, "-k", "3"],
    "texts": ["texts", TICKETS, "-k", "4"],
    "compare": ["compare", TICKETS, "--runs", "1", "--methods", "kmeans"],
    "evaluate": ["evaluate", MEMORIES, "-k", "1-3"],
}
EARLIER = b"earlier output"
DIGEST = hashlib.sha256(EARLIER).hexdigest()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


class Rerun:
    """Runs a command into a folder that holds an earlier version of each of its files."""

    def __init__(self, arguments, out):
        self.arguments, self.out = [*arguments, "--out", str(out)], out
        assert self.run().exit_code == 0
        self.whole = contents(out)

    def prepare(self):
        shutil.rmtree(self.out)
        for name in self.whole:
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (self.out / name).write_bytes(EARLIER)
        run = {"files": list(map(str, self.whole))}
        run["checksums"] = dict.fromkeys({*run["files"]} - {"results.json"}, DIGEST)
        self.record = json.dumps({"format": "textflock ", "run": run}).encode()
        (self.out / "results.json").write_bytes(self.record)

    def run(self):
        return runner().invoke(main, self.arguments, catch_exceptions=False)

    def check(self):
        left = contents(self.out)
        assert left.keys() == self.whole.keys()
        assert EARLIER in left.values()
        for name, content in left.items():
            # Timings differ between runs, so a new file is known by its lines and its ending.
            new = self.whole[name]
            same = name.suffix == ".png" or content.count(b"\n") == new.count(b"\n")
            assert content in (EARLIER, self.record) or (same and content[-1:] == new[-1:]), name


@pytest.fixture(scope="module", params=COMMANDS)
def rerun(request, tmp_path_factory):
    return Rerun(COMMANDS[request.param], tmp_path_factory.mktemp("out"))


def test_a_full_disk(rerun):
    resource = pytest.importorskip("resource")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    sizes = sorted(map(len, rerun.whole.values()))
    for room in (0, sizes[len(sizes) // 2] // 2, sizes[-1] // 2):
        rerun.prepare()
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
        try:
            result = rerun.run()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert result.exit_code == 1
        assert f"Error: {rerun.out}" in result.stderr
        rerun.check()


def test_ctrl_c_while_writing(rerun, monkeypatch):
    def interrupt_at(last):
        calls = itertools.count(1)
        return lambda _: next(calls) == last and signal.raise_signal(signal.SIGINT)

    # The last case also shows that every file is written through a synced draft.
    for last in (1, len(rerun.whole)):
        rerun.prepare()
        monkeypatch.setattr(os, "fsync", interrupt_at(last))
        assert rerun.run().exit_code == 130
        rerun.check()
