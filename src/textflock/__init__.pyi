# The public names. This list serves type checkers, and `__init__.py` loads from it.

from . import hierarchy as hierarchy
from . import metrics as metrics
from . import plots as plots
from ._domains.analyser import ContextAnalyser as ContextAnalyser
from ._domains.clustering import cluster_domains as cluster_domains
from ._domains.clustering import domain_distances as domain_distances
from ._domains.distances.base import DomainDistance as DomainDistance
from ._domains.grouping import group_domains as group_domains
from ._domains.splitting import split_domains as split_domains
from ._domains.tree import DomainTree as DomainTree
from ._evaluation.command_engine import CommandEngine as CommandEngine
from ._evaluation.evaluator import evaluate as evaluate
from ._evaluation.holding_out import hold_out as hold_out
from ._evaluation.result import Evaluation as Evaluation
from ._execution.processes import EngineError as EngineError
from ._execution.progress import show_progress as show_progress
from ._export.router import Router as Router
from ._export.writing import export_grouping as export_grouping
from ._groupings.engines import Document as Document
from ._groupings.engines import Engine as Engine
from ._linkage.cuts import cut as cut
from ._linkage.estimator import AgglomerativeClustering as AgglomerativeClustering
from ._linkage.matrix import linkage as linkage
from ._linkage.vector import linkage_vector as linkage_vector
from ._lm.model import NgramModel as NgramModel
from ._lm.model import TextScore as TextScore
from ._mt.engine import PhraseEngine as PhraseEngine
from ._readers.domains import read_domains as read_domains
from ._report.writing import write_report as write_report
from ._silhouette.curve import silhouette_curve as silhouette_curve
from ._silhouette.scores import silhouette_samples as silhouette_samples
from ._silhouette.scores import silhouette_score as silhouette_score
from ._texts.chameleon import Chameleon as Chameleon
from ._texts.cludipso import Cludipso as Cludipso
from ._texts.clustering import cluster_texts as cluster_texts
from ._texts.majorclust import KMajorClust as KMajorClust
from ._texts.result import TextClusters as TextClusters
from ._texts.swarm.estimator import SilhouetteSwarm as SilhouetteSwarm
from ._texts.vectorizer import TextVectorizer as TextVectorizer
from ._tokens.numbering import tokenize as tokenize

__version__: str
