import random
import tracemalloc
from itertools import pairwise, permutations

import py3langid
import pytest

from textflock import audit
from textflock._domains.audit.identifier import load_identifier
from textflock._domains.audit.segments import SegmentFacts
from textflock._kernels.arrays import first_places

GERMAN = [
    "Ihre Bestellung wurde gestern verschickt.",
    "Bitte bewahren Sie die Rechnung sorgfältig auf.",
    "Wir erstatten den Betrag innerhalb einer Woche.",
    "Die Lieferung ist ab fünfzig Euro kostenlos.",
]


def found(domains):
    return [(finding.kind, *finding.domains) for finding in audit(domains)]


def shifted(pairs, step):
    return [(s, pairs[(i - step) % len(pairs)][1]) for i, (s, _) in enumerate(pairs)]


def test_clean_memories_have_no_finding(memories):
    assert audit(memories) == []
    assert audit({"one": [("a", "b")], "blank": [("", " x")]}) == []
    assert audit({"one": [""]}) == []


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("swapped", lambda i, s, t: (t, s)),
        ("language", lambda i, s, t: (s, f"{GERMAN[i % 4]} {i}")),
        ("language", lambda i, s, t: (f"{GERMAN[i % 4]} {i}", t)),
        ("language", lambda i, s, t: (s, f"您的订单已经发货，请注意查收{i}。")),
        ("untranslated", lambda i, s, t: (s, s.upper())),
        ("untranslated", lambda i, s, t: (s, "")),
        ("untranslated", lambda i, s, t: (s, s if i % 2 else t)),
    ],
)
def test_a_faulty_memory_is_found_and_no_other(memories, kind, change):
    changed = [change(i, *pair) for i, pair in enumerate(memories["shop/returns"])]
    assert found(memories | {"shop/returns": changed}) == [(kind, "shop/returns")]


def test_copies_and_memories_inside_others(memories):
    cream, mail = memories["health/cream"], memories["software/mail"]
    more = {
        "again": [(s.upper(), f" {t}") for s, t in cream[::-1] + cream[:3]],
        "third": cream[1:],
        "part": mail[:6],
        "stock phrases": mail[:2],
    }
    assert found(memories | more) == [
        ("copy", "health/cream", "again", "third"),
        ("contained", "part", "software/mail"),
    ]


def test_with_no_majority_neither_memory_is_blamed(memories):
    [finding] = audit(
        {"a": [x[::-1] for x in memories["shop/returns"]], "b": memories["health/cream"]}
    )
    assert "check which is right" in finding.detail


def test_plain_text_has_one_side(memories):
    plain = {name: [target for _, target in pairs] for name, pairs in memories.items()}
    [finding] = audit(plain | {"odd": GERMAN})
    assert (finding.kind, finding.domains, finding.share) == ("language", ("odd",), 1)
    assert "reads as de, and not it" in finding.detail


def test_faults_planted_in_real_memories(twelve):
    a, b, c, d, *_ = twelve
    before = found(twelve)
    planted = {
        a: [pair[::-1] for pair in twelve[a]],
        b: [(source, source) for source, _ in twelve[b]],
        "copy": twelve[c],
        "half": twelve[d][::2],
    }
    expected = [("copy", c, "copy"), ("contained", "half", d), ("swapped", a), ("untranslated", b)]
    assert [x for x in found(twelve | planted) if x not in before] == expected


@pytest.mark.parametrize("step", [1, -1, 3, -10])
@pytest.mark.parametrize("start", [0, 40])
def test_shifted_targets_are_found_with_their_place(twelve, step, start):
    given = {name: own[:start] + shifted(own[start:100], step) for name, own in twelve.items()}
    long = [name for name, own in given.items() if len(own) == 100]
    details = {x.domains[0]: x.detail for x in audit(given) if x.kind == "misaligned"}
    assert len(long) >= 6
    assert all(f"{abs(step)} {'later' if step > 0 else 'earlier'}" in details[x] for x in long)
    assert all(abs(int(details[x].split()[2]) - start) <= 13 for x in long)
    assert "misaligned" not in {x.kind for x in audit(twelve)}


def test_a_lost_line_is_found_in_a_short_memory(memories):
    own = memories["health/cream"] + memories["shop/returns"]
    targets = [target for _, target in own[:5] + own[6:]]
    [finding] = audit({"lost": list(zip((s for s, _ in own), targets, strict=False))})
    assert (finding.kind, finding.share) == ("misaligned", pytest.approx(0.8, abs=0.1))


def plain_overlaps(sets):
    """Every pair is compared."""
    names = list(sets)
    share = {(a, b): len(sets[a] & sets[b]) / len(sets[a]) for a, b in permutations(names, 2)}
    inside = {pair for pair, value in share.items() if value >= 0.9}
    mutual = {pair for pair in inside if pair[::-1] in inside}
    group = {name: {name} for name in names}
    for a, b in mutual:
        group |= dict.fromkeys(joined := group[a] | group[b], joined)
    for name in names:
        members = tuple(x for x in names if x in group[name])
        if len(members) > 1 and name == members[0]:
            ranked = tuple(sorted(members, key=lambda x: -len(sets[x])))
            yield "copy", ranked, min(share[a, b] for a, b in mutual if a in members)
    for a in names:
        others = [b for b in names if (a, b) in inside and b not in group[a]]
        if others and len(sets[a]) >= 5:
            others.sort(key=lambda b: (-share[a, b], len(sets[b])))
            yield "contained", (a, *others), share[a, others[0]]


@pytest.mark.parametrize("seed", range(60))
def test_overlaps_are_those_of_comparing_every_pair(seed):
    rng, sets = random.Random(seed), []
    pool = range(rng.choice([30, 150, 1000]))
    for _ in range(rng.randrange(1, 60)):
        if not sets or rng.random() < 0.1:
            sets.append(set(rng.sample(pool, rng.randrange(1, min(len(pool), 200)))))
        else:
            dropped, parent = rng.choice([0, 0.02, 0.05, 0.1, 0.5]), rng.choice(sets[: 1 + seed])
            kept = {x for x in sorted(parent) if rng.random() >= dropped}
            sets.append(kept | set(rng.sample(pool, rng.randrange(not kept, 4))))
    named = {f"m{i}": items for i, items in enumerate(sets)}
    findings = audit({name: [*map(str, items)] * 2 for name, items in named.items()})
    overlaps = [(x.kind, x.domains, x.share) for x in findings if x.kind in ("copy", "contained")]
    assert overlaps == list(plain_overlaps(named))


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("segments_of", "copies"),
    [
        (lambda i: range(12), [3000]),
        (lambda i: [*range(12), 100 + i], [3000]),
        (lambda i: ["OK", f"a{i}", f"b{i}"], []),
    ],
)
def test_memory_does_not_grow_with_the_number_of_pairs(segments_of, copies):
    domains = {str(i): list(map(str, segments_of(i))) for i in range(3000)}
    load_identifier()
    tracemalloc.start()
    try:
        findings = audit(domains)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [len(x.domains) for x in findings if x.kind == "copy"] == copies
    assert peak < 4 * 3000**2 / 2


def test_segments_are_equal_if_their_folded_words_are():
    rng = random.Random(0)
    letters = [*"aAZ[@  \t\x1f\0ß", "SS", *"ΐ\u3000\ud83d"]
    texts = ["".join(rng.choices(letters[: 7 + i % 9], k=rng.randrange(5))) for i in range(3000)]
    segments = [*texts, "ΐ" * 500, *pairwise(texts), *((x, x.upper()) for x in texts)]
    words = [
        [side.casefold().split() for side in ([x] if isinstance(x, str) else x)] for x in segments
    ]
    [numbers], [untranslated] = SegmentFacts.of({"a": segments})
    assert numbers.tolist() == first_places(map(repr, words), len(words)).tolist()
    assert untranslated.tolist() == [bool(x[0]) and x[1:] in ([x[0]], [[]]) for x in words]


def test_languages_are_told_as_py3langid_tells_them(memories):
    pieces = [side.lower() for pairs in memories.values() for pair in pairs for side in pair]
    pieces += ["", "\0", "perche\u0301", "\ud83d", "ja " * 40, "ово је језик", "ovo je jezik"]
    ranks = list(map(py3langid.rank, pieces))
    assert load_identifier().guesses(pieces, lambda _: None) == [rank[0][0] for rank in ranks]
    for code in ("en", "sr", "uz"):
        expected = [rank[0][1] - dict(rank)[code] for rank in ranks]
        assert load_identifier().leads(pieces, code) == pytest.approx(expected, abs=1e-2)
