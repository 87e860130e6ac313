"""Our vectors beside those of sentence-transformers. .ci/neighbours installs it and runs this."""

import json

import numpy as np
import pytest
from sentence_transformers import SentenceTransformer

from textflock import TextVectorizer, cluster_texts

TEXTS = [
    "A dog barks.",
    "  Interest RATES rose again, by 0.5%  ",
    "Die Lieferung kam zu spät. 配送が遅い 😀",
    " ".join(f"Sentence {n} says a little more than the last." for n in range(90)),
]


def assert_same_vectors(source):
    theirs = SentenceTransformer(source, device="cpu").encode(TEXTS, normalize_embeddings=True)
    ours = TextVectorizer("embeddings", embeddings=source).fit_transform(TEXTS)
    assert np.einsum("ij,ij->i", ours, theirs).min() > 0.9999


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",  # 256 tokens
        "intfloat/e5-small-v2",  # 512
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",  # 128, by SentencePiece
    ],
)
def test_published_models(name):
    assert_same_vectors(name)


@pytest.mark.parametrize(("pooling", "limit"), [("cls", 16), ("max", 64)])
def test_other_poolings_and_limits_as_it_saves_them(pooling, limit, tmp_path):
    model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    model.max_seq_length = limit
    model.save(str(tmp_path))
    settings = tmp_path / "1_Pooling" / "config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"pooling_mode": pooling}))
    assert_same_vectors(str(tmp_path))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("tokenizer_config.json", {"do_lower_case": False}),
        ("config_sentence_transformers.json", {"truncate_dim": 64}),
        ("sentence_bert_config.json", {"tokenizer_args": {"model_max_length": 16}}),
    ],
)
def test_rarer_settings(file, change, tmp_path):
    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu").save(str(tmp_path))
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | change))
    assert_same_vectors(str(tmp_path))


def test_bertopic_imports_beside_us_and_its_encoder_serves_us():
    import bertopic  # noqa: F401

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    texts = ["my puppy barks", "the kitten purrs", "shares fell sharply", "banks cut rates"]
    labels = cluster_texts(texts, 2, embeddings=encoder, random_state=0).labels
    assert labels[0] == labels[1] != labels[2] == labels[3]
