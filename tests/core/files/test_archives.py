import numpy as np
import pytest

from textflock._core.files.archives import load_archive, save_archive


def test_a_failed_write_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"out\.txt"):
        save_archive(tmp_path / "missing" / "out.txt", "thing", 1, {}, {})


def test_other_kinds_and_newer_versions_are_refused(tmp_path):
    save_archive(tmp_path / "a", "thing", 2, {}, {})
    with pytest.raises(ValueError, match="holds a thing"):
        load_archive(tmp_path / "a", "tree", 2)
    with pytest.raises(ValueError, match="version 2"):
        load_archive(tmp_path / "a", "thing", 1)


def test_damage_never_changes_an_array(tmp_path):
    path = tmp_path / "a"
    save_archive(path, "thing", 1, {}, {"x": np.arange(5.0)})
    whole = path.read_bytes()
    refused = 0
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            _, arrays = load_archive(path, "thing", 1)
        except ValueError:
            refused += 1
        else:
            assert all(np.array_equal(x, np.arange(5.0)) for x in arrays.values())
    assert refused > len(whole) / 2
