"""What is asked of released objects. The release's own answers are in tests/fixtures/."""

import inspect

import click
import numpy as np
from scipy import sparse

import textflock
from textflock._cli import main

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


def interface():
    """The parameters of every public function and method, and the flags of every command."""
    found = {}
    for module in (textflock, textflock.hierarchy, textflock.metrics):
        for name in module.__all__:
            value = getattr(module, name)
            found[f"{module.__name__}.{name}"] = _parameters(value)
            if inspect.isclass(value) and module is textflock:
                for member in (member for member in vars(value) if not member.startswith("_")):
                    found[f"textflock.{name}.{member}"] = _parameters(getattr(value, member))
    for name in main.list_commands(click.Context(main)):
        options = main.get_command(click.Context(main), name).params
        for option in options:
            for flag in (*option.opts, *option.secondary_opts):
                found[f"{name} {flag}"] = sorted(getattr(option.type, "choices", ()))
    return found


def _parameters(value):
    """Those of SciPy's own functions are SciPy's to keep."""
    value = inspect.unwrap(value) if callable(value) else None
    if not getattr(value, "__module__", "").startswith("textflock"):
        return []
    if inspect.isclass(value) and not inspect.isfunction(vars(value).get("__init__")):
        return []
    described = []
    for place, parameter in enumerate(inspect.signature(value).parameters.values()):
        prefix = f"{place}: " if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
        described.append(f"{prefix}{parameter.replace(annotation=parameter.empty)}")
    return described
