"""Objects of the domain side that users may pickle, and what is asked of them."""

import textflock

DOMAINS = {
    "health": [("take the tablet", "prendi la compressa"), ("a daily tablet", "una al giorno")],
    "pharmacy": [("the tablet dissolves", "la compressa si scioglie"), ("syrup", "sciroppo")],
    "shop": [("your parcel is here", "il pacco è qui"), ("track the parcel", "traccia il pacco")],
}
TEST = {"health": [("one tablet", "una compressa")], "shop": [("a parcel", "un pacco")]}
TEXT = ["the daily tablet", "is the parcel here"]


def make_objects():
    """Exports to the working folder."""
    textflock.export_grouping(DOMAINS, [0, 0, 1], "grouping")
    tree = textflock.cluster_domains(DOMAINS)
    return {
        "router": textflock.Router("grouping"),
        "analyser": textflock.ContextAnalyser(DOMAINS),
        "tree": tree,
        "evaluation": textflock.evaluate(tree, DOMAINS, TEST),
        "score": textflock.NgramModel.fit(TEXT).score(TEXT),
    }


def numbers_of(objects):
    router, evaluation = objects["router"], objects["evaluation"]
    mixture = router.mixture(TEXT)
    return {
        "mixture": [*mixture.weights.values(), mixture.background, mixture.novelty],
        "distribution": list(router.distribution(TEXT).values()),
        "assign": list(router.assign(TEST).values()),
        "analyser": list(objects["analyser"].distribution(TEXT).values()),
        "tree": objects["tree"].merges.ravel().tolist(),
        "evaluation": [*evaluation.curves()["adapted_perplexity"], evaluation.overlap.segments],
        "score": objects["score"].sentence_log10.tolist(),
    }
