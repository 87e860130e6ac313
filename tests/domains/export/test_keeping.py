import shutil
from pathlib import Path

import pytest

from tests.domains.export.test_export import contents, topics
from textflock import Router, export_grouping, update_grouping

FIXTURES = Path(__file__).parents[2] / "fixtures"
NEW = {"shop/gifts": [("Wrap the order as a gift", "Incarta l'ordine come un regalo")]}


def kept(clusters):
    return sorted(label for label, cluster in clusters.items() if cluster.kept)


def stamps(clusters):
    files = {x: [one.model, *one.corpus] for x, one in clusters.items()}
    return {x: [(p.read_bytes(), p.stat().st_mtime_ns) for p in own] for x, own in files.items()}


@pytest.mark.parametrize("target", ["old", "new"])
@pytest.mark.parametrize("corpus_format", ["text", "tmx"])
def test_only_changed_clusters_are_written(memories, tmp_path, target, corpus_format):
    def export(domains, name, **more):
        options = {"corpus_format": corpus_format, "source_lang": "en", "target_lang": "it"}
        return export_grouping(domains, topics(domains), tmp_path / name, **options, **more)

    before, grown = stamps(export(memories, "old")), memories | NEW
    fresh = export(grown, "fresh")
    clusters = export(grown, target, previous=tmp_path / "old")
    assert (kept(fresh), kept(clusters)) == ([], ["health", "software"])
    assert [stamps(clusters)[x] == before[x] for x in before] == [True, False, True]
    assert clusters["shop"].model.read_bytes() == fresh["shop"].model.read_bytes()
    assert Router(tmp_path / target).route(NEW) == Router(tmp_path / "fresh").route(NEW)
    assert kept(export(grown, target)) == ["health", "shop", "software"]


@pytest.mark.parametrize(
    "options", [{"order": 2}, {"tokenizer": "whitespace"}, {"vocabulary_size": 5000}]
)
def test_other_settings_keep_no_model(memories, tmp_path, options):
    export_grouping(memories, topics(memories), tmp_path / "g")
    assert kept(export_grouping(memories, topics(memories), tmp_path / "g", **options)) == []
    export_grouping(memories, topics(memories), tmp_path / "fresh", **options)
    assert contents(tmp_path / "g") == contents(tmp_path / "fresh")


def test_a_cluster_keeps_its_files_under_any_name(memories, tmp_path):
    def export(domains, **ids):
        clusters = export_grouping(domains, [ids[x.split("/")[0]] for x in domains], tmp_path)
        return {x: (one.model.stem[8:], one.kept) for x, one in clusters.items()}

    export(memories, health=2, shop=0, software=1)
    found = export(memories, health="medical", shop="0", software="1")
    assert found == {"medical": ("2", True), "0": ("0", True), "1": ("1", True)}
    more = {"kitchen/a": [("Boil it", "Bollilo")]} | memories
    assert update_grouping(more, tmp_path, 4).founded == ["3"]
    found = export(more, kitchen="3", health="drugs", shop="sales", software="1")
    assert found == {
        "3": ("3", False),
        "drugs": ("2", True),
        "sales": ("0", True),
        "1": ("1", True),
    }
    for _ in range(2):
        found = export(memories, health="1", shop=0, software=1)
        assert found == {"1": ("2", True), 0: ("0", True), 1: ("1", True)}


def test_going_back_changes_what_the_replaced_export_had(memories, tmp_path):
    export_grouping(memories, topics(memories), tmp_path / "old")
    export_grouping(
        memories | NEW, topics(memories | NEW), tmp_path / "new", previous=tmp_path / "old"
    )
    clusters = export_grouping(
        memories, topics(memories), tmp_path / "new", previous=tmp_path / "old"
    )
    assert kept(clusters) == ["health", "software"]
    assert [x for x, one in clusters.items() if one.changed] == ["shop"]


def test_an_edited_or_missing_file_is_not_taken_over(memories, tmp_path):
    old = export_grouping(memories, topics(memories), tmp_path / "old")
    expected = contents(tmp_path / "old")
    old["health"].model.write_text("edited")
    old["shop"].corpus[0].unlink()
    clusters = export_grouping(
        memories, topics(memories), tmp_path / "new", previous=tmp_path / "old"
    )
    assert (kept(clusters), contents(tmp_path / "new")) == (["software"], expected)
    old["software"].model.write_text("edited")
    assert contents(tmp_path / "new") == expected


@pytest.mark.parametrize("name", ["grouping-v1", "grouping-v2", "grouping-v2-checksums"])
def test_an_older_export_gives_its_ids(memories, tmp_path, name):
    old = {x: label for label, c in Router(FIXTURES / name).clusters.items() for x in c.domains}
    domains = memories | dict.fromkeys(old.keys() - memories.keys(), NEW["shop/gifts"])
    update = update_grouping(domains, FIXTURES / name)
    assert dict(zip(domains, update.labels.tolist(), strict=True)).items() >= old.items()
    assert update.changed is None
    assert not kept(export_grouping(domains, update.labels, tmp_path, previous=FIXTURES / name))


def test_a_stored_export_still_knows_its_text(tmp_path):
    """Never regenerate the fixtures: users have folders like them."""
    domains = {"a": [("one", "uno")], "b": [("two", "due tre")]}
    for name in ("grouping-v2-digests", "results-v1-digests"):
        assert update_grouping(domains, FIXTURES / name).changed == {"b": 1}
    folder = shutil.copytree(FIXTURES / "grouping-v2-digests", tmp_path / "g")
    assert kept(export_grouping(domains, [0, 1], folder)) == [0]
