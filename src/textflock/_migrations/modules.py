"""The private modules that old pickles name, and that have since moved."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each stands for the modules inside it too. No live module may take one of these names.
RETIRED = (
    "_domains.analyser",
    "_evaluation",
    "_execution",
    "_export",
    "_groupings",
    "_linkage",
    "_lm.estimate",
    "_metrics",
    "_mt",
    "_output",
    "_texts.chameleon",
    "_texts.cludipso",
    "_texts.clustering",
    "_texts.embeddings",
    "_texts.latent",
    "_texts.majorclust",
    "_texts.phrases",
    "_texts.swarm",
    "_texts.topics",
    "_texts.vectorizer",
    "_tokens",
)


class Remains:
    """An object of a private class in an old pickle: its attributes, and no behaviour.

    Its type has that class's name. A named tuple's items are in `fields`.
    """

    fields: tuple[Any, ...]

    def __new__(cls, *fields: Any) -> "Remains":
        made = super().__new__(cls)
        made.fields = fields
        return made


@cache
def _find_name(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    package = sys.modules["textflock"]
    if name in package.__all__:
        return getattr(package, name)
    return getattr(package.metrics, name, None) or type(name, (Remains,), {})


class RetiredModules:
    """Python's last resort for an import. It makes up a retired module for a pickle."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        retired = f"{name}.".startswith(tuple(f"textflock.{old}." for old in RETIRED))
        return ModuleSpec(name, self, is_package=True) if retired else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _find_name
