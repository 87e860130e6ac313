import re

from textflock._core.tokens import forms


def test_the_texts_that_skip_reshaping_need_none(monkeypatch):
    plain = [char for char in map(chr, range(0x3000)) if not forms._BEYOND_LATIN.search(char)]
    pairs = [first + second for first in plain for second in plain]
    monkeypatch.setattr(forms, "_BEYOND_LATIN", re.compile(""))
    assert forms.reshape([*pairs, "ﬁ"]) == [*pairs, "fi"]
