from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from tests.readers import documents
from textflock import evaluate, read_domains, term_conflicts
from textflock._domains.terminology import list_conflicts

DOMAINS = {
    "a": [("_Open...", "_Apri…"), ("Folder", "Cartella"), ("Save", "Salva"), ("100", "100")],
    "b": [("open", "Apri"), ("Folder:", "Directory:"), ("Folder", "Cartella"), ("100", "cento")],
    "c": [("&Open", "Aperto"), ("FOLDER", "cartella"), ("Sa&ve", "Sal&va (&S)"), "plain"],
    "d": [("four words are long", "x"), ("four words are long", "y"), ("Save", "…"), ("a\0", "b")],
}


def test_conflicts_name_each_translation_and_who_uses_it():
    folder, opening = term_conflicts(DOMAINS)
    assert (folder.term, folder.cluster, folder.uses, folder.outvoted) == ("Folder", None, 4, 1)
    assert folder.translations == {"Cartella": {"a": 1, "b": 1, "c": 1}, "Directory": {"b": 1}}
    assert (opening.term, opening.domains) == ("Open", ["a", "b", "c"])
    assert list(opening.translations) == ["Apri", "Aperto"]


def test_with_labels_only_what_meets_in_a_cluster_conflicts():
    [conflict] = term_conflicts(DOMAINS, {"a": "x", "b": "x", "c": "y", "d": "y"})
    assert (conflict.term, conflict.cluster, conflict.domains) == ("Folder", "x", ["a", "b"])


def test_an_ampersand_between_capitals_is_no_shortcut():
    [conflict] = term_conflicts({"a": [("R&D", "R&S"), ("R&D", "R&S;"), ("R&D", "Ricerca")]})
    assert (conflict.term, list(conflict.translations)) == ("R&D", ["R&S", "Ricerca"])


def test_little_or_plain_text():
    assert term_conflicts({"a": [("one two three four five", "x")]}) == []
    with pytest.raises(ValueError, match="pairs"):
        term_conflicts({"a": ["x"]})


@pytest.mark.parametrize("seed", range(5))
def test_the_outvoted_share_is_a_plain_count(seed):
    rng = np.random.default_rng(seed)
    domains = {
        f"d{d}": [(f"s{s}", f"t{t}") for s, t in rng.integers([40, 3], size=(25, 2))]
        for d in range(6)
    }
    labels = [0, 1, 0, 1, 2, 0]
    users, votes = defaultdict(set), defaultdict(Counter)
    for label, (name, pairs) in zip(labels, domains.items(), strict=True):
        for source, target in pairs:
            users[source].add(name)
            votes[source, label][target] += 1
    shared = [counts for (source, _), counts in votes.items() if len(users[source]) > 1]
    expected = 1 - sum(max(x.values()) for x in shared) / sum(x.total() for x in shared)
    assert evaluate(labels, domains, domains).outvoted_share == pytest.approx([expected])
    found = {(x.term, x.cluster): x.outvoted for x in term_conflicts(domains, labels)}
    assert found == {key: x.total() - max(x.values()) for key, x in votes.items() if len(x) > 1}


def test_the_underscores_of_a_name_are_no_shortcut_marks():
    sources = ["user_name", "username", "MAX_SIZE", "MAXSIZE", "Sa_ve", "Save", "_open", "open"]
    found = term_conflicts({"a": [(source, f"t{i}") for i, source in enumerate(sources)]})
    assert {conflict.term for conflict in found} == {"Save", "open"}


def test_a_conflict_names_its_files_and_units(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pairs = [("Lone", ""), ("Open", "Apri"), ("A long line of text", "x"), ("_Open", "Apri")]
    Path("a.tmx").write_text(documents.tmx(pairs))
    Path("b.csv").write_text("source,target\n\nClose,Chiudi\nOpen,Aperto\n")
    with pytest.warns(UserWarning, match="a side is missing"):
        domains = read_domains(".")
    [conflict] = term_conflicts(domains | {"typed": [("Open", "Apri")]})
    assert conflict.units == (("Apri", "a.tmx", 2), ("Apri", "a.tmx", 4), ("Aperto", "b.csv", 4))
    assert list_conflicts([conflict])["units"] == ["a.tmx: 2, 4", "b.csv: 4"]
    del domains["a"][:2]
    assert term_conflicts(domains)[0].units[0] == ("Apri", "a.tmx", 4)
