"""Functions and objects of the user's own, given as `embeddings`."""

import threading

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from textflock import SilhouetteSwarm, TextVectorizer, cluster_texts, metrics

# No two share a word, so only their embeddings link them.
TEXTS = [f"{'xyz'[i % 3]}{i}" for i in range(30)]
CLASSES = np.arange(30) % 3


def by_initial(texts):
    return [[20 * (text[0] == c) + int(text[1:]) % 7 for c in "xyz"] for text in texts]


class Model:
    """Like a SentenceTransformer, it can be called, but not with texts. It cannot be copied."""

    def __init__(self):
        self.lock = threading.Lock()

    def __call__(self, features):
        raise AssertionError("encode is the way in")

    def encode(self, texts):
        return np.array(by_initial(texts))


@pytest.mark.parametrize("encoder", [by_initial, Model()])
def test_an_encoder_serves_new_texts_too(encoder):
    found = cluster_texts(TEXTS, 3, embeddings=encoder, random_state=0)
    from_array = cluster_texts(TEXTS, 3, embeddings=by_initial(TEXTS), random_state=0)
    assert found.labels.tolist() == from_array.labels.tolist()
    assert metrics.accuracy(CLASSES, found.labels) == 1
    assert found.predict(["y99"]) == from_array.predict(["y99"], embeddings=encoder)
    assert found.predict(["y99"]) == found.labels[1]
    assert found.predict([]).tolist() == []


def test_an_encoder_in_a_grid_search():
    model = Model()
    steps = make_pipeline(TextVectorizer(embeddings=model), SilhouetteSwarm(random_state=0))
    grid = {"silhouetteswarm__n_clusters": [2, 3, 5]}
    search = GridSearchCV(steps, grid, scoring="adjusted_rand_score", cv=2, error_score="raise")
    assert search.fit(TEXTS, CLASSES).best_score_ == 1
    assert search.best_estimator_[0].embeddings is model


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (lambda texts: np.ones((2, 3)), "what the encoder returns has 2 rows, but there are 30"),
        (lambda texts: np.full((30, 3), np.nan), "what the encoder returns must be a dense array"),
        (lambda texts: None, "what the encoder returns must be a dense array"),
        (object(), "embeddings must be a model's name or folder, an encoder, or"),
    ],
)
def test_a_bad_encoder_is_explained(encoder, message):
    with pytest.raises(ValueError, match=message):
        cluster_texts(TEXTS, 3, embeddings=encoder)
