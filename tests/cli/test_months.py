"""Next month's run of each command."""

import json

import pytest

from tests.cli.running import EXAMPLES, MEMORIES, read_table, run, strict, write_table
from textflock import NgramModel, Router

pytestmark = pytest.mark.usefixtures("no_figures")

COMMANDS = ["domains", "evaluate", "export"]
TABLES = {"domains": ("assignments.csv", "refined"), "evaluate": ("decision.csv", "cluster")}


def table_of(path, domains):
    rows = [(name, *pair) for name, pairs in domains.items() for pair in pairs]
    return write_table(path, ["domain", "source", "target"], rows)


def ids_in(folder, command):
    if command == "export":
        return {x: str(k) for k, one in Router(folder).clusters.items() for x in one.domains}
    name, column = TABLES[command]
    return {row["domain"]: row[column] for row in read_table(folder / name)}


@pytest.fixture
def last_month(memories, tmp_path):
    old = {name: own for name, own in memories.items() if name != "health/cream"}
    return table_of(tmp_path / "old.csv", old | {"shop/returns": old["shop/returns"][:-1]})


@pytest.mark.parametrize("first", COMMANDS)
@pytest.mark.parametrize("second", COMMANDS)
def test_any_command_goes_on_from_any(last_month, tmp_path, first, second):
    run(first, last_month, "-k", 3, "--out", old := tmp_path / "old")
    result = run(second, MEMORIES, "--previous", old, "--out", new := tmp_path / "new", "--json")
    before, update = ids_in(old, first), strict(result.stdout)["update"]
    health, shop = int(before["health/syrup"]), int(before["shop/returns"])
    assert ids_in(new, second) == before | {"health/cream": str(health)}
    assert (update["added"], update["changed"]) == (
        {"health/cream": health},
        {"shop/returns": shop},
    )
    assert update["to_train"] == sorted([health, shop])


def test_an_edit_lasts_and_the_summary_says_what_to_train(last_month, tmp_path):
    run("domains", last_month, "-k", 3, "--out", old := tmp_path / "old")
    rows = read_table(old / "assignments.csv")
    rows[-1]["refined"] = "7"
    write_table(old / "assignments.csv", list(rows[0]), [row.values() for row in rows])
    said = run("domains", MEMORIES, "--previous", old, "--out", new := tmp_path / "new").stdout
    assert ids_in(new, "domains")["software/mail"] == "7"
    assert "1 domain added, 1 changed and 0 removed" in said
    assert "Train 2 of the 4 clusters again: 0, 1." in said
    assert [row["change"] for row in read_table(new / "update.csv")] == ["added", "changed"]
    refusal = run("export", MEMORIES, "--grouping", old, "--out", tmp_path / "g", code=1).stderr
    assert "give it as --previous" in refusal


@pytest.mark.parametrize("command", COMMANDS)
def test_the_id_of_a_cluster_that_has_gone_is_never_used_again(tmp_path, command):
    kitchen = EXAMPLES / "next-month" / "kitchen"
    run(command, MEMORIES, "-k", 3, "--out", tmp_path / "0")
    for month, more in enumerate([[kitchen], [], [], [kitchen]]):
        folders = "--previous", tmp_path / str(month), "--out", tmp_path / str(month + 1)
        run(command, MEMORIES, *more, *folders)
    assert [ids_in(tmp_path / x, command)["recipes"] for x in "14"] == ["3", "4"]


def test_an_export_goes_on_with_its_settings(tmp_path):
    out, tmx = tmp_path / "g", EXAMPLES / "tmx"
    settings = "--corpus-format tmx --order 2 --tokenizer whitespace --top 0 --source-lang it"
    run("export", tmx, "-k", 3, *settings.split(), "--out", out)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    assert run("export", tmx, "--previous", out, "--out", out).stdout.count("(kept)") == 3
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before
    said = run("export", tmx, "--previous", out, "--out", out, "--order", 3).stdout
    assert "No cluster needs training again." in said
    assert "Written again with the same text: 0, 1, 2." in said


def test_a_reviewed_month_keeps_the_files_of_the_last_export(last_month, tmp_path):
    old, reviewed, new = (tmp_path / name for name in ("old", "reviewed", "new"))
    run("export", last_month, "-k", 3, "--out", old)
    run("domains", MEMORIES, "--previous", old, "--out", reviewed)
    said = run("export", MEMORIES, "--grouping", reviewed, "--previous", old, "--out", new).stdout
    assert said.count("(kept)") == 1
    assert said.endswith("Train 2 of the 3 clusters again: 0, 1.\n")


def test_slips_do_not_spoil_an_export(tmp_path):
    run("export", MEMORIES, "-k", 3, "--out", out := tmp_path / "g")
    before, again = ids_in(out, "export"), ["--previous", out, "--out", out]
    (some := tmp_path / "some.txt").write_text("shop/returns")
    refusal = run("export", MEMORIES, "--only", some, *again, code=1).stderr
    assert "8 of the 9 domains" in refusal
    assert "is an export" in run("domains", MEMORIES, *again, code=1).stderr
    assert ids_in(out, "export") == before
    run("domains", MEMORIES, "-k", 2, "--out", out)
    assert "holds both" in run("domains", MEMORIES, "--previous", out, code=1).stderr
    said = run("domains", MEMORIES, "--previous", out / "grouping.json").stdout
    assert "Refined grouping, k = 3" in said


@pytest.mark.parametrize("command", ["domains", "evaluate"])
def test_parts_of_memories_go_on(memories, tmp_path, command):
    mixed = {"mixed": [x for name in memories if "software" not in name for x in memories[name]]}
    rest = {name: own for name, own in memories.items() if "software" in name}
    given, old = table_of(tmp_path / "m.csv", mixed | rest), tmp_path / "old"
    old.mkdir()
    parts = {"mixed#1": mixed["mixed"][:30], "mixed#2": mixed["mixed"][30:]} | rest
    rows = [{"domain": x, "source": s, "target": t} for x in parts for s, t in parts[x]]
    (old / "parts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    write_table(old / "assignments.csv", ["domain", "cluster"], zip(parts, "01222", strict=True))
    run(command, given, "--previous", old, "--out", new := tmp_path / "new")
    run("export", given, "--grouping", new, "--out", tmp_path / "g")
    assert ids_in(tmp_path / "g", "export") == dict(zip(parts, "01222", strict=True))


def test_the_commands_agree_on_ids_for_real_memories(data, tmp_path):
    given = data / "memories" / "en-it.tsv.xz", "--only", data / "memories" / "en-it-40.txt"
    for command in COMMANDS:
        k = ["-k", "auto"] * (command != "evaluate")
        run(command, *given, *k, "--out", tmp_path / command)
    first, *rest = (ids_in(tmp_path / command, command) for command in COMMANDS)
    assert rest == [first, first]


def test_route_writes_the_mixture_of_one_document(tmp_path):
    run("export", MEMORIES, "-k", 3, "--out", folder := tmp_path / "g")
    run("route", folder, leaflet := EXAMPLES / "leaflet.txt", "--arpa", tmp_path / "m.arpa")
    router = Router(folder)
    router.model(router.mixture(leaflet.read_text("utf-8"))).to_arpa(tmp_path / "same.arpa")
    assert (tmp_path / "m.arpa").read_bytes() == (tmp_path / "same.arpa").read_bytes()
    assert NgramModel.from_arpa(tmp_path / "m.arpa").order == 3
    assert (
        "one at a time" in run("route", folder, MEMORIES, "--arpa", tmp_path / "x", code=1).stderr
    )
    before = router.background.read_bytes()
    run("route", folder, leaflet, "--arpa", router.background, code=1)
    assert router.background.read_bytes() == before
