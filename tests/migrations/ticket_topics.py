"""What the fixtures topics-v4 and text-pickles-v3 hold, and what is asked of it."""

import numpy as np

import textflock
from tests.migrations.questions import NEW_TEXTS, plain, points
from tests.texts.wrapping import wrap

ITALIAN = ["Il pacco non è ancora arrivato", "Non riesco a entrare nel mio account"]


def make(texts, pairs):
    dates = np.datetime64("2026-01-05") + np.arange(len(texts))
    fitted = textflock.cluster_texts(wrap(texts, "mail"), 5)
    corrected = fitted.remember({"text": ["body"], "date": "sent"}, dates=dates).drop(4)
    both = [side for pair in pairs[:40] for side in pair]
    return {
        "wrapped": corrected.move(int(np.argmax(corrected.labels == 0)), 1).update(NEW_TEXTS[:4]),
        "languages": textflock.cluster_texts(both, 3, embeddings=points(0, len(both))),
    }


def ask(topics, texts):
    """JSON values, of which the "reals" may differ by rounding."""
    new = [*wrap(NEW_TEXTS, "mail", seed=3), *ITALIAN, *wrap(texts, "mail")[:20]]
    given = {"embeddings": points(7, len(new)) if topics.has_embeddings else None}
    return {
        "described": repr([topics, topics.names, topics.keywords, topics.typical]),
        "kept": repr([topics.columns, topics.left_out, topics.languages, plain(topics.dropped)]),
        "labels": [plain(topics.labels), plain(topics.predict(new, **given))],
        "own words": topics.own_words(new),
        "reals": plain(topics.confidence(new, **given)),
    }
