"""Next month's run of each command."""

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
    is_first_export = second == "export" != first
    assert update["to_train"] == ([0, 1, 2] if is_first_export else sorted([health, shop]))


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
