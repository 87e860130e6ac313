"""Truncated or altered files are refused with ValueError, or else are safe to use."""

import json
import zipfile
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from unittest.mock import patch

import numpy as np
import pytest

import textflock as tf
from tests.hardening import arrays
from textflock._core.files.archives import load_archive, save_archive
from textflock._domains.checkpoint import RunState

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")

DOMAINS = {name: [f"{name} {name} a", f"b {name} {ord(name) % 2}"] for name in "uvwxyz"}
ODD_FIELDS = [None, -1, 0, 2**70, 1.5, "text", [], [[]], [None] * 6, {}, {"a": 1}]


def resume(distance, path):
    return tf.cluster_domains(DOMAINS, distance, checkpoint=path).silhouettes()


def stop_halfway(distance, path):
    def save_and_stop(state, save=RunState.save):
        save(state)
        raise KeyboardInterrupt

    with (
        patch.object(RunState, "is_due", lambda state: len(state.merges) == 2),
        patch.object(RunState, "save", save_and_stop),
        pytest.raises(KeyboardInterrupt),
    ):
        resume(distance, path)


def use_tree(path):
    tree = tf.DomainTree.load(path)
    return tree.silhouettes(), tree.cut(2), tree.cut(threshold=1), repr(tree)


def use_topics(path):
    topics = tf.TextClusters.load(path)
    return topics.names, topics.levels, topics.at(1).keywords, topics.predict(["u a"], reject=0.5)


# For each kind of file: a function that writes one, and one that uses it.
KINDS = {
    "tree": (lambda path: tf.cluster_domains(DOMAINS).save(path), use_tree),
    "topics": (
        lambda path: tf.cluster_texts(
            [*chain(*DOMAINS.values()), *["p q"] * 3], 2, random_state=0
        ).save(path),
        use_topics,
    ),
    **{
        f"checkpoint of {distance}": (partial(stop_halfway, distance), partial(resume, distance))
        for distance in ("delta", "continuation", "context")
    },
}


@pytest.fixture(params=KINDS)
def saved(request, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)  # hundreds of files are written
    write, use = KINDS[request.param]
    write(tmp_path / "saved")
    return tmp_path / "saved", use


def test_truncated_files_are_refused(saved):
    path, use = saved
    whole = path.read_bytes()
    for size in range(0, len(whole), len(whole) // 40):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="saved"):
            use(path)


def test_changed_bytes_change_no_result(saved):
    path, use = saved
    expected, whole = use(path), path.read_bytes()
    for at in np.random.default_rng(0).integers(len(whole), size=60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :])
        with suppress(ValueError):
            np.testing.assert_equal(use(path), expected)


def alterations(header, stored):
    for name in header:
        yield {key: value for key, value in header.items() if key != name}, stored
        yield from ((header | {name: value}, stored) for value in ODD_FIELDS)
    for name, array in stored.items():
        yield header, {key: value for key, value in stored.items() if key != name}
        floats = array.astype(float) if array.size else np.arange(3.0)
        others = [array[::-1], np.roll(array, 1), np.concatenate([array, array])]
        others += [other for other in arrays.other_values(floats) if isinstance(other, np.ndarray)]
        if array.dtype.kind == "i":
            others += [other.astype(array.dtype) for other in others if other.dtype == float]
        yield from ((header, stored | {name: other}) for other in others if other.dtype != object)


def contents_of(path):
    """Its header and arrays, and a function that saves others in their place."""
    with zipfile.ZipFile(path) as archive:
        stamp = json.loads(archive.read("header.json"))
    kind = path, stamp["format"], stamp["version"]
    return *load_archive(*kind), partial(save_archive, *kind)


def test_a_part_that_is_missing_or_too_long_is_refused_or_was_not_needed(saved):
    path, use = saved
    header, stored, save = contents_of(path)
    expected = use(path)
    for name, array in stored.items():
        rest = {key: value for key, value in stored.items() if key != name}
        for parts in (rest, rest | {name: np.concatenate([array, array])}):
            save(header, parts)
            with suppress(ValueError):
                np.testing.assert_equal(use(path), expected, err_msg=name)


def test_altered_contents_with_good_checksums_raise_nothing_but_value_error(saved):
    path, use = saved
    header, stored, save = contents_of(path)
    step = 11 if "topic" in header["format"] else 1  # which has thousands
    for altered in islice(alterations(header, stored), 0, None, step):
        save(*altered)
        with suppress(ValueError):
            use(path)
    save(header, stored)
    use(path)  # so the refusals were not of the way in which this test saves
