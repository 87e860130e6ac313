import pytest

from textflock._vectors.neighbours import coder, scans, searches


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
