import pickle

import numpy as np

from textflock._execution.cluster import _Parcel


def test_arrays_reach_a_worker_aligned():
    buffers = []
    message = pickle.dumps(_Parcel([np.arange(5)]), protocol=5, buffer_callback=buffers.append)
    shifted = [memoryview(b"\0" + bytes(buffer))[1:] for buffer in buffers]
    [array] = pickle.loads(message, buffers=shifted).content
    assert shifted
    assert array.flags.aligned
    assert array.tolist() == [0, 1, 2, 3, 4]
