"""How well mixtures, routing, selection, the audit and splitting do on the real memories."""

from collections import Counter, defaultdict
from functools import partial
from itertools import chain

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import textflock as tf
from benchmarks.domains.memories import real
from benchmarks.isolated import isolated
from benchmarks.tables import duration, figure, megabytes
from textflock._core.tokens.numbering import number_texts
from textflock._readers.texts import read_texts

pytestmark = pytest.mark.filterwarnings("ignore:the text is too small")

SEEDS = range(5)
UNRELATED = "agnews banking77 biomedical hwu64 insurance sib200_en stackoverflow tweet"
SUBJECTS = {
    "business": "odoo oca tryton dolibarr",
    "learning": "moodle",
    "web publishing": "joomla mediawiki",
    "manuals": "debian-handbook manpages python-docs kicad-doc gnome-docs mate-docs",
    "command line": "gnu postgresql git debian-tools linux-tools vim",
    "games": "freeciv",
    "desktop": "kde gnome mozilla cinnamon-spices freedesktop yast",
}


def shuffled(items, rng):
    return [items[i] for i in rng.permutation(len(items))]


def sources(pairs):
    return [source for source, _ in pairs]


def targets(pairs):
    return [target for _, target in pairs]


def everything(domains):
    return list(chain.from_iterable(domains.values()))


class NewDomains:
    """100 domains of at least 150 segments are held out whole, and the rest grouped at k = 20."""

    def __init__(self, data, seed, folder):
        domains, rng = real(data, 2150), np.random.default_rng(seed)
        names = shuffled([name for name, own in domains.items() if len(own) >= 150], rng)[:100]
        self.new = {name: shuffled(domains[name], rng) for name in names}
        self.pool = {name: own for name, own in domains.items() if name not in self.new}
        self.size = len(number_texts(targets(everything(domains))).words) + 2
        labels = tf.group_domains(self.pool, 20)
        tf.export_grouping(self.pool, labels, folder, vocabulary_size=self.size)
        self.router = tf.Router(folder)
        self.tests = [targets(own[100:400]) for own in self.new.values()]
        paths = [*(one.model for one in self.router.clusters.values()), self.router.background]
        models = [tf.NgramModel.from_arpa(path, tokenizer=None) for path in paths]
        # For each new domain, the probabilities of its test tokens under each model.
        self.p = [
            10 ** np.array([np.concatenate(model.word_scores(test)) for model in models])
            for test in self.tests
        ]

    def queries(self, n_lines):
        return {name: sources(own[:n_lines]) for name, own in self.new.items()}


@pytest.fixture(scope="module")
def draws(data, tmp_path_factory):
    return [NewDomains(data, seed, tmp_path_factory.mktemp("export")) for seed in SEEDS]


def spread(values, form):
    return f"{np.mean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def test_known_domains(benchmark, data, table):
    train, test = tf.hold_out(real(data, 200), every=10)
    arguments = tf.cluster_domains(train), train, test
    result = benchmark.pedantic(tf.evaluate, arguments, {"n_clusters": [1, 5, 18, 200]})
    for row in result.to_frame().itertuples():
        columns = {"own cluster": row.perplexity, "the paper's mixture": row.mixture_perplexity}
        columns |= {"fitted mixture": row.adapted_perplexity}
        table("known", {"k": row.k} | {name: f"{x:.2f}" for name, x in columns.items()})


@pytest.mark.long
@pytest.mark.parametrize("n_lines", [1, 10, 100])
def test_new_domains(benchmark, data, table, draws, n_lines):
    others = [read_texts(data / "texts" / f"{name}.tsv.gz").texts for name in UNRELATED.split()]

    def judge(draw, rng):
        router, queries = draw.router, draw.queries(n_lines)
        mixtures = list(map(router.mixture, queries.values()))
        gain = sum(
            np.log(
                [*(m.weights.get(c, 0) for c in router.clusters), m.background] @ p / p[-1]
            ).sum()
            for m, p in zip(mixtures, draw.p, strict=True)
        )
        best = np.array([list(router.clusters)[np.log(p[:-1]).sum(1).argmax()] for p in draw.p])
        analysed = [next(iter(router.distribution(lines)), None) for lines in queries.values()]
        strange = [router.mixture(shuffled(texts, rng)[:n_lines]) for texts in others * 12]
        novelty = np.array([m.novelty for m in mixtures + strange])
        is_strange = np.arange(len(novelty)) >= len(mixtures)
        return {
            "mixture / one model": np.exp(-gain / sum(p.shape[1] for p in draw.p)),
            "`assign` finds the best": np.mean(list(router.assign(queries).values()) == best),
            "the context analyser does": np.mean(analysed == best),
            "`novelty`, AUROC": roc_auc_score(is_strange, novelty),
            "above 1: new domains": np.mean(novelty[~is_strange] > 1),
            "unrelated text": np.mean(novelty[is_strange] > 1),
        }

    rng = np.random.default_rng(0)
    found = benchmark.pedantic(lambda: [judge(draw, rng) for draw in draws])
    forms = dict(zip(found[0], [".3f", ".0%", ".0%", ".3f", ".0%", ".0%"], strict=True))
    row = {name: spread([one[name] for one in found], form) for name, form in forms.items()}
    table("new", {"source lines": n_lines} | row)


@pytest.mark.long
def test_selection(benchmark, table, draws):
    draw, rng = draws[0], np.random.default_rng(0)
    pool = shuffled(targets(everything(draw.pool)), rng)
    ends = np.diff(number_texts(pool).offsets).cumsum() + np.arange(1, len(pool) + 1)
    losses, tokens = Counter(), Counter()

    def judge(name, lines, test):
        model = tf.NgramModel.fit(lines, vocabulary_size=draw.size)
        losses[name] -= model.score(test).sentence_log10.sum()
        tokens[name] += (count := len(number_texts(lines).ids) + len(lines)) / len(draw.tests)
        return count

    samples = list(draw.queries(100).values())
    benchmark.pedantic(tf.select, (draw.pool, samples[0]))
    for sample, test, p in zip(samples, draw.tests, draw.p, strict=True):
        chosen = targets(everything(tf.select(draw.pool, sample)))
        count = judge("`select`, 5%", chosen, test)
        judge("a random 5%", pool[: len(chosen)], test)
        judge("as many tokens at random", pool[: np.searchsorted(ends, count) + 1], test)
        losses["the best single cluster, in hindsight"] -= np.log10(p[:-1]).sum(axis=1).max()
        losses["the whole pool"] -= np.log10(p[-1]).sum()
    tokens["the whole pool"] = ends[-1]
    perplexities = {x: 10 ** (losses[x] / sum(p.shape[1] for p in draw.p)) for x in losses}
    for name, perplexity in perplexities.items():
        row = {"trained on": name, "mean tokens": f"{tokens[name]:,.0f}" if tokens[name] else ""}
        row |= {"perplexity": figure(perplexity)}
        table("select", row | {"of a random 5%": f"{perplexity / perplexities['a random 5%']:.2f}"})


def planted(data, rng):
    """The memories with faults, and each fault's name, kind and domains."""
    domains, faults = dict(real(data, 2150)), []
    flagged = {name for finding in tf.audit(domains) for name in finding.domains}
    names = iter(shuffled([name for name in domains if name not in flagged], rng))
    foreign = [read_texts(data / "texts" / f"{x}.tsv.gz").texts for x in ("gnad_de", "thucnews_zh")]
    german, chinese = ([text[:80] for text in texts] for texts in foreign)
    english = sources(everything(domains))

    def into(texts):
        return lambda pair: (pair[0], texts[rng.integers(len(texts))])

    added = {
        ("a copy", "copy"): lambda own: own,
        ("a copy, shuffled, in capitals, less 5%", "copy"): lambda own: [
            (s.upper(), t.upper()) for s, t in shuffled(own, rng)[len(own) // 20 :]
        ],
        ("half of a memory", "contained"): lambda own: shuffled(own, rng)[: len(own) // 2],
    }
    changed = {
        ("sides swapped", "swapped"): lambda pair: pair[::-1],
        ("German targets", "language"): into(german),
        ("Chinese targets", "language"): into(chinese),
        ("other English for targets", "language"): into(english),
        ("sources for targets", "untranslated"): lambda pair: (pair[0], pair[0]),
    }
    for _ in range(20):
        for (fault, kind), make in added.items():
            name = next(names)
            domains[f"planted/{name}"] = make(domains[name])
            faults.append((fault, kind, {name, f"planted/{name}"}))
        for (fault, kind), change in changed.items():
            name = next(names)
            domains[name] = list(map(change, domains[name]))
            faults.append((fault, kind, {name}))
        for (fault, kind), change in changed.items():
            own = domains[name := next(name for name in names if len(domains[name]) >= 50)]
            domains[name] = own[: len(own) // 2] + list(map(change, own[len(own) // 2 :]))
            faults.append((f"{fault}, in half", kind, {name}))
        for (fault, kind), change in changed.items():
            own = domains[name := next(name for name in names if len(domains[name]) >= 50)]
            domains[name] = [change(x) if rng.random() < 0.5 else x for x in own]
            faults.append((f"{fault}, in a random half", kind, {name}))
        for fault, start in {"targets shifted": 0, "targets shifted, in half": 0.5}.items():
            own = domains[name := next(names)]
            first, step = int(start * len(own)), rng.choice([-3, -2, -1, 1, 1, 2, 3])
            moved = np.roll(np.array(targets(own[first:]), object), step)
            domains[name] = own[:first] + list(zip(sources(own[first:]), moved, strict=True))
            faults.append((fault, "misaligned", {name}))
    return domains, faults


def still_found(faults, findings):
    """No language is planted in the sources, where a list of names may raise a false alarm."""
    findings = [x for x in findings if "source side reads" not in x.detail]
    return Counter(
        fault
        for fault, kind, names in faults
        if any(x.kind == kind and names <= set(x.domains) for x in findings)
    )


@pytest.mark.long
def test_audit(benchmark, data, table):
    every, (domains, faults) = real(data, 2150), planted(data, np.random.default_rng(0))
    found = still_found(faults, tf.audit(domains))
    cleaning = benchmark.pedantic(tf.clean, (domains,))
    left = still_found(faults, tf.audit(cleaning.domains))
    edited, units = {(x.domain, x.place) for x in cleaning.edits}, defaultdict(Counter)
    for fault, kind, names in faults:
        for name in names if kind not in ("copy", "contained") else ():
            for place, (was, now) in enumerate(zip(every[name], domains[name], strict=True)):
                if was[0].casefold() != was[1].casefold():  # which is neither
                    units[fault, was != now][(name, place) in edited] += 1
    for fault, count in Counter(fault for fault, _, _ in faults).items():
        row = {"planted fault": fault, "found": f"{found[fault]} of {count}"}
        row |= {"found after `clean`": left[fault]}
        for name, is_faulty in {"faulty units changed": True, "sound ones changed": False}.items():
            own = units[fault, is_faulty]
            row[name] = f"{own[True] / own.total():.1%}" if own.total() >= 300 else ""
        table("audit", row)


@pytest.mark.long
@pytest.mark.parametrize("case", ["real", "copies", "near copies", 'all share "OK"'])
def test_audit_at_size(data, table, case):
    """In a new process, so that it includes loading the model of languages."""
    every = real(data, 2150)
    pairs = list(dict.fromkeys(chain.from_iterable(every.values())))
    memory_at = {
        "copies": lambda i: pairs[:30],
        "near copies": lambda i: [*pairs[: i % 30], *pairs[i % 30 + 1 : 30], pairs[30 + i]],
        'all share "OK"': lambda i: [("OK", "OK"), *pairs[29 * i : 29 * i + 29]],
    }.get(case)
    for size in (2000, 8000) if memory_at else (len(every),):
        domains = {str(i): memory_at(i) for i in range(size)} if memory_at else every
        run = min((isolated(partial(tf.audit, domains)) for _ in range(3)), key=lambda x: x.seconds)
        row = {"memories": case, "how many": f"{size:,}", "time": duration(run.seconds)}
        table("audit-time", row | {"memory": megabytes(run.memory)}, keys=2)


def unrelated_pairs(domains, count, rng):
    """Memories of at least 200 segments on different subjects, each cut to at most 1,000."""
    by_subject = [
        [x for x in domains if x.split("/")[0] in families.split() and len(domains[x]) >= 200]
        for families in SUBJECTS.values()
    ]
    for _ in range(count):
        names = [shuffled(own, rng)[0] for own in shuffled(by_subject, rng)[:2]]
        first, second = (shuffled(domains[name], rng)[:1000] for name in names)
        yield shuffled(first + second, rng), set(first)


def share_right(parts, first):
    """If the parts are right, each is one memory's. Beyond the two largest, all count as wrong."""
    if len(parts) == 1:
        return 0
    a, b = (Counter(x in first for x in part) for part in sorted(parts, key=len)[-2:])
    return max(a[True] + b[False], a[False] + b[True]) / sum(map(len, parts))


@pytest.mark.long
def test_splitting(benchmark, data, table):
    domains = real(data, 2150)
    pairs = list(unrelated_pairs(domains, 100, np.random.default_rng(1)))
    for name, options in {
        "by itself": {},
        "`max_parts=2`": {"max_parts": 2},
        "`n_parts=2`": {"n_parts": 2},
    }.items():
        splits = [list(tf.split_domains({"x": x}, **options).values()) for x, _ in pairs]
        right = np.array(
            [share_right(x, first) for x, (_, first) in zip(splits, pairs, strict=True)]
        )
        row = {"100 mixed pairs": name, "split": sum(len(x) > 1 for x in splits)}
        row |= {"with 88% right": (right >= 0.88).sum()}
        table("split", row | {"median right, if split": f"{np.median(right[right > 0]):.0%}"})
    unmixed = {name: own for name, own in domains.items() if len(own) >= 200}
    parts = benchmark.pedantic(tf.split_domains, (unmixed,))
    whole = sum(name in parts for name in unmixed)
    row = {"unmixed memories": len(unmixed), "left whole": f"{whole} ({whole / len(unmixed):.0%})"}
    table("whole", row | {"time": duration(benchmark.stats["min"])})
