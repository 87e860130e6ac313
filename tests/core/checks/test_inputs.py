import numpy as np
import pandas as pd
import pytest

from textflock._core.checks.inputs import as_domains, as_texts

TEXTS = ["a b", "c"]
PAIRS = [("a", "b"), ("c", "d")]


@pytest.mark.parametrize(
    "held",
    [
        TEXTS,
        tuple(TEXTS),
        (text for text in TEXTS),
        np.array(TEXTS),
        list(np.array(TEXTS)),
        np.array(TEXTS, dtype=object)[:, None],
        np.array(TEXTS, dtype=np.dtypes.StringDType()),
        pd.Series(TEXTS, index=[5, 0]),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({"anything": TEXTS}),
        pd.DataFrame({"id": [1, 2], "Text": TEXTS}),
    ],
)
def test_texts(held):
    texts = as_texts(held)
    assert texts == TEXTS
    assert texts is not held
    assert {type(text) for text in texts} == {str}


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ("one text", "not one string"),
        (np.array("one text"), "must be a list"),
        (None, "must be a list"),
        ({"a", "b"}, "not a set"),
        ({"a": "b"}, "not a dict"),
        (["a", None], r"queries\[1\] is missing"),
        (pd.Series(["a", None]), r"queries\[1\] is missing"),
        (pd.Series(["a", None], dtype="string"), r"queries\[1\] is missing"),
        ([b"a"], "decode"),
        ([1], "must be a string"),
        (np.array(PAIRS), "must be a string"),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), "pass the column"),
    ],
)
def test_what_is_not_texts(held, message):
    with pytest.raises(ValueError, match=message):
        as_texts(held, "queries")


@pytest.mark.parametrize(
    "held",
    [
        PAIRS,
        iter(PAIRS),
        [list(pair) for pair in PAIRS],
        [{"source": a, "target": b} for a, b in PAIRS],
        np.array(PAIRS),
        pd.Series(PAIRS),
        pd.DataFrame({"Target": ["b", "d"], "Source": ["a", "c"]}),
    ],
)
def test_segments(held):
    assert list(as_domains({"z": held, 1: TEXTS}).items()) == [("z", PAIRS), ("1", TEXTS)]


def test_a_frame_of_domains():
    frame = pd.DataFrame({"domain": ["z", "a", "z"], "source": [*"axc"], "target": [*"byd"]})
    assert list(as_domains(frame).items()) == [("z", PAIRS), ("a", [("x", "y")])]
    assert as_domains(frame.groupby("domain")["source"].agg(list)) == {"a": ["x"], "z": ["a", "c"]}


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ("memories.tmx", "read_domains"),
        ([PAIRS], "must map names"),
        ({}, "no domains"),
        ({"a": []}, "domain 'a' is empty"),
        ({"a": "one text"}, "domain 'a' .* not one string"),
        ({"a": [("x", "y", "z")]}, "segment 0 of domain 'a'"),
        ({"a": [("x", None)]}, "the target of segment 0 of domain 'a' is missing"),
        ({1: TEXTS, "1": TEXTS}, "two domains"),
        (pd.DataFrame({"text": TEXTS}), "'domain' column"),
        (pd.DataFrame({"domain": ["a", None], "text": TEXTS}), "row 1"),
    ],
)
def test_what_is_not_domains(held, message):
    with pytest.raises(ValueError, match=message):
        as_domains(held)
