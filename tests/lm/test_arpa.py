"""Reading and writing ARPA files, and scoring with what was read."""

import bz2
import gzip
import lzma
import os
import re
from contextlib import suppress

import numpy as np
import pytest

from tests.lm.arpa_files import PEERS, TEST, TRAIN, entries, text_of, word_scores
from textflock import NgramModel, tokenize
from textflock._lm.backoff import arpa_sections, arpa_writing, counting, sentences

pytestmark = pytest.mark.filterwarnings(
    "ignore:the text is too small", "ignore:.* an ordinary word"
)

FILES = sorted(PEERS.glob("*.arpa.xz"))
# In SRILM's manner: few weights, no <unk>, and a trigram whose suffix was pruned.
SMALL = """
\\data\\
ngram 1=4
ngram 2=3
ngram 3=1

\\1-grams:
-0.5\t</s>
-99\t<s>\t-0.25
-0.75\ta\t-0.125
-1\tb

\\2-grams:
-0.2\t<s> a\t-0.3
-0.4\ta </s>
-0.6\tb a

\\3-grams:
-0.1\t<s> a b

\\end\\
"""
SENTENCES = ["a b a", "a", "b b", "z", ""]
SCORES = [[-0.2, -0.1, -0.6, -0.4], [-0.2, -0.7], [-1.25, -1, -0.5], [-100.25, -0.5], [-0.75]]


@pytest.fixture
def read(tmp_path):
    def model_of(text, **options):
        (tmp_path / "m.arpa").write_bytes(text if isinstance(text, bytes) else text.encode())
        return NgramModel.from_arpa(tmp_path / "m.arpa", **options)

    return model_of


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("textflock._core.files.streams.CHUNK", 16)
    monkeypatch.setattr(arpa_sections, "_BLOCK", 20)
    monkeypatch.setattr(counting, "_PLACES_PER_TASK", 5)


def assert_scores(found, expected, tolerance=1e-12):
    assert list(map(len, found)) == list(map(len, expected))
    np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected), 0, tolerance)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_peers_files_score_as_the_format_says(path):
    model, listed = NgramModel.from_arpa(path), entries(text_of(path))
    assert sum(model.ngram_counts) == len(listed)
    lines = [*TEST, *TRAIN, " ".join(TRAIN)]  # the last spans several tiles
    assert_scores(model.word_scores(lines), [word_scores(listed, model.order, x) for x in lines])


# kenlm cannot load the file from which IRSTLM pruned many suffixes.
@pytest.mark.parametrize(
    "path", [x for x in FILES if "irstlm-pruned" not in x.name], ids=lambda path: path.name
)
def test_word_scores_equal_kenlms_full_scores(path, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    (tmp_path / "m.arpa").write_text(text_of(path), encoding="utf-8")
    ours, theirs = NgramModel.from_arpa(path), kenlm.Model(str(tmp_path / "m.arpa"))
    for markers in ({}, {"bos": False}, {"eos": False}, {"bos": False, "eos": False}):
        full = [list(theirs.full_scores(line, **markers)) for line in TEST + TRAIN]
        expected = [[score for score, _, _ in line] for line in full]
        assert_scores(ours.word_scores(TEST + TRAIN, **markers), expected, 1e-5)
        score = ours.score(TEST + TRAIN, **markers)
        assert score.unknown_tokens == sum(unknown for line in full for *_, unknown in line)
        np.testing.assert_allclose(score.sentence_log10, list(map(sum, expected)), atol=1e-4)


def test_kenlm_takes_our_tokens_and_our_compressed_file(memories, tmp_path, monkeypatch):
    kenlm = pytest.importorskip("kenlm")
    monkeypatch.setattr(arpa_writing, "_ROOM", 1000)
    lines = [target for pairs in memories.values() for _, target in pairs]
    model = NgramModel.fit(lines[::2], 4, prune=(0, 0, 1))
    model.to_arpa(tmp_path / "m.arpa.gz")
    theirs = kenlm.Model(str(tmp_path / "m.arpa.gz"))
    expected = [[x for x, _, _ in theirs.full_scores(" ".join(tokenize(line)))] for line in lines]
    assert_scores(model.word_scores(lines), expected, 1e-5)


def test_blocks_and_threads_change_no_score(request, threaded, monkeypatch):
    path = PEERS / "lmplz-4.arpa.xz"
    expected = NgramModel.from_arpa(path, n_jobs=1).word_scores(TRAIN, n_jobs=1)
    request.getfixturevalue("small_blocks")
    monkeypatch.setattr(sentences, "BATCH_CHARACTERS", 50)
    monkeypatch.setattr("textflock._lm.backoff.arpa_reading._FEWEST_SHARED", 0)
    with threaded("in_waves", "_read_order"):
        model = NgramModel.from_arpa(path, n_jobs=3)
    with threaded("in_waves"):
        assert_scores(model.word_scores(TRAIN, n_jobs=3), expected, 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", " "),
        lambda text: text.replace("\t", " \t ").replace("\n", " \n  "),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n").strip(),
        lambda text: "\ufeff" + text.lstrip(),
        lambda text: (
            "Starts at \\data\\\nngram 1=nr\n\\1-grams:\n\\end\\" + text + "\\data\\\nmore"
        ),
        lambda text: text.replace("ngram ", "ngram  ").replace("=", " =      "),
        lambda text: text.replace("-grams:", "-gram:"),
        lambda text: text.replace("-1\t", "-.01e+02\t").replace("-0.5\t", "-5E-1\t"),
        lambda text: text.replace("-0.75", "-0.75" + "0" * 40).replace("a b\n", "a b\t0\n"),
        lambda text: text.replace("-99", "-inf").replace("b a\n", "b a\t+0.0\n"),
        lambda text: text.replace("-99", "2.5e-08"),
    ],
)
@pytest.mark.parametrize("blocks", ["large", "small"])
def test_every_spelling_of_the_format_reads_alike(change, blocks, read, request):
    if blocks == "small":
        request.getfixturevalue("small_blocks")
    assert_scores(read(change(SMALL)).word_scores(SENTENCES), SCORES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "data", "line 21: .* not ARPA"),
        ("ngram 2=3", "ngram 3=3", "line 4: expected 'ngram 2=COUNT'"),
        ("ngram 2=3", "ngram 2=-3", "line 4: expected 'ngram 2=COUNT'"),
        ("ngram 2=3", "ngram 2=99999999999", "line 4: .* limit"),
        ("ngram 2=3", "ngram 2=2000000000", "line 18: line 4 declares .* they end here"),
        ("ngram 2=3", "ngram 2=2", "line 16: line 4 declares 2 2-grams, and this is one more"),
        ("ngram 3=1\n", "ngram 3=1\nngram 4=1\n", r"line 22: expected \\4-grams:"),
        ("ngram 1=4\nngram 2=3\nngram 3=1\n", "", "line 4: expected a count"),
        ("\\2-grams:", "\\3-grams:", r"line 13: expected \\2-grams:, but found \\3-grams:"),
        ("\n\\end\\\n", "", r"line 19: the file ends before \\end"),
        ("-0.1\t<s> a b\n\n\\end\\\n", "", "line 18: .* cut short"),
        ("-0.75", "-0,75", "line 10: expected a log10 probability, but found '-0,75'"),
        ("-0.75", "nan", "line 10: expected a log10 probability"),
        ("-0.75", "-1e", "line 10: expected a log10 probability"),
        ("-0.75", "0.75", "line 10: the log10 probability is above 0"),
        ("-0.125", "1e999", "line 10: expected a back-off weight"),
        ("-1\tb", "-1", "line 11: .* has 1 fields"),
        ("\tb a", "\tb c", "line 16: the word 'c' is not among the 1-grams"),
        ("\tb a", "\tb", "line 16: .* has 2 fields"),
        ("\tb a", "\tb a a", "line 16: expected a back-off weight, but found 'a'"),
        ("\tb a", "\tb a 0 0", "line 16: .* has 5 fields"),
        ("<s> a b", "a a b", "line 19: the first 2 words .* not among the 2-grams"),
        ("<s> a b", "<s> a b -1", "line 19: .* no back-off weight at the top order"),
        ("\n\\data", "iARPA\n\\data", "line 1: .* compile-lm"),
        ("\n\\data", "\nmmap lm http", "line 1: this is a KenLM binary"),
    ],
)
@pytest.mark.parametrize("blocks", ["large", "small"])
def test_an_error_names_the_line(old, new, message, blocks, read, request):
    if blocks == "small":
        request.getfixturevalue("small_blocks")
    assert old in SMALL
    with pytest.raises(ValueError, match=f"m.arpa, {message}"):
        read(SMALL.replace(old, new))


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("gram", ["</s>", "<s>", "<unk>", "w1", "<s> w1", r"<s> w1 \S+"])
def test_an_ngram_that_is_listed_twice_scores_as_in_kenlm(gram, first, read, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    text = text_of(PEERS / "lmplz-3.arpa.xz")
    [*_, line] = re.findall(rf"(?m)^\S+\t{gram}(?:\t.*)?\n", text)
    gram = line.split("\t")[1].strip()
    n = len(gram.split())
    again = f"-0.0625\t{gram}" + "\t-0.5" * (n < 3) + "\n"
    text = text.replace(f"\n{line}", f"\n{again}{line}" if first else f"\n{line}{again}")
    ours = read(re.sub(rf"(?<=ngram {n}=)\d+", lambda count: str(int(count[0]) + 1), text))
    theirs = kenlm.Model(str(tmp_path / "m.arpa"))
    lines = [*TEST, *TRAIN, "w1 unseen"]
    expected = [[score for score, _, _ in theirs.full_scores(line)] for line in lines]
    assert_scores(ours.word_scores(lines), expected, 1e-5)
    assert ours.ngram_counts == NgramModel.from_arpa(PEERS / "lmplz-3.arpa.xz").ngram_counts


def test_other_files_are_refused(read, monkeypatch):
    monkeypatch.setattr(arpa_sections, "LONGEST_LINE", 1 << 20)
    header = "\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 40))
    for content, message in {
        b"": "not ARPA",
        SMALL.replace("\n", "\r"): "carriage returns",
        SMALL.encode("utf-16"): "UTF-16",
        gzip.compress(SMALL.encode())[:-5]: "damaged or cut short",
        header: "line 34: the order is above the limit of 32",
        "\n\n" + "x" * (9 << 17) + SMALL: "line 3: the line is longer than the limit",
    }.items():
        with pytest.raises(ValueError, match=message):
            read(content)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_with_random_changes_is_refused_or_usable(read, tmp_path):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(600):
        text = bytearray(SMALL.encode())
        for at in rng.integers(len(text) - 3, size=rng.integers(1, 3)):
            text[at : at + rng.integers(3)] = bytes([rng.choice(list(b"\0\t\n \\-.09ab<e\xff"))])
        try:
            model = read(bytes(text))
        except ValueError as error:
            refused += bool(re.search(r"line \d+: ", str(error)))
            continue
        assert np.isfinite(model.score(SENTENCES).sentence_log10).all()
        with suppress(ValueError):
            model.to_arpa(os.devnull)
    assert 400 < refused < 600


def test_what_a_file_lacks_or_spells_otherwise(read):
    with_unknown = SMALL.replace("1=4", "1=5").replace("-1\tb", "-1\tb\n-2\t<UNK>\t-0.5")
    assert_scores(read(with_unknown).word_scores(["z"]), [[-2.25, -1]])
    with pytest.warns(UserWarning, match="no <s> and no </s>"):
        model = read("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-2 <unk>\n\\end\\")
    assert_scores(model.word_scores(["a z"]), [[-1, -2, -2]])
    with pytest.warns(UserWarning, match="not UTF-8"):
        read(SMALL.replace("b", "è").encode("latin-1"))
    assert read(SMALL.replace("-1\t", "-inf\t")).perplexity(["b"]) == np.inf


@pytest.mark.parametrize(
    ("suffix", "module"), [(".gz", gzip), (".GZ", gzip), (".xz", lzma), (".bz2", bz2)]
)
def test_the_name_asks_for_compression(suffix, module, tmp_path, monkeypatch):
    model = NgramModel.fit(TRAIN[:40], tokenizer="lmplz")
    model.to_arpa(tmp_path / "plain")
    monkeypatch.setattr(arpa_writing, "_ROOM", 2000)
    model.to_arpa(tmp_path / f"m{suffix}")
    assert module.open(tmp_path / f"m{suffix}").read() == (tmp_path / "plain").read_bytes()
    again = NgramModel.from_arpa(tmp_path / f"m{suffix}")
    assert_scores(again.word_scores(TEST), model.word_scores(TEST), 1e-7)
    assert (again.order, again.vocabulary_size) == (3, model.vocabulary_size)


@pytest.mark.parametrize("order", [1, 2, 7, 32])
@pytest.mark.parametrize("tokenizer", [None, "whitespace"])
def test_odd_words_survive_the_round_trip(order, tokenizer, tmp_path):
    words = ["<s>", "\\<s>", "<UNK>", "\\end\\", "-1", "\ud83d", *("é" * n for n in (7, 8, 999))]
    lines = [" ".join(words), " ".join(words[::-2]), "x" * 15, "x" * 16 + " \0" * (not tokenizer)]
    model = NgramModel.fit(lines, order, tokenizer=tokenizer)
    model.to_arpa(tmp_path / "m")
    again = NgramModel.from_arpa(tmp_path / "m", tokenizer=tokenizer)
    assert_scores(again.word_scores(lines), model.word_scores(lines), 1e-7)
    again.to_arpa(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_nul_and_its_spelling_stay_two_words(tmp_path):
    NgramModel.fit(["\0 \\0"], tokenizer="whitespace").to_arpa(tmp_path / "m")
    assert {("\\0",), ("\\00",)} < entries(text_of(tmp_path / "m")).keys()


def test_numbers_are_read_and_written_as_python_does(read, tmp_path):
    rng = np.random.default_rng(0)
    values = rng.uniform(-10, 10, 5000) * 10.0 ** rng.integers(-12, 12, 5000)
    values = [*values.tolist(), 0, 1, -10, 1e8, 1e9, -1e-4, 9.9999999996, 9.9999999996e-5, 1e-98]
    rows = "".join(f"-1 w{n:04} {value:.12g}\n" for n, value in enumerate(values))
    header = f"\\data\\\nngram 1={len(values) + 2}\nngram 2=0\n\\1-grams:\n-1 <s>\n-1 </s>\n"
    read(f"{header}{rows}\\2-grams:\n\\end\\").to_arpa(tmp_path / "out")
    written = re.findall(r"\tw\d+\t(.*)", text_of(tmp_path / "out"))
    for text, value in zip(written, values, strict=True):
        if f"{value:.11e}"[:-4][-3:] != "500":  # a tie may round either way
            assert text == f"{float(f'{value:.12g}'):.9g}"
