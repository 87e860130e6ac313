import errno
import gzip
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from tests.cli.running import run
from tests.lm.arpa_files import PEERS, TEST, TRAIN, assert_same_model, text_of
from textflock import NgramModel

TEXT, HELD_OUT, MODEL = PEERS / "train.txt", PEERS / "test.txt", PEERS / "lmplz-3.arpa.xz"
COMMAND = [sys.executable, "-m", "textflock", "lm"]


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ("-o 5 -S 80% -T /nowhere --discount_fallback", "5"),
        ("-o2 --vocab_estimate 99 --discount_fallback 0.5 1.0 1.5 --interpolate_unigrams 1", "2"),
        (
            "--order=4 --prune 1 1 2 3 --memory=1G --renumber",
            "4-pruned-words",
        ),
        ("--prune=0,1 -o 4 --vocab_pad 5 --interpolate_unigrams True", "4-pruned"),
        ("--prune 2 --vocab_pad 1000 -", "3-padded"),
    ],
)
def test_lmplzs_command_lines_give_its_models(flags, name):
    result = run("lm", "train", *flags.split(), stdin=TEXT.read_bytes())
    assert_same_model(result.stdout, text_of(PEERS / f"lmplz-{name}.arpa.xz"))


def test_files_in_and_out(tmp_path):
    words = tmp_path / "words"
    words.write_text(" ".join(f"w{n}" for n in range(0, 61, 2)))
    (tmp_path / "a.gz").write_bytes(gzip.compress("\n".join(TRAIN[:99]).encode("utf-16")))
    (tmp_path / "b").write_bytes("\r\n".join(TRAIN[99:]).encode("utf-16"))
    words.write_bytes(words.read_text().encode("utf-16"))
    inputs = "--prune", 0, 0, 1, tmp_path / "a.gz", "--text", tmp_path / "b", "--encoding=utf-16"
    outputs = "--arpa", tmp_path / "m.xz", "--binary", tmp_path / "m.lm"
    assert run("lm", "train", *inputs, *outputs, "--limit_vocab_file", words).stdout == ""
    assert_same_model(text_of(tmp_path / "m.xz"), text_of(PEERS / "lmplz-3-limited.arpa.xz"))
    assert run("lm", "convert", tmp_path / "m.lm").stdout == text_of(tmp_path / "m.xz")


def test_markers_in_the_text_are_words_with_a_warning_or_are_skipped():
    marked = "".join(f"<s> {line} <unk> </s>\n" for line in TRAIN)
    assert "use --skip_symbols" in run("lm", "train", stdin=marked).stderr
    assert_same_model(run("lm", "train", "--skip_symbols", stdin=marked).stdout, text_of(MODEL))
    assert "use --skip_symbols" in run("lm", "score", MODEL, stdin="<s> w1 </s>").stderr
    skipped = run("lm", "score", MODEL, "--skip_symbols", stdin="<s> w1 </s>")
    assert skipped.output == run("lm", "score", MODEL, stdin="w1").output
    assert "\ta<s>\t" in run("lm", "train", "--skip_symbols", stdin="a<s> b").stdout


def test_the_table_has_a_row_for_each_line(tmp_path):
    run("lm", "convert", MODEL, "--binary", tmp_path / "m")
    expected = NgramModel.from_arpa(MODEL).score(TEST)
    for model in (MODEL, tmp_path / "m"):
        result = run("lm", "score", model, stdin=gzip.compress(HELD_OUT.read_bytes().rstrip()))
        log10, tokens, unknown = np.loadtxt(result.stdout.splitlines(), delimiter="\t").T
        np.testing.assert_allclose(log10, expected.sentence_log10, atol=1e-6)
        assert (tokens.sum(), unknown.sum()) == (expected.tokens, expected.unknown_tokens)
        assert f"including OOVs:\t{expected.perplexity}\n" in result.stderr
    assert run("lm", "score", MODEL, stdin="").stdout == ""


@pytest.mark.parametrize(("flags", "name"), [([], "query.txt"), (["-n"], "query-n.txt")])
def test_querys_output_is_matched(flags, name):
    parts = "-v", "word", "-v", "sentence", "-v", "summary"
    ours, theirs = run("lm", "score", MODEL, HELD_OUT, *parts, *flags).stdout, text_of(PEERS / name)
    decimal = re.compile(r"-?\d+\.\d+")
    assert decimal.split(ours) == decimal.split(theirs)
    np.testing.assert_allclose(
        *(list(map(float, decimal.findall(x))) for x in (ours, theirs)), 1e-6
    )
    assert run("lm", "score", MODEL, HELD_OUT, "-v", "summary", *flags).stdout.count("\n") == 4


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        ("-v 0", "summary"),
        ("-v1 -l lazy", "sentence summary"),
        ("-v 2", "word sentence summary"),
        ("-v word -v 0 -v sentence", "sentence summary"),
    ],
)
def test_querys_numbers_stand_for_its_parts(flags, parts):
    named = [f"--show={part}" for part in parts.split()]
    expected = run("lm", "score", MODEL, HELD_OUT, *named).stdout
    assert run("lm", "score", *flags.split(), MODEL, HELD_OUT).stdout == expected


def test_a_kenlm_binary_scores_but_does_not_convert():
    pytest.importorskip("kenlm")
    ours, theirs = (
        np.loadtxt(run("lm", "score", model, HELD_OUT).stdout.splitlines())
        for model in (PEERS / "lmplz-2-pruned.arpa.xz", PEERS / "lmplz-2-pruned.trie")
    )
    np.testing.assert_allclose(theirs, ours, atol=1e-4)
    assert "only score" in run("lm", "convert", PEERS / "lmplz-2-pruned.trie", code=1).stderr


@pytest.mark.filterwarnings("ignore:the text is too small")
def test_a_tokenizer_function_is_not_forgotten_in_converting(tmp_path):
    model = NgramModel.fit(["a,b"], tokenizer=lambda text: text.split(","))
    model.save(tmp_path / "first")
    run("lm", "convert", tmp_path / "first", "--arpa", tmp_path / "arpa")
    run("lm", "convert", tmp_path / "arpa", "--binary", tmp_path / "second")
    for name, code in (("arpa", 0), ("second", 1)):
        result = run("lm", "score", tmp_path / name, stdin="a b", code=code)
        assert "made with a tokenizer of your own" in result.stderr
        result = run("lm", "score", tmp_path / name, "--tokenizer=whitespace", stdin="a b")
        assert "of your own" not in result.stderr
        assert result.stdout == f"{model.score(['a,b']).sentence_log10[0]:.6f}\t3\t0\n"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize(
    "line",
    [
        "train --arpa text <text",
        "train text >>link",
        "score model <text >>text",
        "score model text >>model",
        "convert model >>model",
    ],
)
def test_the_shell_cannot_lead_results_into_an_input(line, tmp_path):
    files = {"text": "w1 w2\n", "model": text_of(MODEL)}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "link").hardlink_to(tmp_path / "text")
    script = f"ulimit -f 999; {shlex.join(COMMAND)} {line}"  # scoring its own output never ends
    done = subprocess.run(script, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "would replace the input" in done.stderr) == (1, True)
    assert {name: (tmp_path / name).read_text() for name in files} == files


@pytest.mark.parametrize("option", ["--arpa", "--binary"])
def test_piped_text_replaces_only_a_model(option, tmp_path):
    (text := tmp_path / "text").write_text("w1 w2\n")

    def train(name):
        line = [*COMMAND, "train", option, tmp_path / name]
        return subprocess.run(line, input=text.read_text(), capture_output=True, text=True)

    assert "may be the text that is piped in" in train("text").stderr
    assert text.read_text() == "w1 w2\n"
    run("lm", "train", text, option, tmp_path / "model.gz")
    assert train("model.gz").returncode == 0


def test_both_files_are_written_or_neither(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    for name in "AB":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr("textflock._lm.backoff.arpa_writing.write_through", full)
    run("lm", "train", TEXT, "--arpa", tmp_path / "A", "--binary", tmp_path / "B", code=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old", b"old"]


def test_a_model_knows_its_tokenizer(tmp_path):
    def unknown(model, *flags):
        return int(run("lm", "score", tmp_path / model, *flags, stdin="CIAO!").stdout.split()[2])

    outputs = "--binary", tmp_path / "m.lm", "--arpa", tmp_path / "m.arpa"
    run("lm", "train", "--tokenizer", "default", *outputs, stdin="Ciao!")
    run("lm", "convert", tmp_path / "m.arpa", "--binary", tmp_path / "again.lm")
    (tmp_path / "again.arpa").write_text(run("lm", "convert", tmp_path / "m.lm").stdout)
    for model in ("m.lm", "m.arpa", "again.lm", "again.arpa"):
        assert (unknown(model), unknown(model, "--tokenizer=whitespace")) == (0, 1)


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        ("train", "", "no text to train on"),
        ("train", b"a\nb\n\xe8\n", "standard input, line 3: this is not utf-8"),
        ("train", "a b\n".encode("utf-16"), "line 1: this is not utf-8"),
        ("train --encoding hex", "a", "no text encoding"),
        ("train --strict", "a", "too small"),
        ("train -o 0", "a", "order must be"),
        ("train --prune 1 0", "a", "must not fall"),
        ("train --prune", "a", "needs counts"),
        ("train --discount_fallback 0.4 1 1.5", "a", "can only be 0.5 1 1.5"),
        ("train --interpolate_unigrams 0", "a", "can only be 1 here. Leave it out, or train with"),
        ("train --interpolate_unigrams=off", "a", "can only be 1"),
        ("train --collapse_values", "a", "only lmplz has --collapse_values. Leave it out"),
        ("train --intermediate=x", "a", "only lmplz has --intermediate"),
        ("train --arpa absent/m", b"\xff", "absent/m: No such file"),
        ("train --arpa .", b"\xff", "Is a directory"),
        ("train --arpa m --binary m", "a", "the same file"),
        ("train --binary -", "a", "needs a file"),
        ("train text --arpa text", "", "would replace the input text: choose another name"),
        ("convert text --binary text", "", "would replace the input"),
        ("score text", "a", "not ARPA"),
    ],
)
def test_an_error_names_its_cause_and_leaves_nothing(
    arguments, stdin, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("a b\n")
    usage = any(word in message for word in ("needs counts", "can only", "only lmplz"))
    result = run("lm", *arguments.split(), stdin=stdin, code=1 + usage)
    assert message in result.stderr
    assert result.stdout == ""
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"text": "a b\n"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_real_pipes():
    lm, text = shlex.join(COMMAND), shlex.quote(str(TEXT))
    script = f"{lm} score <(gzip <{text} | {lm} train) <(yes w1 | head -99999) | head -1"
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == run("lm", "score", MODEL, stdin="w1").stdout
    assert "Error" not in done.stderr
    assert "Traceback" not in done.stderr


def test_unbuffered_answers_come_before_the_next_line():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, "score", "-b", MODEL], **pipes) as process:
        for line, counts in (("w1 zzz", ["3", "1"]), ("", ["1", "0"])):
            print(line, file=process.stdin, flush=True)
            assert process.stdout.readline().split()[1:] == counts
