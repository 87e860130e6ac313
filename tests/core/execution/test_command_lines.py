import random
import subprocess

import pytest

from textflock._core.execution import command_lines
from textflock._core.execution.command_lines import join_command, split_command


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(command_lines, "_on_windows", lambda: True)


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        (r"C:\tools\engine.exe  -m \\host\share", [r"C:\tools\engine.exe", "-m", r"\\host\share"]),
        (r'"C:\Program Files\e.exe" it' + "'s", [r"C:\Program Files\e.exe", "it's"]),
        (r'e --name="a b" "" a\\\"b "c\\"', ["e", "--name=a b", "", r"a\"b", "c\\"]),
        ('e "a ""b"" c"', ["e", 'a "b" c']),
    ],
)
def test_windows_keeps_backslashes(windows, command, arguments):
    assert split_command(command) == arguments


def test_windows_arguments_survive_the_standard_librarys_quoting(windows):
    rng = random.Random(0)
    for _ in range(2000):
        arguments = ["".join(rng.choices('a \t"\\', k=rng.randrange(6))) for _ in range(3)]
        assert join_command(arguments) == subprocess.list2cmdline(arguments)
        assert split_command(join_command(arguments)) == arguments


def test_an_unclosed_quote_is_refused(windows):
    with pytest.raises(ValueError, match="closing"):
        split_command('engine "a')
