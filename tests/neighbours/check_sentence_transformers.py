"""Our vectors beside those of sentence-transformers. .ci/neighbours installs it and runs this."""

import json

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, StaticEmbedding

from textflock import (
    HDBSCAN,
    KNeighborsTransformer,
    TextVectorizer,
    cluster_texts,
    nearest_neighbors,
)
from textflock._texts.features.embeddings import model as our_model
from textflock._texts.features.embeddings.native import NativeEncoder

MINI = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "A dog barks.",
    "  Interest RATES rose again, by 0.5%  ",
    "Die Lieferung kam zu spät. 配送が遅い 😀",
    " ".join(f"Sentence {n} says a little more than the last." for n in range(90)),
]


def assert_same_vectors(source, native=True):
    library = SentenceTransformer(source, device="cpu").float()
    theirs = library.encode(TEXTS, normalize_embeddings=True)
    assert isinstance(our_model.load_encoder(source)._encode, NativeEncoder) == native
    ours = TextVectorizer("embeddings", embeddings=source).fit_transform(TEXTS)
    assert np.einsum("ij,ij->i", ours, theirs).min() > 0.9999


@pytest.mark.parametrize(
    "name",
    [
        MINI,  # 256 tokens
        "intfloat/e5-small-v2",  # 512
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",  # 128, by SentencePiece
    ],
)
def test_published_models(name):
    assert_same_vectors(name)


@pytest.mark.parametrize(("pooling", "limit"), [("cls", 16), ("max", 64)])
def test_other_poolings_and_limits_as_it_saves_them(pooling, limit, tmp_path):
    model = SentenceTransformer(MINI, device="cpu")
    model.max_seq_length = limit
    model.save(str(tmp_path))
    settings = tmp_path / "1_Pooling" / "config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"pooling_mode": pooling}))
    assert_same_vectors(str(tmp_path))


WHOLE, OWN = "config_sentence_transformers.json", "sentence_bert_config.json"


@pytest.mark.parametrize(
    ("file", "change", "native"),
    [
        ("tokenizer_config.json", {"do_lower_case": False}, True),
        ("tokenizer_config.json", {"strip_accents": False, "tokenize_chinese_chars": False}, True),
        (WHOLE, {"truncate_dim": 64}, True),
        (OWN, {"tokenizer_args": {"model_max_length": 16}}, True),
        (OWN, {"processing_kwargs": {"text": {"max_length": 300}}, "query_length": 4}, True),
        (
            OWN,
            {"processing_kwargs": {"text": {"max_length": 9}, "common": {"max_length": 5}}},
            True,
        ),
        (OWN, {"processing_kwargs": {"text": {"add_special_tokens": False}}}, False),
        (OWN, {"config_kwargs": {"num_hidden_layers": 2}}, False),
        ("config.json", {"is_decoder": True}, False),
        ("1_Pooling/config.json", {"pooling_mode": "lasttoken"}, False),
    ],
)
def test_rarer_settings(file, change, native, tmp_path):
    SentenceTransformer(MINI, device="cpu").save(str(tmp_path))
    (tmp_path / file).write_text(json.dumps(json.loads((tmp_path / file).read_text()) | change))
    assert_same_vectors(str(tmp_path), native)


@pytest.mark.parametrize(
    "altered",
    [
        lambda model: model.append(Dense(384, 32)),
        lambda model: model.to(torch.bfloat16),
        lambda model: SentenceTransformer(modules=[StaticEmbedding(model.tokenizer, None, 16)]),
    ],
    ids=["dense", "bf16", "static"],
)
def test_it_runs_the_models_that_we_cannot(altered, tmp_path):
    altered(SentenceTransformer(MINI, device="cpu")).save(str(tmp_path))
    assert_same_vectors(str(tmp_path), native=False)


def test_bertopic_imports_beside_us_and_its_encoder_serves_us():
    import bertopic  # noqa: F401

    encoder = SentenceTransformer(MINI, device="cpu")
    texts = ["my puppy barks", "the kitten purrs", "shares fell sharply", "banks cut rates"]
    labels = cluster_texts(texts, 2, embeddings=encoder, random_state=0).labels
    assert labels[0] == labels[1] != labels[2] == labels[3]


def test_our_hdbscan_and_neighbours_serve_bertopic_and_umap():
    from bertopic import BERTopic
    from bertopic.dimensionality import BaseDimensionalityReduction
    from umap import UMAP

    rng, truth = np.random.default_rng(0), np.arange(120) % 3
    X = 3 * rng.normal(size=(3, 20))[truth] + rng.normal(size=(120, 20))  # synthetic
    texts = [f"{('parcel', 'password', 'refund')[topic]} note" for topic in truth]
    model = BERTopic(umap_model=BaseDimensionalityReduction(), hdbscan_model=HDBSCAN(10))
    topics = model.fit_transform(texts[:90], X[:90])[0]
    assert [model.get_topic(topic)[0][0] for topic in topics[:3]] == [
        "parcel",
        "password",
        "refund",
    ]
    assert list(model.transform(texts[90:], X[90:])[0]) == topics[:30]
    distances, indices = KNeighborsTransformer().fit(X).kneighbors(X, 15)
    flat = UMAP(precomputed_knn=(indices, distances), n_epochs=20, random_state=0).fit_transform(X)
    assert (truth[nearest_neighbors(flat, 1)[1][:, 0]] == truth).all()
