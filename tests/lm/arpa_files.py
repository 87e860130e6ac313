"""A plain reader and scorer of ARPA files, and the files that the peers wrote."""

import lzma
from pathlib import Path

import pytest

PEERS = Path(__file__).parent / "peers"
TRAIN, TEST = (
    (PEERS / name).read_text(encoding="utf-8").split("\n")[:-1]
    for name in ("train.txt", "test.txt")
)


def text_of(path):
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read()


def entries(text):
    """{n-gram: (log10 probability, back-off weight)}"""
    rows = [line.split("\t") for line in text.split("\n") if "\t" in line]
    found = {tuple(gram.split(" ")): (float(p), float(*rest)) for p, gram, *rest in rows}
    assert len(found) == len(rows)
    return found


def assert_same_model(ours, theirs, tolerance=1e-5):
    ours, theirs = entries(ours), entries(theirs)
    assert ours.keys() == theirs.keys()
    assert ours.pop(("<s>",))[1] == pytest.approx(theirs["<s>",][1], abs=tolerance)
    for gram, values in ours.items():
        assert values == pytest.approx(theirs[gram], abs=tolerance), gram


def word_scores(model, order, sentence):
    def score(gram):
        if gram in model:
            return model[gram][0]
        return model.get(gram[:-1], (0, 0))[1] + score(gram[1:]) if gram[1:] else -100

    known = [word if (word,) in model else "<unk>" for word in sentence.split(" ") if word]
    words = ("<s>", *known, "</s>")
    return [score(words[max(0, end - order) : end]) for end in range(2, len(words) + 1)]
