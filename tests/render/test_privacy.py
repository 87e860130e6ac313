"""What is made to be passed on gives away no contact details, no paths and no word order."""

import json
import os
import pickle
import re
import shlex
import shutil
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

import textflock
from tests.cli.running import MEMORIES, TICKETS, read_table, run, write_table
from tests.texts.planted import classes, planted
from tests.texts.tiny_model import write_model
from textflock._core.tokens.contacts import mask_texts

pytestmark = pytest.mark.unsanitized

# Each with a part by which it could be known.
PRIVATE = {
    "+44 (0)20 7946 0958": "7946",
    "(415) 555-0132": "0132",
    "06.12.34.56.78": "34.56",
    "030/9018204": "9018204",
    "０９０－７３１４－８２６５": "7314",
    "٠٧٩٤٦٠٩٥٨١": "٤٦٠٩",
    "4111 1111 1111 1111": "4111",
    "GB29 NWBK 6016 1331 9268 19": "NWBK",
    "1Z999AA10123456784": "999AA",
    "jo.quixley+shop@example.org": "quixley",
    "zibeth [at] example [dot] org": "zibeth",
    "wyvern＠example.org": "wyvern",
    "@ottoline": "ottoline",
    "https://example.org/u/perpetua?key=1": "perpetua",
    "192.0.2.117": "2.117",
    "10.0.0.1": "0.0.1",
    "090ー7771ー5678": "7771",
    "555\u2009_2468 -- 99": "2468",
    "12.34.57": "34.57",
    "用户@例子.中国": "用户",
    "nguyễn.văn@example.vn": "nguy",
    "d'arblay%40example.org": "arblay",
    "kerrich&#64;example.org": "kerrich",
    "marwood @ example.org": "marwood",
    "221B Bakerloo Street": "bakerloo",
    "742 Evergreen Drive": "evergreen",
    "Lindenstraße 12": "linden",
}


@pytest.mark.parametrize(
    "private",
    [
        *PRIVATE,
        *("350 5th Avenue", "PO Box 12", "Via Roma 3", "5 N Main St", "12 MAIN STREET"),
        *("2001:db8::ff00:42", "2001:db8:0:1::", "4111,1111,1111,1111", "jo.doe @example.org"),
    ],
)
def test_a_contact_detail_or_long_number_is_masked_whole(private):
    [text] = mask_texts([f"Reach me: {private}, thanks"])
    assert text.startswith("Reach me: [")
    assert text.endswith("], thanks")
    assert text.count("[") == 1


@pytest.mark.parametrize(
    "text",
    [
        "On 2026-01-03 14:30, 3. 1. 2026 and 03/01/26",
        "Paid 1,299.00 and 1299.50 in 2025-2026",
        "Error 404 on Windows 11, version 3.11.7",
        "1 March 2026 10:00, 2026-03-31 - 2026-04-02, € 150.000, $123456.78 and acme_20260101",
        "Meet @ 5.30, or look (at) this",
        "See Amazon.com at 5",
        "March 12 2024, 03/2024, 15.03.2024 14.30 Uhr, 1 250 000 € and 123456,78 €",
        "Windows 10 Google Drive, 2 Hard Drive failures, Via Email 2 times, a 2 way street",
    ],
)
def test_dates_amounts_and_short_numbers_stay(text):
    assert mask_texts([text]) == [text]


@pytest.mark.parametrize("text", ["{} $20", "{} € 5", "20 € {}", "ip:{}:22"])
@pytest.mark.parametrize("number", ["4155550134", "415.555.0134", "12345678", "10.0.0.1"])
def test_what_stands_beside_a_number_does_not_excuse_it(text, number):
    assert mask_texts([text.format(number)]) == [text.format("[number]")]


@pytest.mark.parametrize("form", ["KB503444{}", "w12345{} 2", "0x8007000{}", "t{}w12345"])
def test_a_name_with_digits_still_tells_topics_apart(form):
    texts = [
        f"error {form.format(i % 2)} {word}" for i, word in enumerate(["cat"] * 4 + ["dog"] * 4)
    ]
    topics = textflock.cluster_texts(texts, 4, random_state=0)
    assert form.format(1).split()[0].lower() in topics.vectorizer.vocabulary_
    assert mask_texts(texts[:1]) == ["error [number] cat"]


def held_by(path):
    with zipfile.ZipFile(path) as archive:
        return json.dumps(json.loads(archive.read("header.json")), ensure_ascii=False)


@pytest.fixture
def private_tickets(tickets, tmp_path):
    details = list(PRIVATE)
    texts = [f"{text} {details[i % len(details)]}" for i, text in enumerate(tickets.texts)]
    texts.append("parcel " * 284 + "call 020 7946 0958")  # where the page cuts it short
    (tmp_path / "secret-folder").mkdir()
    rows = [(text, details[i % 2]) for i, text in enumerate(texts)]
    return texts, write_table(tmp_path / "secret-folder/in.csv", ["text", "label"], [(), *rows])


@pytest.mark.parametrize("command", ["texts", "assign", "compare", "python"])
def test_neither_the_report_nor_the_model_has_them(private_tickets, tmp_path, command, no_figures):
    (texts, path), out = private_tickets, tmp_path / "out"
    if command == "python":
        out.mkdir()
        topics = textflock.cluster_texts(texts, 4, representation="tfidf", random_state=0)
        textflock.write_report(topics, texts, out / "report.html")
        topics.save(out / "topics.model")
    elif command == "assign":
        run("texts", TICKETS, "-k", 4, "--out", tmp_path / "old")
        run("assign", tmp_path / "old", path, "--update", f"--out={out}")
    else:
        options = ["-k", 4] if command == "texts" else ["--runs=1", "--method=kmeans"]
        run(command, path, *options, "--out", out)
    page = (out / "report.html").read_text()
    data = json.loads(page.split('id="data">')[1].split("</script>")[0])
    for made in ("input_sha256", "versions") if data["run"] else ():
        del data["run"][made]
    shown = json.dumps(data, ensure_ascii=False)
    shown += "" if command == "compare" else held_by(out / "topics.model")
    strings = " ".join(re.findall(r'"((?:[^"\\]|\\.)*)"', shown)).lower()
    strings = re.sub(r"\b[0-9a-f]{16}\b", "", strings)  # digests
    assert [part for part in PRIVATE.values() if part.lower() in strings] == []
    assert "[e-mail]" in page
    assert "secret-folder" not in page
    assert str(tmp_path) not in page
    if command in ("texts", "assign"):
        assert [row["text"] for row in read_table(out / "labels.csv")] == texts


def test_the_name_of_a_new_topic_is_masked_in_the_headline(tmp_path, no_figures):
    words = ["today", "again", "laptop", "desktop", "morning", "twice", "office", "home", "urgent"]
    rows = [(f"crash after update KB5034441 {word}",) for word in words]
    new = write_table(tmp_path / "new.csv", ["text"], rows)
    run("texts", TICKETS, "-k", 4, "--out", tmp_path / "old")
    for form in ("masked", "full"):
        run("assign", tmp_path / "old", new, "--update", "--report", form, "--out", tmp_path / form)
        page = (tmp_path / form / "report.html").read_text()
        assert ("New topics: update kb5034441." in page) == ("5034441" in page) == (form == "full")
        assert "New topics: update " in page


def test_the_full_form_hides_nothing(private_tickets, tmp_path):
    run("texts", private_tickets[1], "-k", 4, "--report", "full", "--out", tmp_path)
    assert all(
        x in (tmp_path / "report.html").read_text() for x in [*list(PRIVATE)[:9], "secret-folder"]
    )


def test_the_summary_has_only_the_examples(opened, tickets, tmp_path):
    run("texts", TICKETS, "-k", 4, "--report", "summary", "--out", tmp_path)
    topics = textflock.TextClusters.load(tmp_path / "topics.model")
    examples = {row for k in topics.levels for rows in topics.at(k).typical for row in rows}
    content = (tmp_path / "report.html").read_text()
    assert {i for i, x in enumerate(tickets.texts) if json.dumps(x) in content} == examples
    assert len(examples) < len(tickets.texts)
    shown = opened(tmp_path).locator("body").inner_text()
    assert all(name in shown for name in topics.names)
    assert "Repeat this run" not in shown


@pytest.mark.parametrize("command", ["domains -k3", "evaluate -k3", "audit"])
def test_so_has_that_of_memories(opened, tmp_path, command, no_figures):
    run(*command.split(), MEMORIES, "--report", "summary", "--out", tmp_path)
    assert opened(tmp_path).locator("main > *").count() == 1


def test_texts_with_no_topic_are_listed_apart(opened, tickets, tmp_path):
    rows = [(f"2026-01-{1 + i % 9:02}", x) for i, x in enumerate([*tickets.texts, "", "of the"])]
    path = write_table(tmp_path / "in.csv", ["day", "text"], rows)
    run("texts", path, "-k", 4, "--date-column", "day", "--out", tmp_path)
    last = opened(tmp_path).locator("table.topics tr").last.inner_text().split()
    assert last[:5] == ["-1", "None", "of", "these", "2"]


def test_an_engines_arguments_and_saved_trees_folders_stay_out(mt, tree, tmp_path):
    (folder := tmp_path / "secret-folder").mkdir()
    tree.save(folder / "mine.tree")
    engine = shlex.join([sys.executable, "-c", "print(open(0).read(), end='')", "--token=hunter2"])
    run(
        "evaluate",
        MEMORIES,
        "-k3",
        "--tree",
        folder / "mine.tree",
        "--engine",
        engine,
        "--out",
        tmp_path,
    )
    page = (tmp_path / "report.html").read_text()
    assert "mine.tree" in page
    assert not any(x in page for x in ("hunter2", "secret-folder", sys.executable, str(MEMORIES)))


def test_memories_stay_distinct(opened, tmp_path, monkeypatch, no_figures):
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(["a/tm/x", "b/tm/x", "a/tm/job-1234567", "a/tm/job-7654321"]):
        (path := tmp_path / f"{name}.txt").parent.mkdir(exist_ok=True, parents=True)
        path.write_text(f"word{number} and more")
    run("domains", "a/tm", "b/tm", "-k", 2, "--out", "out")
    shown = sorted(opened(tmp_path / "out").locator(".leaf").all_inner_texts())
    assert shown == ["a/tm/x", "b/tm/x", "job-[number] (no. 3)", "job-[number] (no. 4)"]


def test_an_index_of_addresses_is_not_saved(tickets, tmp_path):
    texts = pd.Series(tickets.texts, [f"customer{i}@example.org" for i in range(80)])
    with pytest.warns(UserWarning, match="index holds e-mail addresses"):
        textflock.cluster_texts(texts, 4).save(tmp_path / "model")
    assert "example.org" not in held_by(tmp_path / "model")


def test_a_model_holds_no_path_and_knows_its_embedding_model(tmp_path, monkeypatch):
    (folder := tmp_path / "secret-folder").mkdir()
    write_model(folder, {})
    texts = ["a a b", "a b", "c A", "c c A"]
    topics = textflock.cluster_texts(texts, 2, embeddings=folder, random_state=0)
    topics.save(path := tmp_path / "topics.model")
    assert "secret-folder" not in held_by(path)
    expected = topics.predict(texts).tolist()
    assert textflock.TextClusters.load(path).predict(texts).tolist() == expected

    moved = shutil.move(folder, tmp_path / "moved")
    with pytest.raises(ValueError, match="folder is not known here"):
        textflock.TextClusters.load(path).predict(texts)
    assert textflock.TextClusters.load(path).predict(texts, embeddings=moved).tolist() == expected

    folder.mkdir()
    write_model(folder, {"1_Pooling/config.json": {"pooling_mode_cls_token": True}})
    with pytest.raises(ValueError, match="not the embedding model"):
        textflock.TextClusters.load(path).predict(texts)


def test_texts_that_differ_only_in_long_numbers_are_told_apart_without_them(tmp_path):
    with pytest.warns(UserWarning, match="long numbers"):
        found = textflock.cluster_texts([f"order 7730195{i}" for i in range(3)], 3)
    found.save(tmp_path / "model")
    assert "7730195" not in held_by(tmp_path / "model")


def test_no_stored_vocabulary_spells_a_text(tmp_path):
    secret = "zebra will buy mango on friday 我们收购"
    textflock.export_grouping({"m": [(secret, secret)]}, [0], tmp_path / "g")
    stems = json.loads(held_by(tmp_path / "g/context.index"))["stems"]
    assert stems == sorted(stems)
    assert all(b"zebrawill" not in path.read_bytes() for path in (tmp_path / "g").iterdir())

    first = textflock.cluster_texts([secret] * 3 + ["tax law"], 2, random_state=0)
    for topics in (first, pickle.loads(pickle.dumps(first.update(["yak mango buy apple"] * 3)))):
        topics.save(tmp_path / "model")
        header = json.loads(held_by(tmp_path / "model"))
        assert all(header[name] == sorted(header[name]) for name in ("vocabulary", "phrases"))
        with np.load(tmp_path / "model") as arrays:
            for name in ("counts", "phrase_counts"):
                rows = np.split(arrays[f"{name}.indices"], arrays[f"{name}.indptr"][1:])
                assert all((np.diff(row) > 0).all() for row in rows)


@pytest.mark.parametrize("form", ["masked", "summary"])
def test_names_of_corpora_and_groupings_are_masked(form, tmp_path, monkeypatch, no_figures):
    monkeypatch.chdir(tmp_path)
    card, address, domains = (
        "4111111111111111",
        "anna@example.com",
        textflock.read_domains(MEMORIES),
    )
    (tmp_path / "secret-folder").mkdir()
    textflock.cluster_domains(domains).save(tree := f"secret-folder/{card}.tree")
    options = "--report", form, "--out"
    run(
        "compare", shutil.copy(TICKETS, f"{card}.tsv"), "--runs=1", "--method=kmeans", *options, "a"
    )
    run("evaluate", MEMORIES, "--tree", tree, *options, "b")
    with pytest.warns(UserWarning, match="has seen the test"):
        found = textflock.recommend_grouping(
            domains, groupings=dict.fromkeys([address, os.path.abspath(tree)], (0, 1, 2) * 3)
        )
    textflock.write_report(found, None, "c.html", form=form)
    for page in ("a/report.html", "b/report.html", "c.html"):
        shown = (tmp_path / page).read_text("utf-8")
        assert [x for x in (card, address, "secret-folder") if x in shown] == [], page


def test_no_part_of_an_address_in_a_files_name_shows(tmp_path, no_figures):
    path = shutil.copy(TICKETS, tmp_path / "bob@acme.com.tsv")
    run("compare", path, "--runs=1", "--method=kmeans", "--out", tmp_path / "out")
    assert "bob@acme" not in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_summary_holds_no_signature_that_it_does_not_show(tmp_path):
    texts = [f"{text}\nRegards\nThe Lighthouse Keeper" for text in planted(classes(240))]
    topics, path = textflock.cluster_texts(texts, 12), tmp_path / "report.html"
    for form, is_there in (("masked", True), ("summary", False)):
        textflock.write_report(topics, texts, path, form=form)
        assert ("Lighthouse" in path.read_text("utf-8")) == is_there
