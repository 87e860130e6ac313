import random
import string

import numpy as np
import pytest

from textflock import analyse_domains, group_domains, read_texts, update_grouping

NEW = "shop/returns"


def subjects(domains, without=()):
    return {name: name.partition("/")[0] for name in domains if name not in without}


def synthetic(seed, n_subjects=4, each=5, first=0):
    """A subject has words of its own, among words that all share."""
    rng, domains = random.Random(seed), {}
    for subject in range(first, first + n_subjects):
        words = [
            *["the", "of", "and", "to", "in"],
            *(f"{x * 3}{subject}" for x in string.ascii_lowercase),
        ]
        for member in range(each):
            lines = [" ".join(rng.choices(words, k=8)) for _ in range(40)]
            domains[f"{subject}/{seed}-{member}"] = lines
    return domains


def test_a_newcomer_joins_its_subject(memories):
    previous = subjects(memories, without=[NEW])
    assert group_domains(memories, previous=previous).tolist() == [*subjects(memories).values()]


@pytest.mark.parametrize("seed", range(8))
def test_old_domains_keep_any_labels_in_any_order(seed):
    rng, old = random.Random(seed), synthetic(seed)
    previous = {name: rng.choice([3, 7, 40]) for name in old} | {"gone": 41}
    given = dict(rng.sample(list((old | synthetic(99, 5, 1)).items()), 25))
    labels = dict(zip(given, group_domains(given, previous=previous).tolist(), strict=True))
    assert {name: labels[name] for name in old} | {"gone": 41} == previous
    assert labels["4/99-0"] >= 42  # the id of a cluster that has gone is not used again
    assert group_domains(given, previous=labels).tolist() == [*labels.values()]
    assert group_domains(given, previous=previous, n_jobs=1).tolist() == [*labels.values()]


def test_each_new_subject_founds_one_cluster():
    old = synthetic(0)
    previous, given = {name: int(name[0]) for name in old}, old | synthetic(1, 6, 2)
    update = update_grouping(given, previous)
    assert update.labels.tolist() == [int(name[0]) for name in given]
    assert (update.founded, update.emptied, update.changed) == ([4, 5], [], None)
    assert not update.drift.regroup
    for k in (4, 5, 8):
        assert len(set(group_domains(given, k, previous=previous))) == k
    with pytest.raises(ValueError, match="has 4 clusters and there are 12 new domains"):
        group_domains(given, 3, previous=previous)


def test_an_update_lists_what_changed():
    old = synthetic(0, each=20)
    previous = subjects(old) | {"left": "5"}
    update = update_grouping(old | synthetic(1, 1, 1, first=2), previous)
    assert update.to_frame().to_numpy().tolist() == [
        ["2/1-0", "added", "2"],
        ["left", "removed", "5"],
    ]
    assert (update.to_train, update.emptied, update.drift) == (["2"], ["5"], None)


def test_a_poor_grouping_is_kept_but_told_to_go():
    domains = synthetic(0)
    update = update_grouping(domains, {name: i % 4 for i, name in enumerate(domains)})
    assert update.labels.tolist() == [i % 4 for i in range(20)]
    assert update.drift.regroup
    assert update.drift.kept > 1.2 * update.drift.anew


def test_an_analysis_names_clusters_by_their_old_ids(memories):
    found = analyse_domains(memories, previous=subjects(memories, without=[NEW]))
    assert found.labels.tolist() == [*subjects(memories).values()]
    assert set(found.next_best) <= {"health", "shop", "software"}
    assert found.update.added == {NEW: "shop"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reviewed in May;\n;\nDomain;Cluster\nb;3\na;7\n", [7, 3]),
        ("domain,cluster\na,7.0\nb,3.0\n", [7, 3]),
        ("domain,cluster\na,2.0\nb,2.1\n", ["2.0", "2.1"]),
    ],
)
def test_a_table_is_read_as_people_save_it(tmp_path, text, expected):
    (path := tmp_path / "groups.csv").write_text(text)
    assert group_domains({"a": ["x y"], "b": ["y z"]}, previous=path).tolist() == expected


@pytest.mark.parametrize(
    ("previous", "message"),
    [
        ([0] * 9, "must map the names"),
        ({}, "has none of the domains"),
        ({"other": 0}, "but names such as 'other'"),
        ({NEW: 1.5}, "label"),
        ({f"{NEW}#1": 0}, "has parts of 'shop/returns', but not their text"),
    ],
)
def test_a_bad_previous_is_refused(memories, previous, message):
    with pytest.raises(ValueError, match=message):
        group_domains(memories, previous=previous)


def test_among_real_memories_only_a_new_subject_founds_a_cluster(real_slice, data):
    train, _ = real_slice("en-it-200")
    domains = {name: [source for source, _ in own] for name, own in train.items()}
    old = {name: own for i, (name, own) in enumerate(domains.items()) if i % 10}
    previous = dict(zip(old, group_domains(old, 18).tolist(), strict=True))
    domains["medicine"] = read_texts(data / "texts" / "biomedical.tsv.gz").texts[:100]
    labels = group_domains(domains, previous=previous)
    assert np.count_nonzero(labels == labels[-1]) == 1
    assert np.count_nonzero(labels < 18) >= 196
