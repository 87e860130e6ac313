import pytest

from textflock import audit

GERMAN = [
    "Ihre Bestellung wurde gestern verschickt.",
    "Bitte bewahren Sie die Rechnung sorgfältig auf.",
    "Wir erstatten den Betrag innerhalb einer Woche.",
    "Die Lieferung ist ab fünfzig Euro kostenlos.",
]


def found(domains):
    return [(finding.kind, *finding.domains) for finding in audit(domains)]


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
