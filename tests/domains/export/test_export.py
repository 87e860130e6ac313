import errno
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from textflock import ContextAnalyser, NgramModel, Router, export_grouping, read_domains
from textflock._core.files.archives import load_archive, save_archive
from textflock._core.files.earlier import edited_in_export
from textflock._domains.export import layout

FIXTURE = Path(__file__).parents[2] / "fixtures" / "grouping-v1"


def topics(memories):
    return {name: name.partition("/")[0] for name in memories}


def contents(folder):
    return {x.relative_to(folder): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def test_a_grouping_of_format_1_still_opens():
    """Never regenerate the fixture: users have folders like it."""
    router = Router(FIXTURE)
    text = ["Return the tablets and the syrup with your order", "Keep a backup of the file"]
    assert router.distribution(text) == pytest.approx({1: 0.352035, 0: 0.335396, 2: 0.312569}, 1e-5)
    assert router.clusters[1].domains == ["shop/checkout", "shop/returns", "shop/shipping"]
    assert router.clusters[1].model.read_text(encoding="utf-8").startswith("\\data\\")
    assert [path.suffix for path in router.clusters[1].corpus] == [".en", ".it"]
    assert router.background.is_file()
    assert router.settings["order"] == 2


@pytest.mark.parametrize("options", [{}, {"corpus_format": "tmx"}])
def test_corpora_read_back_as_the_joined_text(memories, tmp_path, options):
    memories = {**memories, "shop/<odd>": [("a <b> & \x02c\nd", "e\u2028f")]}
    languages = {"source_lang": "en", "target_lang": "it"}
    export_grouping(memories, topics(memories), tmp_path, **languages, **options)
    cluster = Router(tmp_path).clusters["shop"]
    [pairs] = read_domains(cluster.corpus, **languages).values()
    assert pairs[:-1] == [pair for name in cluster.domains[:-1] for pair in memories[name]]
    assert (pairs[-1][0].replace("\x02", ""), pairs[-1][1]) == ("a <b> & c d", "e f")
    assert cluster.segments == len(pairs) == 31


def test_routing_single_domains_is_the_context_analyser(memories, tmp_path):
    export_grouping(memories, list(memories), tmp_path, top=4)
    text = "Take the tablets with your order"
    expected = ContextAnalyser(memories, top=4).distribution(text)
    assert Router(tmp_path).distribution(text) == pytest.approx(expected)
    assert len(expected) == 4


def test_new_domains_are_assigned_without_clustering_again(memories, tmp_path):
    new = {name: memories[name] for name in ("shop/returns", "health/syrup", "software/mail")}
    old = {name: pairs for name, pairs in memories.items() if name not in new}
    export_grouping(old, topics(old), tmp_path)
    assert Router(tmp_path).assign({**new, "x": ["zzz"]}) == {**topics(new), "x": None}


@pytest.mark.filterwarnings("ignore:.*discount")
def test_an_exported_model_is_the_file_that_the_model_itself_writes(tmp_path):
    lines = ["a b \ud83d", "b c"]  # with half an emoji
    export_grouping({"one": lines}, [0], tmp_path / "export")
    NgramModel.fit(lines).to_arpa(tmp_path / "own.arpa")
    assert (tmp_path / "own.arpa").read_bytes() == Router(
        tmp_path / "export"
    ).background.read_bytes()


def test_plain_text_and_a_tokenizer_of_ones_own(tmp_path):
    export_grouping({"a": ["x-y z"], "b": ["w"]}, np.array([7, 3]), tmp_path, tokenizer=str.split)
    with pytest.raises(ValueError, match="pass it as tokenizer"):
        Router(tmp_path)
    assert Router(tmp_path, tokenizer=str.split).distribution("x-y") == {7: 1}
    assert (tmp_path / "cluster-3.txt").read_text() == "w\n"


def test_an_export_replaces_an_export_and_nothing_else(memories, tmp_path):
    folder = tmp_path / "deep" / "g"
    export_grouping(memories, range(9), folder)
    export_grouping(memories, [0] * 9, folder)
    assert [path.name for path in folder.glob("cluster-*.arpa")] == ["cluster-0.arpa"]
    (folder / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    for target, message in (
        (folder, "notes.txt"),
        (folder.parent, "'g'"),
        (folder / "notes.txt", "a file"),
    ):
        with pytest.raises(ValueError, match=message):
            export_grouping(memories, range(9), target)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
@pytest.mark.parametrize("stage", ["writing", "renaming"])
def test_a_failed_export_leaves_the_earlier_one_whole(
    memories, tmp_path, monkeypatch, error, stage
):
    export_grouping(memories, range(9), tmp_path / "g")
    before, rename = contents(tmp_path), Path.rename

    def fail(path, target, *_):
        if path.parent.name.startswith(".textflock"):
            raise error
        return rename(path, target)

    monkeypatch.setattr(
        *((layout, "save_manifest") if stage == "writing" else (Path, "rename")), fail
    )
    with pytest.raises(type(error)):
        export_grouping(memories, [0] * 9, tmp_path / "g")
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["g"]


@pytest.mark.parametrize("hidden", [[], [".DS_Store"]], ids=["swapped", "file by file"])
def test_at_no_moment_is_the_earlier_export_hidden(memories, tmp_path, monkeypatch, hidden):
    """A process may be killed after any step."""
    export_grouping(memories, [0] * 9, folder := tmp_path / "g")
    earlier, rename, steps = set(contents(folder).values()), Path.rename, []
    for name in hidden:
        (folder / name).touch()

    def watched(path, target):
        moved = rename(path, target)
        seen = {x for name, x in contents(tmp_path).items() if ".textflock" not in str(name)}
        steps.append(earlier <= seen)
        return moved

    monkeypatch.setattr(Path, "rename", watched)
    export_grouping(memories, [0] * 8 + [1], folder)
    assert set(steps) == {True}
    assert len(Router(folder).clusters) == 2
    assert {path.parent for path in contents(tmp_path)} == {Path("g")}
    assert all((folder / name).exists() for name in hidden)


@pytest.mark.parametrize("kind", ["mount point", "new disk", "current folder"])
def test_a_folder_that_cannot_be_replaced_is_filled(memories, tmp_path, monkeypatch, kind):
    (folder := tmp_path / "g").mkdir()
    identity, rename = folder.stat().st_ino, Path.rename

    def within_one_disk(path, target):
        if path == folder or path.is_relative_to(folder) != target.is_relative_to(folder):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(path, target)

    if kind == "current folder":
        monkeypatch.chdir(folder)
    else:
        monkeypatch.setattr(Path, "rename", within_one_disk)
    if kind == "new disk":
        (folder / "lost+found").mkdir()
    for labels in (range(9), [0] * 9):
        export_grouping(memories, labels, folder)
        assert (
            len(Router(folder).clusters) == len([*folder.glob("cluster-*.arpa")]) == len({*labels})
        )
    assert folder.stat().st_ino == identity


def test_an_export_returns_its_clusters_and_explains_one_that_was_cut_off(memories, tmp_path):
    assert export_grouping(memories, [0] * 9, tmp_path) == Router(tmp_path).clusters
    (tmp_path / "previous-1").mkdir()
    (tmp_path / "grouping.json").rename(tmp_path / "previous-1/grouping.json")
    with pytest.raises(ValueError, match=r"was cut off, .* partly in .*previous-1"):
        export_grouping(memories, [0] * 9, tmp_path)


def test_edited_labels_in_the_manifest_are_kept(memories, tmp_path):
    export_grouping(memories, [0] * 9, tmp_path)
    manifest = tmp_path / "grouping.json"
    manifest.write_text(manifest.read_text().replace('"label": 0', '"label": "all"'))
    with pytest.raises(ValueError, match=r"grouping\.json has been edited"):
        export_grouping(memories, [0] * 9, tmp_path)
    assert list(Router(tmp_path).clusters) == ["all"]


def test_a_stored_export_with_checksums_opens_and_tells_an_edit(tmp_path):
    """Never regenerate the fixture: users have folders like it."""
    folder = shutil.copytree(FIXTURE.with_name("grouping-v2-checksums"), tmp_path / "g")
    assert Router(folder).assign({"a": ["Take two tablets"]}) == {"a": "health"}
    assert edited_in_export(folder) == []
    (folder / "cluster-0.tmx").write_text("mine")
    assert edited_in_export(folder) == ["cluster-0.tmx"]


@pytest.mark.parametrize("kept", ["g.previous-1", "g/previous-1"])
def test_an_export_without_checksums_is_kept_aside(memories, copy, tmp_path, monkeypatch, kept):
    if "/" in kept:
        monkeypatch.chdir(copy)
    with pytest.warns(UserWarning, match="may have been edited"):
        export_grouping(memories, [0] * 9, copy)
    export_grouping(memories, [0] * 9, copy)
    assert contents(tmp_path / kept) == contents(FIXTURE)
    assert len(list(tmp_path.rglob("*previous*"))) == len(Router(copy).clusters) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": {"shop/returns": 0}}, "lacks the domain"),
        ({"corpus_format": "tmx"}, "TMX names its languages"),
        ({"source_lang": "../en", "target_lang": "it"}, "not a language tag"),
        ({"source_lang": "en", "target_lang": "EN"}, "are both"),
        ({"vocabulary_size": 3}, "vocabulary_size must be"),
        ({"domains": {"a": ["x", ("y", "z")]}, "labels": [0]}, "cannot join"),
    ],
)
def test_bad_arguments_write_nothing(memories, tmp_path, change, message):
    with pytest.raises(ValueError, match=message):
        export_grouping(
            **{"domains": memories, "labels": range(9), **change}, folder=tmp_path / "g"
        )
    assert not any(tmp_path.iterdir())


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "g")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "upgrade textflock"),
        ({"format": "other"}, "holds a other"),
        ({"clusters": []}, "not made for the clusters"),
        ({"clusters": 3}, "damaged"),
        ({"settings": {}}, "damaged"),
    ],
)
def test_an_altered_manifest_is_refused(copy, change, message):
    manifest = copy / "grouping.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        Router(copy)


@pytest.mark.parametrize("name", ["grouping.json", "context.index"])
def test_a_truncated_file_is_refused(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-30])
    with pytest.raises(ValueError, match="damaged"):
        Router(copy)


@pytest.mark.parametrize("name", ["idf", "starts", "columns", "counts"])
@pytest.mark.parametrize("alter", [np.negative, lambda a: a[1:], np.atleast_2d, lambda a: a[:0]])
def test_an_altered_index_is_refused(copy, name, alter):
    header, arrays = load_archive(copy / "context.index", "textflock context index", 1)
    save_archive(
        copy / "context.index", header["format"], 1, header, arrays | {name: alter(arrays[name])}
    )
    with pytest.raises(ValueError, match="damaged"):
        Router(copy)
