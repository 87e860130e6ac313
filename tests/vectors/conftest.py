import pytest

from textflock._vectors.linkage.screening import rounds
from textflock._vectors.neighbours import approximation, cell_scans, coder, scans, searches


@pytest.fixture(params=["direct", "bytes", "head", "tree", "sparse"])
def way(request, monkeypatch):
    """Sends input of any size one way through the search. For "sparse", so must the test."""
    name = request.param
    monkeypatch.setattr(searches, "_FEW_PRODUCTS", 1e99 if name == "direct" else 0)
    monkeypatch.setattr(searches, "_FEW_QUERIES", 0)
    monkeypatch.setattr(searches, "_FEW_ASKED", 1e99 if name == "direct" else 0)
    monkeypatch.setattr(searches, "_FEW_POINTS", 1e99 if name == "direct" else 0)
    monkeypatch.setattr(searches, "suits_tree", lambda *_: name == "tree")
    monkeypatch.setattr(scans, "_FEWEST_PIVOTS", 2)
    monkeypatch.setattr(coder, "_FEWEST_FOR_LOUD", 0)
    if name == "head":
        monkeypatch.setattr(coder, "_FEWEST_FOR_HEAD", 0)
        monkeypatch.setattr(coder, "_PAIRS_FOR_AXES", 0)
        monkeypatch.setattr(coder, "head_width", lambda *_: 64)
    return name


@pytest.fixture
def small_cells(monkeypatch):
    """Lets `exact=False` approximate among a few thousand rows."""
    monkeypatch.setattr(cell_scans, "FEWEST_TARGETS", 1000)
    monkeypatch.setattr(cell_scans, "_PLANNING", 1)
    monkeypatch.setattr(cell_scans, "_LEAST_VISITS", 0)
    for module in (cell_scans, coder):
        monkeypatch.setattr(module, "LEAST_CELL", 16)
    monkeypatch.setattr(approximation, "_LEAST_SAMPLE", 400)
    monkeypatch.setattr(rounds, "_TOP", 1000)
    monkeypatch.setattr(rounds, "_WAITING", 256)
