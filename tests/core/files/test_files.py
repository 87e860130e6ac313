"""A saved file is as `open(path, "w")` would leave it, but whole or untouched."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.cli.test_output import contents
from textflock import export_grouping
from textflock._core.files.drafts import atomic_file, stage_files
from textflock._core.files.moving import lock_folder

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's modes, links and pipes")


def alone(path):
    with atomic_file(path, text=True) as file:
        file.write("new")


def among_others(path):
    with stage_files(path.parent) as drafts:
        (drafts / path.name).write_text("new")
        (drafts / "other").write_text("new")


either_way = pytest.mark.parametrize("save", [alone, among_others])


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("old")

    def write():
        with atomic_file(path, text=True) as file:
            file.write("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_ctrl_c_waits_until_all_files_have_moved(tmp_path, monkeypatch):
    def replace(source, target, replace=os.replace):
        replace(source, target)
        signal.raise_signal(signal.SIGINT)

    for name in "abc":
        (tmp_path / name).write_text("old")

    def write():
        with stage_files(tmp_path) as drafts:
            for name in "abc":
                (drafts / name).write_text("new")

    monkeypatch.setattr(os, "replace", replace)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write()
    finally:
        signal.signal(signal.SIGINT, usual)
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


def test_runs_that_end_together_leave_the_files_of_one(tmp_path, monkeypatch):
    def write(text):
        with stage_files(tmp_path) as drafts:
            for name in "abc":
                (drafts / name).write_text(text)

    def replace(source, target, replace=os.replace):
        replace(source, target)
        if not second:  # which now comes to its end, while the first is moving in
            second.append(None)
            second[0] = pool.submit(write, "second")
            wait(second, 0.3)

    write("old")
    second = []
    monkeypatch.setattr(os, "replace", replace)
    with ThreadPoolExecutor() as pool:
        write("first")
    assert contents(tmp_path) == dict.fromkeys("abc", b"second")


@posix
def test_a_child_that_inherits_a_lock_does_not_hold_it(tmp_path):
    import fcntl

    with lock_folder(tmp_path):
        held = [x for x in range(3, 256) if is_open_as(x, tmp_path)]
        child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=held)
    with child:
        fcntl.flock(other := os.open(tmp_path, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.close(other)
    assert len(held) == 1


def is_open_as(descriptor, path):
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except OSError:
        return False


def test_no_new_file_stays_if_the_disk_has_no_room_for_another(tmp_path, monkeypatch):
    def move(source, target, move=shutil.move):
        if target == tmp_path / "other":
            raise OSError(errno.ENOSPC, "No space left")
        move(source, target)

    monkeypatch.setattr(shutil, "move", move)
    with pytest.raises(OSError, match="No space"):
        among_others(tmp_path / "a")
    assert contents(tmp_path) == {}


@posix
@pytest.mark.unsanitized
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_disk_that_fills_during_a_copy_cuts_no_file_short(link, tmp_path):
    import resource

    for name in "ab":
        (tmp_path / f"real-{name}").write_text("old")
        link(tmp_path / f"real-{name}", tmp_path / name)
    before, usual = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)

    def write():
        with stage_files(tmp_path) as drafts:
            (drafts / "a").write_text("new" * 2)
            (drafts / "b").write_text("new" * 100)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, usual[1]))

    try:
        with pytest.raises(OSError, match="too large"):
            write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(tmp_path) == before


@posix
@either_way
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_mode_and_owner_stay(save, mode, tmp_path):
    path = tmp_path / "a"
    path.write_text("the old text")
    path.chmod(mode)
    os.utime(path, (0, 0))
    owner = (123, 456) if os.getuid() == 0 else (os.getuid(), os.getgid())
    os.chown(path, *owner)
    save(path)
    assert (path.read_text(), mode_of(path)) == ("new", mode)
    assert (path.stat().st_uid, path.stat().st_gid) == owner
    assert path.stat().st_mtime > 0


@posix
@either_way
def test_a_new_file_follows_the_umask(save, tmp_path):
    (tmp_path / "plain").touch()
    save(tmp_path / "a")
    assert mode_of(tmp_path / "a") == mode_of(tmp_path / "plain")


@posix
@either_way
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_written_through(save, link, tmp_path):
    (tmp_path / "real").write_text("the old text")
    link(tmp_path / "real", tmp_path / "a")
    save(tmp_path / "a")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").samefile(tmp_path / "a")


@posix
@either_way
def test_a_pipe_stays_and_gets_the_text(save, tmp_path):
    os.mkfifo(path := tmp_path / "a")
    with subprocess.Popen(["timeout", "20", "cat", path], stdout=subprocess.PIPE) as reader:
        save(path)
        assert reader.stdout.read() == b"new"
    assert path.is_fifo()


@posix
def test_a_tree_can_be_saved_into_a_pipe(tree, tmp_path):
    reading, writing = os.pipe()
    with ThreadPoolExecutor() as pool, open(reading, "rb") as pipe:
        received = pool.submit(pipe.read)
        tree.save(f"/dev/fd/{writing}")
        os.close(writing)
        (tmp_path / "tree").write_bytes(received.result())
    assert type(tree).load(tmp_path / "tree").merges.tolist() == tree.merges.tolist()


@posix
def test_a_file_that_may_not_be_written_is_kept(tmp_path):
    (tmp_path / "a").write_text("old")
    (tmp_path / "a").chmod(0o444)
    tmp_path.chmod(0o777)
    code = """
import os, pathlib, encodings.utf_8
from textflock._core.files.drafts import stage_files
os.getuid() or os.setuid(123)  # root may write anything
with stage_files(pathlib.Path()) as drafts:
    (drafts / "a").write_text("new")
"""
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert b"Permission denied: 'a'" in run.stderr
    assert contents(tmp_path) == {"a": b"old"}


@posix
def test_a_private_export_stays_private(memories, tmp_path):
    export_grouping(memories, range(9), folder := tmp_path / "g")
    folder.chmod(0o700)
    (folder / "background.arpa").chmod(0o600)
    export_grouping(memories, [0] * 9, folder)
    assert (mode_of(folder), mode_of(folder / "background.arpa")) == (0o700, 0o600)
    assert not (folder / "cluster-1.arpa").exists()
