"""`accelerate`: which functions are diverted, for how long, and what became of their calls."""

import atexit
import sys
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from types import FunctionType, ModuleType
from typing import Any, Self

from textflock._accelerate.diversion import divert
from textflock._accelerate.imports import ImportWatch
from textflock._accelerate.passing import PassOnError
from textflock._core.public import public

# For each module, the file here that has the stand-ins, and the functions that they stand in for.
# Others call these: `ward` and `fclusterdata` call `linkage`, and `silhouette_score` the samples.
_TARGETS = {
    "scipy.cluster.hierarchy": (
        "for_scipy",
        "linkage optimal_leaf_ordering cophenet cut_tree dendrogram fcluster inconsistent leaders "
        "leaves_list maxdists maxinconsts maxRstat",
    ),
    "scipy.spatial.distance": ("for_scipy", "pdist"),
    "fastcluster": ("for_fastcluster", "linkage linkage_vector"),
    "sklearn.cluster": (
        "for_sklearn",
        "AgglomerativeClustering.fit FeatureAgglomeration.fit HDBSCAN.fit",
    ),
    "sklearn.metrics.cluster": ("for_sklearn", "silhouette_samples"),
}


class _Thread(threading.local):
    is_inside = False  # a stand-in, whose own calls go to the originals


_thread = _Thread()
_active: list["Acceleration"] = []
_undoers: dict[FunctionType, Callable[[], None]] = {}


@public
class Acceleration:
    """What `accelerate` returns. It lasts until `undo`, or the end of its `with` block.

    Attributes:
        taken: For each function's full name, how many of its calls textflock answered.
        passed: For each name and reason, how many calls went to the original.
    """

    def __init__(self, prints: bool) -> None:
        self.taken, self.passed = Counter[str](), Counter[tuple[str, str]]()
        self._prints = prints

    def report(self) -> str:
        """Those counts as lines of text."""
        taken = [f"  {name}: {_calls(count)}" for name, count in sorted(self.taken.items())]
        passed = [
            f"  {name}: {_calls(count)}, as {reason}"
            for (name, reason), count in sorted(self.passed.items())
        ]
        lines = ["textflock took over:", *taken] if taken else ["textflock took over no call."]
        return "\n".join([*lines, *(["It passed on:", *passed] if passed else [])])

    def undo(self) -> None:
        """Gives the libraries their code back, unless another `accelerate` is in force."""
        if self not in _active:
            return
        _active.remove(self)
        if not _active:
            if _watch in sys.meta_path:
                sys.meta_path.remove(_watch)
            while _undoers:
                _undoers.popitem()[1]()
        if self._prints:
            atexit.unregister(self.undo)
            sys.stderr.write(self.report() + "\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


@public
def accelerate(*, report: bool = False) -> Acceleration:
    """Puts textflock behind the clustering functions of SciPy, fastcluster and scikit-learn.

    It holds for the rest of the process, or for a `with` block, in all threads, and however the
    functions were imported. A call that textflock cannot answer alike, or sooner, goes to the
    original, and so does every call that it refuses.

    Args:
        report: When it ends, print to standard error what was taken over and what was passed on.
    """
    _active.append(acceleration := Acceleration(report))
    if report:
        atexit.register(acceleration.undo)
    if _watch not in sys.meta_path:
        sys.meta_path.insert(0, _watch)
    for name in _TARGETS:
        if (module := sys.modules.get(name)) is not None:
            _take_over(module)
    return acceleration


def _take_over(module: ModuleType) -> None:
    home, names = _TARGETS.get(module.__name__, ("", ""))
    for name in names.split() if _active else ():
        function: Any = module
        for part in name.split("."):
            function = getattr(function, part, None)
        # Whatever a program has put in its place is the program's business.
        package = module.__name__.partition(".")[0]
        is_theirs = isinstance(function, FunctionType) and function.__module__.startswith(package)
        if is_theirs and function not in _undoers:
            answer = partial(_answer, f"{module.__name__}.{name}", home, name.replace(".", "_"))
            _undoers[function] = divert(function, answer)


def _answer(
    name: str, home: str, stand_in: str, original: FunctionType, /, *args: Any, **kwargs: Any
) -> Any:
    if _thread.is_inside:
        return original(*args, **kwargs)
    try:
        _thread.is_inside = True
        stand_ins = import_module(f"textflock._accelerate.{home}").STAND_INS
        result = stand_ins[stand_in](*args, **kwargs)
    except PassOnError as error:
        reason = str(error)
    except MemoryError:
        reason = "too little memory was free"
    except (TypeError, ValueError, Warning):  # the original has its own word for these, or none
        reason = "textflock refuses its arguments"
    else:
        for acceleration in _active:
            acceleration.taken[name] += 1
        return result
    finally:
        _thread.is_inside = False
    for acceleration in _active:
        acceleration.passed[name, reason] += 1
    return original(*args, **kwargs)


def _calls(count: int) -> str:
    return "1 call" if count == 1 else f"{count:,} calls"


_watch = ImportWatch(_TARGETS, _take_over)
