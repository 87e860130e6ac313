"""Corrections that take texts out of their topic: to another one, or to none."""

from dataclasses import replace

import numpy as np

from textflock._kernels.arrays import Labels, members_of
from textflock._texts.methods.levels.leaves import Leaves
from textflock._texts.methods.numbering import close_up
from textflock._texts.methods.swarm.refining import Assigner
from textflock._texts.model.grafting import branches
from textflock._texts.model.hierarchy import Regions
from textflock._texts.model.model import TopicModel, digest


def move_texts(model: TopicModel, rows: Labels, topic: int) -> TopicModel:
    """Each joins the topic's nearest leaf. A leaf that would have no text left goes along whole."""
    model.require_texts()
    kept, leaves = model.kept, model.leaves
    goes = np.zeros(len(model.labels), bool)
    goes[model.recall.equals_of(rows)] = True
    goes &= model.labels != topic
    if emptied := set(model.labels[goes].tolist()) - set(
        model.labels[kept.counted & ~goes].tolist()
    ):
        raise ValueError(f"topic {min(emptied)} would have no text left: merge it, or drop it")
    is_left = np.isin(leaves.of_text, leaves.of_text[kept.has_direction & ~goes])
    whole = np.isin(leaves.of_text, leaves.of_text[goes & ~is_left])
    single = np.flatnonzero(goes & ~whole)

    members = np.flatnonzero(model.labels == topic)
    homes, firsts = np.unique(leaves.of_text[members], return_index=True)
    hosts = np.arange(len(goes))
    if (moved := goes | whole).any():
        hosts[moved] = members[firsts[kept.space(moved).nearest(leaves.centres[homes].T)[0]]]
    of_text, regions = leaves.of_text.copy(), model.regions.of_text.copy()
    of_text[single], regions[single] = of_text[hosts[single]], regions[hosts[single]]
    leaves, hierarchy = replace(leaves, of_text=of_text), None
    if not whole.any():
        sizes = np.bincount(of_text[kept.has_direction], minlength=len(leaves))
        hierarchy = replace(model.hierarchy, leaves=leaves, sizes=sizes)
    return replace(
        _with_names_following(model, hosts),
        labels=model.labels[hosts],
        regions=replace(model.regions, of_text=regions),
        known_leaves=leaves,
        known_hierarchy=hierarchy,
    )


def drop_topic(model: TopicModel, topic: int) -> TopicModel:
    """Its texts lose their vectors, and so go where the empty ones do. Later ids close up."""
    model.require_texts()
    kept, goes = model.kept, model.labels == topic
    blank = model.regions.blank
    if goes[blank]:
        blank = int(np.argmax(~goes * (1 + kept.shaping)))
    hosts = np.where(goes, blank, np.arange(len(goes)))
    regions, of_region = np.unique(model.regions.of_text[hosts], return_inverse=True)
    leaves, of_leaf = np.unique(model.leaves.of_text[hosts], return_inverse=True)
    dropped = np.union1d(kept.dropped, np.flatnonzero(goes & (kept.has_direction | kept.counted)))
    return replace(
        _with_names_following(model, hosts),
        kept=replace(kept, counted=kept.counted & ~goes, dropped=dropped),
        labels=close_up(model.labels[hosts]),
        regions=Regions(_only(model.regions.assigner, regions), of_region, blank),
        known_leaves=Leaves(of_leaf, model.leaves.centres[leaves]),
        known_hierarchy=None,
    )


def _only(assigner: Assigner, regions: Labels) -> Assigner:
    k = len(assigner.offsets)
    has_gradients = assigner.centres.shape[1] > k and len(regions) > 1
    columns = np.concatenate([regions, k + regions]) if has_gradients else regions
    return Assigner(assigner.centres[:, columns], assigner.offsets[regions])


def _with_names_following(model: TopicModel, hosts: Labels) -> TopicModel:
    """Names go by a digest of the texts, so they need new ones once each text is with its host."""
    topics = [(digest(rows), rows) for rows in members_of(model.labels)]
    named = model.titles.keys() | model.kept_names.keys()
    if named - {key for key, _ in topics}:
        topics += [(digest(rows), rows) for rows in branches(model.hierarchy)]
    keys = {
        key: digest(np.flatnonzero(np.isin(hosts, rows))) for key, rows in topics if key in named
    }
    titles, kept_names = (
        {keys.get(key, key): name for key, name in names.items()}
        for names in (model.titles, model.kept_names)
    )
    return replace(model, titles=titles, kept_names=kept_names)
