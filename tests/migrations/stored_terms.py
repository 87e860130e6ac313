"""Stored things whose answers turn on the rules for terms, and what is asked of them."""

import pickle
import shutil

import textflock
from tests.migrations.questions import plain

TEXTS = [
    "KIRIK kutu https://t.co/a1",
    "kırık KAPI <b>",
    "택배가 늦어요 %d",
    "택배를 not ﬁle",
    "İADE",
    "iade",
]
NEW_TEXTS = ["kırık", "KIRIK", "https://t.co/b2", "택배는", "file", "not", "İADE"]
DOMAINS = {name: [(text, text)] * 2 for name, text in zip("abcdef", TEXTS, strict=True)}


def answers_in(folder, scratch):
    topics = textflock.TextClusters.load(folder / "topics.model")
    topics.save(scratch / "again.model")
    pickled, analyser = pickle.loads((folder / "objects.pickle").read_bytes())
    found = {"analyser": [list(analyser.distribution(text)) for text in NEW_TEXTS]}
    again = textflock.TextClusters.load(scratch / "again.model")
    for name, model in {"saved": topics, "saved again": again, "pickled": pickled}.items():
        found[name] = plain(model.vectorizer.transform(NEW_TEXTS) > 0)
    found["updated"] = plain(topics.update(NEW_TEXTS).vectorizer.get_feature_names_out())
    router = textflock.Router(folder / "grouping")
    found["router"] = [list(router.distribution(text)) for text in NEW_TEXTS]
    for distance in ("context", "information"):
        path = shutil.copy(folder / f"{distance}.checkpoint", scratch)
        for run in ("resumed", "resumed again"):
            tree = textflock.cluster_domains(DOMAINS, distance, checkpoint=path)
            found[f"{distance}, {run}"] = plain(tree.merges.round(9))
    return found
