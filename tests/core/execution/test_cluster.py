import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from scipy import sparse

from textflock import domain_distances
from textflock._core.execution import cluster
from textflock._core.execution.cluster import _Parcel


def test_arrays_reach_a_worker_aligned():
    buffers = []
    message = pickle.dumps(_Parcel([np.arange(5)]), protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"\0" + bytes(buffer))[1:] for buffer in buffers]
    [array] = pickle.loads(message, buffers=shifted).content
    assert shifted
    assert array.flags.aligned
    assert array.tolist() == [0, 1, 2, 3, 4]


def test_dask_knows_the_size_of_the_arrays_in_a_parcel():
    rows = np.zeros((1000, 100))
    content = SimpleNamespace(parts=[rows, {"sparse": sparse.csr_array(rows + 1)}], f=lambda: 0)
    assert sizeof(_Parcel(content)) == pytest.approx(2_000_000, rel=0.01)


def test_an_adaptive_cluster_with_no_worker_scales_up(memories, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.01)
    options = {"n_workers": 0, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as local, Client(local, set_as_default=False) as client:
        local.adapt(minimum=0, maximum=1, interval="300ms")
        with pytest.warns(UserWarning, match="no free worker yet"):
            found = domain_distances(memories, client=client)
    np.testing.assert_array_equal(found, domain_distances(memories))
