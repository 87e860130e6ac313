"""Progress bars."""

import time

from textflock._core.execution import progress as bars
from textflock._core.execution.progress import progress, show_progress


def test_short_work_shows_nothing(capsys):
    with show_progress(), progress("Counting", 2) as advance:
        advance(2)
    assert capsys.readouterr() == ("", "")


def test_a_late_bar_has_the_steps_and_the_time_before_it(capsys, monkeypatch):
    class Earlier:
        @staticmethod
        def time():
            return time.time() - 70

    monkeypatch.setattr(bars, "time", Earlier)
    with show_progress(), progress("Counting", 10) as advance:
        advance(3)
        monkeypatch.setattr(bars, "time", time)
        with progress("Nested", 1) as nested:
            nested(1)
        advance(2)
    shown = capsys.readouterr().err
    assert "Counting:  50%" in shown
    assert "01:1" in shown
    assert "Nested" not in shown
