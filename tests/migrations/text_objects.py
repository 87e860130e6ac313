"""What the fixtures text-pickles-v* hold, and what is asked of it."""

import numpy as np
from scipy.spatial.distance import cdist

import textflock
from tests.migrations.questions import NEW_TEXTS, plain, points

# Two of its clusters are too close for single precision, so the swarm cuts long distances off.
FAR_AND_NEAR = np.repeat([0, 1, 1e9], 10)[:, None] + points(0)[:, :1] / 100


def make(texts):
    texts = texts[::2]
    swarm = textflock.cluster_texts(texts, 4, random_state=0)
    corrected = swarm.at(2).rename({0: "Broad"}).at(4).split(0).rename({1: "Named"})
    distances = cdist(FAR_AND_NEAR, FAR_AND_NEAR)
    return {
        "swarm": swarm,
        "corrected": corrected.merge([2, 3]).update(NEW_TEXTS),
        "kmeans": textflock.cluster_texts(texts, method="kmeans", random_state=0),
        "embeddings": textflock.cluster_texts(
            texts, 3, embeddings=points(0, len(texts)), random_state=0
        ),
        "vectorizer": textflock.TextVectorizer(stop_words=["parcel"]).fit(texts),
        "unfitted": textflock.TextVectorizer("tfidf"),
        "Chameleon": textflock.Chameleon(3, random_state=0).fit(points(0)),
        "KMajorClust": textflock.KMajorClust(3, random_state=0).fit(points(0)),
        "Cludipso": textflock.Cludipso(3, n_cycles=10, random_state=0).fit(points(0)),
        "SilhouetteSwarm": textflock.SilhouetteSwarm(5, random_state=0).fit(points(0)),
        "few directions": textflock.SilhouetteSwarm(4).fit(
            points(0, 6) * np.eye(6, 4)[:, [0, 1, 0, 1]]
        ),
        "capped": textflock.SilhouetteSwarm(3, metric="precomputed", random_state=0).fit(distances),
    }


def ask(thing):
    """JSON values, of which the "reals" may differ by rounding."""
    if isinstance(thing, textflock.TextClusters):
        given = {"embeddings": points(7, 5) if thing.vectorizer.embeddings is not None else None}
        return {
            "described": repr([thing, thing.names, thing.keywords, thing.typical, thing.curve]),
            "labels": [plain(thing.labels), plain(thing.empty)],
            "predict": plain(thing.predict(NEW_TEXTS, reject=0.05, **given)),
            "reals": plain(thing.confidence(NEW_TEXTS, **given)),
        }
    if isinstance(thing, textflock.TextVectorizer):
        reals = plain(thing.transform(NEW_TEXTS)) if hasattr(thing, "idf_") else []
        # "keep" is what older vectorizers did, before it was a parameter.
        given = {name: x for name, x in thing.get_params().items() if str(x) != "keep"}
        return {"parameters": repr(given), "reals": reals}
    rows = cdist(FAR_AND_NEAR + 0.01, FAR_AND_NEAR) if thing.metric == "precomputed" else points(7)
    return {
        "parameters": repr(thing.get_params()),
        "labels": [plain(thing.labels_), plain(thing.predict(rows))],
        "reals": [thing.score(rows)],
    }
