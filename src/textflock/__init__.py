"""Fast, exact clustering of translation memories and short texts.

Only the names listed here, and modules without a leading underscore, are public.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textflock import hierarchy as hierarchy
    from textflock import metrics as metrics
    from textflock._domains.analyser import ContextAnalyser as ContextAnalyser
    from textflock._domains.clustering import cluster_domains as cluster_domains
    from textflock._domains.clustering import domain_distances as domain_distances
    from textflock._domains.distances.base import DomainDistance as DomainDistance
    from textflock._domains.grouping import group_domains as group_domains
    from textflock._domains.splitting import split_domains as split_domains
    from textflock._domains.tree import DomainTree as DomainTree
    from textflock._evaluation.command_engine import CommandEngine as CommandEngine
    from textflock._evaluation.evaluator import evaluate as evaluate
    from textflock._evaluation.holding_out import hold_out as hold_out
    from textflock._evaluation.result import Evaluation as Evaluation
    from textflock._execution.processes import EngineError as EngineError
    from textflock._execution.progress import show_progress as show_progress
    from textflock._export.router import Router as Router
    from textflock._export.writing import export_grouping as export_grouping
    from textflock._groupings.engines import Document as Document
    from textflock._groupings.engines import Engine as Engine
    from textflock._linkage import cut as cut
    from textflock._linkage import linkage as linkage
    from textflock._linkage import linkage_vector as linkage_vector
    from textflock._lm import NgramModel as NgramModel
    from textflock._lm import TextScore as TextScore
    from textflock._mt.engine import PhraseEngine as PhraseEngine
    from textflock._readers import read_domains as read_domains
    from textflock._silhouette import silhouette_curve as silhouette_curve
    from textflock._silhouette import silhouette_samples as silhouette_samples
    from textflock._silhouette import silhouette_score as silhouette_score
    from textflock._texts.chameleon import Chameleon as Chameleon
    from textflock._texts.cludipso import Cludipso as Cludipso
    from textflock._texts.clustering import TextClusters as TextClusters
    from textflock._texts.clustering import cluster_texts as cluster_texts
    from textflock._texts.majorclust import KMajorClust as KMajorClust
    from textflock._texts.swarm.estimator import SilhouetteSwarm as SilhouetteSwarm
    from textflock._texts.vectorizer import TextVectorizer as TextVectorizer

__version__ = "0.1.0"

# Names load on first use, so that `import textflock` pays for neither SciPy nor scikit-learn.
_HOMES = {
    "Chameleon": "_texts.chameleon",
    "Cludipso": "_texts.cludipso",
    "CommandEngine": "_evaluation.command_engine",
    "ContextAnalyser": "_domains.analyser",
    "Document": "_groupings.engines",
    "DomainDistance": "_domains.distances.base",
    "DomainTree": "_domains.tree",
    "Engine": "_groupings.engines",
    "EngineError": "_execution.processes",
    "Evaluation": "_evaluation.result",
    "KMajorClust": "_texts.majorclust",
    "NgramModel": "_lm",
    "PhraseEngine": "_mt.engine",
    "Router": "_export.router",
    "SilhouetteSwarm": "_texts.swarm.estimator",
    "TextClusters": "_texts.clustering",
    "TextScore": "_lm",
    "TextVectorizer": "_texts.vectorizer",
    "cluster_domains": "_domains.clustering",
    "cluster_texts": "_texts.clustering",
    "cut": "_linkage",
    "domain_distances": "_domains.clustering",
    "evaluate": "_evaluation.evaluator",
    "export_grouping": "_export.writing",
    "group_domains": "_domains.grouping",
    "hold_out": "_evaluation.holding_out",
    "linkage": "_linkage",
    "linkage_vector": "_linkage",
    "read_domains": "_readers",
    "show_progress": "_execution.progress",
    "silhouette_curve": "_silhouette",
    "silhouette_samples": "_silhouette",
    "silhouette_score": "_silhouette",
    "split_domains": "_domains.splitting",
}
_MODULES: tuple[str, ...] = (
    "hierarchy",
    "metrics",
)

__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"textflock.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'textflock' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"textflock.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
