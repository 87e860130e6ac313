"""What BLEU adds to a recommendation."""

import pytest

from tests.cli.running import MEMORIES, read_table, run, strict
from textflock import BleuGain, recommend_grouping
from textflock._render.domain_findings import explain_recommendation


class Oracle:
    """It knows every translation, but only from `needed` clusters on."""

    def __init__(self, memories, needed):
        self.known, self.needed = dict(x for own in memories.values() for x in own), needed

    def train(self, domains):
        pass

    def translate(self, clusters, documents):
        known = self.known if len(clusters) >= self.needed else {}
        return [[known.get(x, x) for x in document.sources] for document in documents]


@pytest.mark.parametrize(
    ("needed", "verdict", "openings"),
    [
        (1, "enough", ["By BLEU, one model is enough", "By perplexity alone: k = 3"]),
        (2, "gain", ["Recommended: k = 3", "BLEU agrees that clusters pay"]),
    ],
)
def test_the_headline_promises_no_more_than_bleu(memories, needed, verdict, openings):
    pytest.importorskip("sacrebleu")
    found = recommend_grouping(memories, engine=Oracle(memories, needed))
    assert (found.bleu_gain.verdict(), found.bleu_gain.clustered) == (verdict, pytest.approx(100))
    assert all(map(str.startswith, explain_recommendation(found, 0.2), openings))
    table = found.tables()["translations"]
    assert table["clustered"] == table["reference"]
    assert table["one_model"] == table["reference" if needed == 1 else "source"]


def test_a_gain_within_the_noise_is_unclear():
    gain = BleuGain(30, 31, -0.5, 2.5, {})
    assert (gain.verdict(), gain.verdict(1)) == ("unclear", "enough")


def test_the_saved_translations_give_the_scores(mt, no_figures, tmp_path):
    from sacrebleu import corpus_bleu

    result = run("evaluate", MEMORIES, "--bleu", "--test-every", 3, "--out", tmp_path, "--json")
    scores, rows = (
        strict(result.stdout)["decision"]["bleu"],
        read_table(tmp_path / "translations.csv"),
    )
    for name in ("one_model", "clustered"):
        found = corpus_bleu([x[name] for x in rows], [[x["reference"] for x in rows]])
        assert found.score == pytest.approx(scores[name])
