import pytest

from benchmarks.vectors import inputs
from benchmarks.vectors.product import time_product


@pytest.fixture(scope="session")
def minilm(data, request):
    if not inputs.MINILM.exists():
        request.getfixturevalue("model_hub")
    return inputs.minilm(data)


@pytest.fixture(scope="session")
def product(minilm):
    return time_product(minilm)
