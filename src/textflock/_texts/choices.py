"""The names of the methods and representations, which a command's --help needs without the rest."""

from typing import Literal, get_args

MethodName = Literal["kmeans", "kmajorclust", "chameleon", "cludipso", "swarm"]
Representation = Literal["latent", "tfidf", "embeddings"]
METHOD_NAMES, REPRESENTATIONS = get_args(MethodName), get_args(Representation)
Boilerplate = Literal["drop", "keep"]
BOILERPLATE_CHOICES = get_args(Boilerplate)
