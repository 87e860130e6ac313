"""Options that `texts` and `compare` share."""

import click

from textflock._texts.features.vectorizer import REPRESENTATIONS

representation = click.option(
    "--representation",
    type=click.Choice(REPRESENTATIONS),
    help="How texts become vectors.  [default: latent for the swarm, tfidf for the others]",
)
