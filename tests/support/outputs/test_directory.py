import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from liteseal.support.errors import InputError
from liteseal.support.outputs.directory import OutputDirectory
from liteseal.support.outputs.manifest import MANIFEST_FILE, compute_file_digest
from liteseal.support.outputs.policy import OverwritePolicy

FORCE = OverwritePolicy(force=True)
PEM_KEY = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"


def read_tree(directory):
    return {
        str(path.relative_to(directory)): path.read_text()
        for path in directory.rglob("*")
        if path.is_file() and path.name != MANIFEST_FILE
    }


@contextmanager
def limit_file_size(size_bytes):
    """Makes a longer write fail, as on a full disk. Python ignores SIGXFSZ."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_only_unedited_files_of_same_kind_are_deleted(tmp_path):
    OutputDirectory(tmp_path, "a").write({"kept": "1", "old/deep/stale": "1", "edited": "1"})
    OutputDirectory(tmp_path, "b").write({"other": "b"})
    (tmp_path / "edited").write_text("user")
    (tmp_path / "notes").write_text("user")
    OutputDirectory(tmp_path, "a").write({"kept": "2"})
    assert read_tree(tmp_path) == {"kept": "2", "other": "b", "edited": "user", "notes": "user"}
    assert not (tmp_path / "old").exists()


def test_conflicts_are_one_error_that_force_overrides(tmp_path):
    files = {"edited": "new", "foreign": "new", "tree/file": "new"}
    OutputDirectory(tmp_path, "a").write({"edited": "old"})
    for name in ("edited", "foreign", "tree"):
        (tmp_path / name).write_text("user")
    expected = r"edited \(edited since.*foreign \(not written.*tree \(not written.*--force"
    with pytest.raises(InputError, match=expected):
        OutputDirectory(tmp_path, "a", ["edited", "foreign", "tree/"]).check()
    with pytest.raises(InputError, match=expected):
        OutputDirectory(tmp_path, "a").write(files)
    assert set(read_tree(tmp_path).values()) == {"user"}
    OutputDirectory(tmp_path, "a", policy=FORCE).write(files)
    assert read_tree(tmp_path) == files


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_force_spares_inputs_sources_and_keys(tmp_path, link):
    contents = {"data": "input", "main.c": "int x;", "owner": PEM_KEY, "boot": "0f" * 16 + "\n"}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    link(tmp_path / "data", tmp_path / "alias")
    reasons = {"alias": "one of the inputs", "main.c": "a source", "owner": "a key", "boot": "a key"}
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=f"{name}: it is {reason}"):
            OutputDirectory(tmp_path, "a", policy=FORCE.with_inputs([tmp_path / "data"])).write({name: "new"})
    assert read_tree(tmp_path) == contents | {"alias": "input"}


def test_stale_file_that_is_an_input_is_kept(tmp_path):
    OutputDirectory(tmp_path, "a").write({"first": "1"})
    OutputDirectory(tmp_path, "a", policy=OverwritePolicy(inputs=(tmp_path / "first",))).write(
        {"second": "2"}
    )
    assert read_tree(tmp_path) == {"first": "1", "second": "2"}


def test_symlinks_are_never_followed(tmp_path):
    outside, directory = tmp_path / "outside", tmp_path / "out"
    OutputDirectory(directory, "a").write({"tree/file": "user"})
    (directory / "tree").rename(outside)
    (directory / "tree").symlink_to(outside)
    (directory / "link").symlink_to(outside / "file")
    OutputDirectory(directory, "a").write({"other": "new"})
    OutputDirectory(directory, "a", policy=FORCE).write({"link": "new", "tree/file": "new"})
    assert read_tree(outside) == {"file": "user"}
    assert read_tree(directory) == {"link": "new", "tree/file": "new"}


def test_manifest_cannot_name_outside_file(tmp_path):
    (tmp_path / "victim").write_text("user")
    entry = {"kind": "a", "digests": [compute_file_digest(tmp_path / "victim")]}
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / MANIFEST_FILE).write_text(json.dumps({"format": 1, "files": {"../victim": entry}}))
    with pytest.raises(InputError, match="not a valid manifest"):
        OutputDirectory(tmp_path / "out", "a").check()
    OutputDirectory(tmp_path / "out", "a", policy=FORCE).write({"file": "new"})
    assert read_tree(tmp_path) == {"victim": "user", "out/file": "new"}


def test_file_and_directory_can_swap(tmp_path):
    for files in ({"x": "1", "y/z": "1"}, {"x/z": "2", "y": "2"}):
        OutputDirectory(tmp_path, "a").write(files)
        assert read_tree(tmp_path) == files


def test_failed_write_names_file_and_keeps_earlier_output(tmp_path):
    OutputDirectory(tmp_path, "a").write({"small": "old", "large": "old"})
    with (
        limit_file_size(4096),
        pytest.raises(InputError, match=f"cannot write {tmp_path}/large: File too large"),
    ):
        OutputDirectory(tmp_path, "a").write({"small": "new", "large": "x" * 5000})
    assert read_tree(tmp_path) == {"small": "old", "large": "old"}


@pytest.mark.parametrize("rename_count", range(4))
def test_kill_during_commit_leaves_whole_owned_files(tmp_path, rename_count):
    OutputDirectory(tmp_path, "a").write({"x": "old", "y": "old", "stale": "old"})
    script = f"""
import os, pathlib
from liteseal.support.outputs.directory import OutputDirectory
replace, remaining = os.replace, iter(range({rename_count}, -1, -1))
os.replace = lambda *paths: replace(*paths) if next(remaining) else os.kill(os.getpid(), 9)
OutputDirectory(pathlib.Path({str(tmp_path)!r}), "a").write(dict(x="new", y="new"))
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -signal.SIGKILL
    assert {(tmp_path / name).read_text() for name in "xy"} <= {"old", "new"}
    OutputDirectory(tmp_path, "a").write({"x": "last"})
    assert {path.name for path in tmp_path.iterdir()} == {"x", MANIFEST_FILE}


def test_legacy_files_are_replaced_but_not_deleted(tmp_path):
    names = ["results", "plot", "edited"]
    for name in names:
        (tmp_path / name).write_text("legacy")
    os.utime(tmp_path / "edited", (0, (tmp_path / "results").stat().st_mtime + 3600))
    directory = OutputDirectory(tmp_path, "a", find_legacy_files=lambda _: names)
    directory.write({"results": "1"})
    assert read_tree(tmp_path) == {"results": "1", "plot": "legacy", "edited": "legacy"}
    directory.write({"results": "2", "plot": "2"})
    with pytest.raises(InputError, match="edited"):
        directory.write({"edited": "3"})
