import math
import pickle
import random

import numpy as np
import pytest

from tests.domains.test_audit import GERMAN, found, shifted
from textflock import Edit, Finding, audit, clean, read_domains
from textflock._kernels.faulty_runs import chances_of_fault

NAME = "shop/returns"


def places(cleaning, kind):
    assert {(x.domain, x.kind) for x in cleaning.edits} == {(NAME, kind)}
    return [x.place for x in cleaning.edits]


def test_sound_memories_stay_as_they_are(memories):
    cleaning = clean(memories)
    assert (cleaning.domains, cleaning.edits, cleaning.unmended) == (memories, [], [])
    assert cleaning.to_frame().empty


@pytest.mark.parametrize("faulty", [slice(None), slice(6, None), slice(3, 9)])
@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("swapped", lambda i, s, t: (t, s)),
        ("language", lambda i, s, t: (s, f"{GERMAN[i % 4]} {i}")),
        ("untranslated", lambda i, s, t: (s, s)),
    ],
)
def test_only_the_faulty_units_change(memories, kind, change, faulty):
    own = memories[NAME]
    chosen = list(range(len(own))[faulty])
    given = [change(i, *pair) if i in chosen else pair for i, pair in enumerate(own)]
    cleaning = clean(memories | {NAME: given})
    assert places(cleaning, kind) == chosen
    left = own if kind == "swapped" else [x for i, x in enumerate(own) if i not in chosen]
    assert cleaning.domains == {name: x for name, x in (memories | {NAME: left}).items() if x}
    assert cleaning.unmended == audit(cleaning.domains) == []


def test_a_copy_loses_only_what_another_memory_keeps(memories):
    cream, mail, extra = memories["health/cream"], memories["software/mail"], ("Yes", "Sì")
    more = {"again": cream[::-1], "grown": [*mail, extra], "part": memories[NAME][:6]}
    cleaning = clean(memories | more)
    assert cleaning.domains == {
        name: own for name, own in (memories | {"grown": more["grown"]}).items() if own is not mail
    }
    assert Edit("part", 5, "contained", NAME) in cleaning.edits
    nearly = clean(memories | {"nearly": [*cream[1:], extra]})
    assert nearly.domains == memories | {"nearly": [extra]}


def test_a_fault_that_another_hid_is_mended_too(memories):
    backwards = memories | {"backwards": [pair[::-1] for pair in memories[NAME]]}
    assert found(backwards) == [("swapped", "backwards")]
    assert clean(backwards).domains == memories


def test_with_no_majority_nothing_is_turned_unless_a_person_says_so(memories):
    two = {"a": [x[::-1] for x in memories[NAME]], "b": memories["health/cream"]}
    cleaning = clean({name: list(own) for name, own in two.items()})
    assert (cleaning.edits, [x.kind for x in cleaning.unmended]) == ([], ["swapped"])
    told = clean(two, [Finding("swapped", ("a",), math.nan, "")])
    assert told.domains == {"a": memories[NAME], "b": two["b"]}


@pytest.mark.parametrize("n_german", [1, 2])
def test_with_no_majority_no_language_is_left_out(memories, n_german):
    own = list(memories[NAME])
    german = [(s, f"{GERMAN[i % 4]} {i}") for i, (s, _) in enumerate(own)]
    given = {"a": own, "b": german} if n_german == 1 else {"a": own + german[:8]}
    cleaning = clean(given)
    assert (cleaning.edits, [x.kind for x in cleaning.unmended]) == ([], ["language"])
    assert clean(given, cleaning.unmended).edits


def test_a_finding_of_language_is_about_its_own_side(memories):
    own, german = memories[NAME], [f"{GERMAN[i % 4]} {i}" for i in range(12)]
    mixed = [(german[i], t) if i < 6 else (s, german[i]) for i, (s, t) in enumerate(own)]
    faulty = memories | {NAME: mixed}
    source, target = (x for x in audit(faulty) if x.kind == "language")
    assert places(clean(faulty, [source]), "language") == list(range(6))
    assert places(cleaning := clean(faulty, [target]), "language") == list(range(6, len(own)))
    assert [(x.kind, x.share) for x in cleaning.unmended] == [("language", 1)]


def test_a_person_may_turn_a_memory_of_which_one_unit_looks_swapped(memories):
    own = [*memories[NAME], ("Il rimborso arriva entro una settimana.", "It comes in a week.")]
    cleaning = clean(memories | {NAME: own}, [Finding("swapped", (NAME,), math.nan, "")])
    assert cleaning.domains[NAME] == [pair[::-1] for pair in own]
    assert [(x.kind, x.domains) for x in cleaning.unmended] == [("swapped", (NAME,))]


def test_only_given_findings_are_acted_on(memories):
    faulty = memories | {"again": memories[NAME], "same": [(s, s) for s, _ in memories[NAME]]}
    copy, _ = audit(faulty)
    assert clean(faulty, [copy]).domains.keys() == faulty.keys() - {"again"}
    assert clean(faulty, []).domains == faulty
    with pytest.warns(UserWarning, match=r"no segment with the fault in shop/returns \(misal"):
        assert clean(faulty, [Finding("misaligned", (NAME,), 1, "")]).unmended


@pytest.mark.parametrize(
    ("findings", "message"),
    [
        ([("copy", NAME)], "must be as `audit` gives them"),
        (3, "must be as `audit` gives them"),
        ([Finding("odd", (NAME,), 1, "")], "kind of a finding"),
        ([Finding("swapped", ("nobody",), 1, "")], "'nobody', which is not in the input"),
        ([Finding("copy", (NAME,), 1, "")], "names no others"),
    ],
)
def test_bad_findings_are_refused(memories, findings, message):
    with pytest.raises(ValueError, match=message):
        clean(memories, findings)


def test_a_shifted_run_is_left_out_of_a_real_memory(twelve):
    name = max(twelve, key=lambda x: len(twelve[x]))
    own = twelve[name][:200]
    cleaning = clean({name: own[:100] + shifted(own[100:], 1)})
    assert {x.kind for x in cleaning.edits} == {"misaligned"}
    assert cleaning.domains[name] == own[: len(cleaning.domains[name])]
    assert len(cleaning.domains[name]) >= 98


@pytest.mark.parametrize("ending", ["intl/languageNames", "iso_639-5", "payment_worldline"])
def test_a_list_of_names_is_not_taken_out_as_foreign(data, ending):
    every = read_domains(data / "memories" / "en-it.tsv.xz")
    [names] = [name for name in every if name.endswith(ending)]
    others = (data / "memories" / "en-it-12.txt").read_text().split()
    cleaning = clean({name: every[name] for name in [names, *others]})
    assert [x for x in cleaning.edits if (x.domain, x.kind) == (names, "language")] == []
    assert ("language", (names,)) in [(x.kind, x.domains) for x in cleaning.unmended]


def test_a_cleaning_survives_a_pickle(memories):
    cleaning = clean(memories | {"again": memories[NAME]})
    again = pickle.loads(pickle.dumps(cleaning))
    assert (again.domains, again.edits) == (cleaning.domains, cleaning.edits)


@pytest.mark.parametrize("seed", range(5))
def test_neighbours_count_only_if_faults_come_in_runs(seed):
    rng, silent = random.Random(seed), np.arange(10, 400, 20)
    for faulty, expected in [
        (np.arange(400) // 100 % 2 == 1, np.arange(400) // 100 % 2),
        (np.array([rng.random() < 0.2 for _ in range(400)]), np.full(400, 0.2)),
    ]:
        odds = np.where(faulty, 1e4, 1e-4)
        odds[silent] = 1
        chances = chances_of_fault(odds)
        assert chances[silent] == pytest.approx(expected[silent], abs=0.2)
        assert (np.delete(chances, silent) > 0.5).tolist() == np.delete(faulty, silent).tolist()
    assert len(chances_of_fault(np.empty(0))) == 0
