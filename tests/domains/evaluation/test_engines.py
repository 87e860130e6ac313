"""BLEU and chrF, the engine protocol, and outside commands."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from textflock import CommandEngine, ContextAnalyser, EngineError, evaluate

pytestmark = pytest.mark.usefixtures("mt")


class Forgetful:
    """Knows the references, and forgets a word for each other domain in the document's cluster."""

    def __init__(self, test):
        self.answers = dict(pair for pairs in test.values() for pair in pairs)
        self.calls, self.trained = [], 0

    def train(self, domains):
        self.trained += 1

    def translate(self, clusters, documents):
        self.calls.append((clusters, documents))
        return [
            [" ".join(self.answers[s].split()[len(clusters[d.cluster]) // 2 :]) for s in d.sources]
            for d in documents
        ]


@pytest.mark.parametrize(
    ("target", "tokenizer"),
    [("无法打开文件%s号", "zh"), ("ファイル%sを開けません", "char"), ("เปิดไฟล์%sไม่ได้", "char")],
)
def test_bleu_splits_words_as_the_script_needs(target, tokenizer):
    train, test = (
        {x: [(f"{x} {i}", target % i) for i in ids] for x in "ab"} for ids in ("12", "3")
    )
    result = evaluate([0, 1], train, test, engine=Forgetful(test))
    assert result.bleu == pytest.approx([100])
    assert f"|tok:{tokenizer}|" in result.translations.bleu.signature
    blind = evaluate([0, 0], train, test, engine=Forgetful(test), bleu_tokenizer="none")
    assert (blind.baseline["bleu"], blind.smallest_k("bleu")) == (0, 2)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_program_that_is_killed_leaves_no_copy_of_its_text(name, tmp_path):
    engine = f"import os, time; os.kill(os.getppid(), {signal.Signals[name]:d}); time.sleep(3)"
    code = f"""import os, sys, textflock
engine = textflock.CommandEngine([sys.executable, "-c", {engine!r}])
engine.train({{"a": [("private", "privato")]}})
print(len(os.listdir({str(tmp_path)!r})), flush=True)
engine.translate([["a"]], [])"""
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True)
    assert (ended.returncode, ended.stdout) == (-signal.Signals[name], b"1\n")
    deadline = time.monotonic() + 60
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert not any(tmp_path.iterdir())


def python(code, *arguments, **options):
    return CommandEngine([sys.executable, "-S", "-c", code, *arguments], **options)


@pytest.mark.parametrize("tokenizer", ["13a", "char"])
def test_scores_and_signatures_are_sacrebleus(split, tree, tokenizer):
    from sacrebleu import BLEU, CHRF

    result = evaluate(tree, *split, engine=Forgetful(split[1]), bleu_tokenizer=tokenizer)
    made = result.translations
    for metric, scores in ((BLEU(tokenize=tokenizer), made.bleu), (CHRF(), made.chrf)):
        expected = [metric.corpus_score(lines, [made.references]).score for lines in made.by_cut]
        assert scores.score.tolist() == pytest.approx(expected)
        assert scores.difference == pytest.approx(scores.score - 100)
        assert scores.signature == str(metric.get_signature())
    assert result.baseline["bleu"] == pytest.approx(100)
    assert result.smallest_k("bleu") == 9
    assert result.smallest_k("chrf", 100) == 1


def test_the_bootstrap_resamples_both_systems_together(split, tree):
    from sacrebleu import BLEU

    result = evaluate(tree, *split, n_clusters=[1, 8, 9], engine=Forgetful(split[1]), sample=12)
    made, rng, metric = result.translations, np.random.default_rng(0), BLEU()
    references, system, baseline = map(np.array, (made.references, *made.by_cut[1:]))
    differences = [
        np.subtract(
            *(
                metric.corpus_score(lines[draw].tolist(), [references[draw].tolist()]).score
                for lines in (system, baseline)
            )
        )
        for draw in (rng.integers(12, size=12) for _ in range(1000))
    ]
    bounds = made.bleu.low[1], made.bleu.high[1]
    assert bounds == pytest.approx(np.percentile(differences, [2.5, 97.5]))
    assert made.bleu.p_value[0] < 0.01 < made.bleu.p_value[1] < made.bleu.p_value[2] == 1


def test_engines_get_the_weights_and_only_what_changed(split, tree):
    train, test = split
    engine = Forgetful(test)
    result = evaluate(tree, train, test, engine=engine, top=2)
    assert engine.trained == 1
    clusters, documents = engine.calls[0]
    assert clusters == [[name] for name in train]
    analyser = ContextAnalyser(train, top=2)
    for document in documents:
        weights = {clusters[place][0]: weight for place, weight in document.weights.items()}
        assert weights == pytest.approx(analyser.distribution(document.sources))
    assert 2 <= len(engine.calls[1][1]) < 9
    for k in range(1, 10):
        alone = evaluate(tree, train, test, n_clusters=k, engine=Forgetful(test), top=2)
        assert alone.translations.by_cut == [result.translations.by_cut[k - 1]]


def test_the_sample_is_seeded(split, tree):
    def sources(seed, sample):
        options = {"engine": Forgetful(split[1]), "sample": sample, "random_state": seed}
        return evaluate(tree, *split, n_clusters=9, **options).translations.sources

    assert len(sources(0, 5)) == 5
    assert sources(0, 5) == sources(0, 5) != sources(1, 5)
    assert len(sources(0, None)) == 27


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (None, "must give a list of documents"),
        ([], "asked for 9 documents, but gave 0"),
        (["abc"] * 9, "must give a list of translations"),
        ([["a"]] * 9, "asked for 3 translations of a document, but gave 1"),
        ([["a", "b", None]] * 9, "must give strings"),
    ],
)
def test_malformed_answers_are_refused(split, tree, answer, message):
    engine = Forgetful(split[1])
    engine.translate = lambda *_: answer
    with pytest.raises(EngineError, match=message):
        evaluate(tree, *split, engine=engine)


def test_plain_text_cannot_be_translated():
    with pytest.raises(ValueError, match="domain 'a' has plain text"):
        evaluate([0], {"a": ["x"]}, {"a": ["y"]}, engine=Forgetful({}))


def test_a_command_gets_lines_and_a_job_and_no_shell(split, tree, tmp_path):
    train, test = split
    test = {**test, "shop/returns": [("two\nlines\u2028è", "x"), ("", "y")]}
    engine = python(
        "import os, shutil, sys; shutil.copy(os.environ['TEXTFLOCK_JOB'], sys.argv[1]);"
        "shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)",
        kept := tmp_path / "$HOME; job.json",
    )
    made = evaluate(tree, train, test, n_clusters=3, engine=engine).translations
    assert made.by_cut[0] == [" ".join(source.split()) for source in made.sources]
    job = json.loads(kept.read_text())
    assert (job["version"], len(job["clusters"])) == (1, 3)
    assert sum(document["lines"] for document in job["documents"]) == len(made.sources)
    assert sum(weight for _, weight in job["documents"][0]["weights"]) == pytest.approx(1)
    with open(job["train"]["health/cream"]["target"], encoding="utf-8") as file:
        assert file.read().splitlines() == [target for _, target in train["health/cream"]]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sys; sys.exit('no model')", "failed with status 1; it last said: no model"),
        ("print('one')", "was given 27 lines, but wrote 1"),
        ("pass", "was given 27 lines, but wrote 0"),
        ("import os; os.write(1, b'a\\n\\xff\\n')", "line 2 from .* is not UTF-8"),
    ],
)
def test_a_failing_command_is_explained(split, tree, code, message):
    with pytest.raises(EngineError, match=message):
        evaluate(tree, *split, engine=python(code))


def test_a_slow_command_is_ended(split, tree):
    with pytest.raises(EngineError, match=r"did not finish in 0\.2 s"):
        evaluate(tree, *split, engine=python("import time; time.sleep(600)", timeout=0.2))
    commands = [" ".join(child.cmdline()) for child in psutil.Process().children()]
    assert not any("sleep(600)" in command for command in commands)


@pytest.mark.parametrize(
    ("command", "message"),
    [("", "is empty"), ("'open", "cannot read"), ("./no-such-engine x", "not a program")],
)
def test_a_bad_command_is_refused_before_any_work(command, message):
    with pytest.raises(ValueError, match=message):
        CommandEngine(command)
