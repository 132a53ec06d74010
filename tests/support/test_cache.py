"""The cache detects and rebuilds corrupt entries."""

import os
import shutil

import pytest

from liteseal import cli
from liteseal.support import cache
from liteseal.support.errors import InputError


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("LITESEAL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def builds():
    return []


@pytest.fixture
def get_tool(builds):
    def build(output_directory):
        builds.append(output_directory)
        (output_directory / "bin").mkdir()
        (output_directory / "bin/tool").write_bytes(b"a program")
        (output_directory / "bin/tool").chmod(0o755)

    return lambda: cache.get_or_build("tools", "key", build) / "bin/tool"


def flip_bit(path, offset=-1):
    """Flip one bit at `offset`, preserving size and modification time as a failing disk would."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def replace_by_file(directory):
    shutil.rmtree(directory)
    directory.touch()


CORRUPTIONS = {
    "truncated": lambda file: file.write_bytes(b"a pro"),
    "emptied": lambda file: file.write_bytes(b""),
    "flipped": flip_bit,
    "removed": lambda file: file.unlink(),
    "not executable": lambda file: file.chmod(0o644),
    "directory removed": lambda file: shutil.rmtree(file.parents[1]),
    "directory replaced": lambda file: replace_by_file(file.parents[1]),
    "checksums truncated": lambda file: file.parents[1].with_suffix(".sums").write_text('{"bin'),
    "checksums removed": lambda file: file.parents[1].with_suffix(".sums").unlink(),
}


@pytest.mark.parametrize("corrupt", CORRUPTIONS.values(), ids=CORRUPTIONS)
def test_corrupt_entry_is_rebuilt_once(get_tool, builds, corrupt):
    assert get_tool() == get_tool() and len(builds) == 1
    corrupt(get_tool())
    assert cache.find_entry("tools", "key") is None
    assert get_tool().read_bytes() == b"a program" and os.access(get_tool(), os.X_OK)
    assert len(builds) == 2


def test_value_with_flipped_bit_is_discarded(cache_directory):
    cache.store_value("results", "key", b"cycles")
    (file,) = cache_directory.glob("results/*")
    for offset in range(file.stat().st_size):
        flip_bit(file, offset)
        assert cache.load_value("results", "key") is None
        flip_bit(file, offset)
    assert cache.load_value("results", "key") == b"cycles"


def test_entry_of_older_format_is_preserved(cache_directory):
    key = cache.compute_digest("sources")
    (cache_directory / "tools" / key).mkdir(parents=True)
    (cache_directory / "tools" / key / "file").write_text("earlier")
    entry = cache.get_or_build(
        "tools", key, lambda output_directory: (output_directory / "file").write_text("current")
    )
    assert [(entry / "file").read_text(), (cache_directory / "tools" / key / "file").read_text()] == [
        "current",
        "earlier",
    ]


def test_unwritable_cache_error_names_variable(cache_directory, get_tool):
    cache_directory.touch()
    for operation in (get_tool, lambda: cache.store_value("results", "key", b"")):
        with pytest.raises(InputError, match="set LITESEAL_CACHE"):
            operation()


@pytest.mark.parametrize("clear_argument", ["clear", "--clear"])
def test_cache_command_lists_and_clears_only_entries(cache_directory, get_tool, capsys, clear_argument):
    get_tool()
    cache.store_value("results", "key", bytes(3 << 20))
    (cache_directory / "notes").mkdir()
    (cache_directory / "notes/mine.txt").write_text("not the cache's")
    assert cli.main(["cache"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["results", "1", "3.0", "MiB"] in rows and ["total", "2", "3.0", "MiB"] in rows
    assert cli.main(["cache", clear_argument]) == 0
    assert "Removed 3.0 MiB" in capsys.readouterr().out
    assert sorted(path.name for path in cache_directory.rglob("*")) == ["mine.txt", "notes"]


def test_clear_skips_running_build():
    def build(output_directory):
        (output_directory / "file").write_text("complete")
        cache.clear_entries()

    assert (cache.get_or_build("tools", "key", build) / "file").read_text() == "complete"


def get_permissions(path):
    return path.stat().st_mode & 0o777


def test_new_cache_is_private(cache_directory):
    cache.store_value("jobs", "key", b"TOKEN=secret")
    cache.get_or_build("builds", "key", lambda directory: (directory / "file").touch())
    paths = [cache_directory, cache_directory / "jobs", cache_directory / "builds"]
    assert [get_permissions(path) for path in paths] == [0o700] * 3


@pytest.mark.parametrize("has_user_directory", [False, True])
def test_existing_cache_becomes_private_on_first_read(cache_directory, has_user_directory):
    directories = [cache_directory, cache_directory / "jobs"] + [cache_directory / "www"] * has_user_directory
    for directory in directories:
        directory.mkdir()
        directory.chmod(0o755)
    (cache_directory / "jobs" / ("0" * 20)).write_bytes(b"TOKEN=secret")
    assert cache.load_value("another-kind", "key") is None
    expected = [0o755, 0o700, 0o755] if has_user_directory else [0o700, 0o700]
    assert [get_permissions(directory) for directory in directories] == expected
