import pytest


@pytest.fixture(autouse=True)
def _no_cache(monkeypatch):
    """A second round would otherwise embed nothing."""
    monkeypatch.setenv("TEXTFLOCK_CACHE", "off")
