"""What is asked of released objects. The release's own answers are in tests/fixtures/."""

import numpy as np
from scipy import sparse

import textflock

NEW_TEXTS = [
    "my parcel has not been delivered",
    "the brakes squeak and the chain slips",
    "I was charged twice, please refund the payment",
    "I cannot log in to my account",
    "zzz",
]
NEW_SENTENCES = ["Il contratto è valido .", "parole mai viste", ""]


def points(seed, n=30):
    """From whole numbers, so that they depend on no library's random streams."""
    cells = (np.arange(seed, seed + 4 * n).reshape(n, 4) ** 2 * 7919) % 1009
    return cells / 1009 + 2 * np.eye(4)[np.arange(n) % 3]


def plain(value):
    return (value.toarray() if sparse.issparse(value) else np.asarray(value)).tolist()


def answers_of(thing):
    """Whatever a program can get from an unpickled object, as JSON values."""
    if isinstance(thing, textflock.NgramModel):
        scores = {name: plain(value) for name, value in vars(thing.score(NEW_SENTENCES)).items()}
        return scores | {"repr": repr(thing), "fallback_orders": plain(thing.fallback_orders)}
    if isinstance(thing, textflock.TextClusters):
        return {
            **{name: plain(getattr(thing, name)) for name in ("labels", "score", "sizes", "empty")},
            "described": repr([thing, thing.keywords, thing.typical, thing.curve]),
            "predict": plain(thing.predict(NEW_TEXTS, embeddings=embeddings_for(thing.vectorizer))),
        }
    if isinstance(thing, textflock.DomainTree):
        arrays = {name: plain(getattr(thing, name)) for name in ("distances", "merges", "linkage")}
        return arrays | {"repr": repr(thing), "silhouettes": plain(thing.silhouettes()[1:])}
    if isinstance(thing, textflock.TextVectorizer):
        return {
            "transform": plain(thing.transform(NEW_TEXTS)),
            "features": plain(thing.get_feature_names_out()),
        }
    found = {name: plain(value) for name, value in vars(thing).items() if name.endswith("_")}
    if isinstance(thing, textflock.SilhouetteSwarm):
        found["predict"] = plain(thing.predict(points(7)))
    return found


def answers_of_topic_model(topics):
    finest = topics.at(topics.levels[-1])
    return {
        "described": repr([topics, topics.names, topics.levels, topics.keywords, topics.typical]),
        "labels": [plain(topics.labels), plain(finest.labels)],
        "predict": [plain(at.predict(NEW_TEXTS, reject=0.05)) for at in (topics, finest)],
        "confidence": plain(topics.confidence(NEW_TEXTS)),
    }


def embeddings_for(vectorizer):
    return None if vectorizer.embeddings is None else points(7, len(NEW_TEXTS))
