import pickle
import tracemalloc

import pytest

from liteseal.benchmarks.programs.suites import Suite, select_names
from liteseal.benchmarks.sweeps import sweep
from liteseal.support.errors import InputError

SUITE = """\
format = 1

[config]
cache = ["4K", "8K"]

[[workload]]
name = "packer"
sources = ["src/*.c"]
args = ["-n", "3"]
"""


def read_suite(tmp_path, text):
    (tmp_path / "suite.toml").write_bytes(text.encode())
    return Suite.read(tmp_path / "suite.toml")


@pytest.mark.parametrize("size", ['"8K"', '"8KiB"', '"8 kb"', "8192"])
def test_size_notations_are_equivalent(tmp_path, size):
    suite = read_suite(tmp_path, "\ufeff" + SUITE.replace('"8K"', size).replace("\n", "\r\n"))
    assert [config.cache_bytes for config in sweep(suite.options)] == [4096, 8192]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("args", "arg", "line 9, workload 1: unknown key 'arg': did you mean 'args'?"),
        ("cache", "cahce", "line 4: no option 'cahce': did you mean 'cache'?"),
        ('"4K"', '"5K"', "line 4: invalid cache 5K"),
        ("[[workload]]", "[[workloads]]", "line 6: unknown key 'workloads': did you mean 'workload'?"),
        ("format = 1", "format = 2", "line 1: format must be 1"),
        ("args = [", 'elf = "a"\nargs = [', "line 6, workload 1: a workload has either sources or elf"),
        (
            '"3"]',
            '"3"]\n[[workload]]\nname = "packer"\nelf = "a"',
            "line 11, workload 2: an earlier workload",
        ),
    ],
)
def test_error_reports_line_number(tmp_path, old, new, message):
    with pytest.raises(InputError) as raised:
        sweep(read_suite(tmp_path, SUITE.replace(old, new)).options)
    assert message in str(raised.value)


def test_missing_file_fails_only_its_workload(tmp_path):
    workloads, (failure,) = read_suite(tmp_path, SUITE).build_workloads()
    assert workloads == []
    assert "line 8, workload 1: sources: there is no file" in str(failure)


def test_select_names_suggests_nearest():
    assert select_names("b, a,b", ["a", "b", "c"]) == ["b", "a"]
    with pytest.raises(InputError, match="did you mean 'sha1'"):
        select_names("SHA", ["aes", "sha1"])


def test_large_suite_shares_file_contents(tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    (tmp_path / "large").write_bytes(bytes(8 << 20))
    for number in range(300):
        (tmp_path / f"{number}.txt").write_bytes(bytes(1000))
    entry = "[[workload]]\nname = 'w{}'\nsources = 'a.c'\nstdin = 'large'\nargs = 'large {}.txt'\n"
    suite = read_suite(tmp_path, "".join(entry.format(number, number) for number in range(100)))
    tracemalloc.start()
    workloads, failures = suite.build_workloads()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(workloads), failures) == (100, [])
    assert peak < 16 << 20
    assert pickle.loads(pickle.dumps(workloads[-1])) == workloads[-1]


def test_copy_preserves_directory_symlinks(tmp_path):
    for name in ("work", "data"):
        (tmp_path / name).mkdir()
    (tmp_path / "named").symlink_to("data")
    (tmp_path / "a.c").write_text("int main(void) { return 0; }")
    text = "[[workload]]\nname = 'a'\nsources = 'a.c'\ncwd = 'work'\ndirs = 'named'\n"
    (workload,), _ = read_suite(tmp_path, text).build_workloads()
    with workload.stage_run() as run:
        assert [directory.name for directory in run.dirs] == ["data", "named"]
