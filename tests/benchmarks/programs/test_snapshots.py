"""A job carries exactly the files that its program accesses, and a cached result depends on them."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from liteseal.benchmarks.programs.file_cache import read_input
from liteseal.benchmarks.programs.functional_run import record_workloads, run_functional
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.suites import Suite, build_program_workload
from liteseal.sim.host.recording import MAX_INPUT_BYTES
from liteseal.sim.jobs.runner import Runner
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import InputError

SOC = SoCConfig(protection=False)
# Each argument is an operation's letter and a path. Prints one word for each.
SOURCE = r"""
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int index = 1; index < argc; index++) {
        char *path = argv[index] + 1, text[99] = "-";
        struct stat status;
        FILE *file;
        DIR *directory;
        int count = 0;
        switch (argv[index][0]) {
        case 'r': if ((file = fopen(path, "r"))) fgets(text, sizeof text, file); break;
        case 'w': case 'a':
            if ((file = fopen(path, argv[index][0] == 'w' ? "w" : "a"))) fputs("new", file), fclose(file);
            break;
        case 's': if (!stat(path, &status)) sprintf(text, "%ld", (long)status.st_size); break;
        case 'l': for (directory = opendir(path); readdir(directory);) sprintf(text, "%d", ++count); break;
        case 'c': chdir(path); break;
        case 'd': sprintf(text, "%d", remove(path)); break;
        case 'm': sprintf(text, "%d", rename(path, "moved")); break;
        }
        printf("%s ", text);
    }
}
"""
SECRET = b"PRIVATE KEY"


@pytest.fixture
def create_workload(tmp_path):
    for name in ("work/near.txt", "work/.hidden", "work/deep/er.txt", "data/in.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    for name in ("work/owner.pem", "outside.pem"):
        (tmp_path / name).write_bytes(SECRET)
    (tmp_path / "work/linked").symlink_to(tmp_path / "data")
    (tmp_path / "work/leak").symlink_to("../outside.pem")
    (tmp_path / "work/loop").symlink_to("loop")
    (tmp_path / "a.c").write_text(SOURCE)
    workload = build_program_workload([tmp_path / "a.c"], cwd=tmp_path / "work", dirs=[tmp_path / "data"])
    return lambda operations: replace(workload, args=tuple(operations.split()))


def record_workload(workload):
    return record_workloads({"a": (workload, SOC)}, Runner(), "test")["a"]


@pytest.mark.parametrize(
    ("operations", "stdout", "written"),
    [
        ("rlinked/in.txt r../data/in.txt r.hidden", "data/in.txt data/in.txt work/.hidden", {}),
        (f"rleak r../outside.pem rloop/x rabsent r{'x' * 300}", "- - - - -", {}),
        ("l. sowner.pem snear.txt rnear.txt", "9 11 13 work/near.txt", {}),
        ("cdeep rer.txt", "- work/deep/er.txt", {}),
        (
            "wowner.pem rowner.pem anear.txt",
            "- new -",
            {"owner.pem": b"new", "near.txt": b"work/near.txtnew"},
        ),
        ("downer.pem rowner.pem ddeep", "0 - -1", {"owner.pem": None}),
        (
            "mdeep rmoved/er.txt rdeep/er.txt",
            "0 work/deep/er.txt -",
            {"deep/er.txt": None, "moved/er.txt": b"work/deep/er.txt"},
        ),
    ],
)
def test_recorded_workload_replays_without_unopened_files(
    create_workload, tmp_path, operations, stdout, written
):
    first_run = run_functional(create_workload(operations), SOC, None)
    assert (tmp_path / "work/owner.pem").read_bytes() == SECRET
    job = pickle.dumps(first_run.workload)
    assert SECRET not in job
    (tmp_path / "work").rename(tmp_path / "elsewhere")
    for run in (first_run, run_functional(pickle.loads(job), SOC, None)):
        assert (run.result.stdout.decode().strip(), dict(run.written)) == (stdout, written)


def test_cache_key_depends_only_on_accessed_files(create_workload, tmp_path):
    workload = create_workload("rlinked/in.txt rabsent ldeep")
    keys = [record_workload(workload).workload.cache_key]
    for name in ("work/near.txt", "data/in.txt", "work/absent", "work/deep/added"):
        (tmp_path / name).write_text("changed")
        keys.append(record_workload(workload).workload.cache_key)
    assert (keys[0] == keys[1], len(set(keys))) == (True, 4)


def test_run_that_lacked_a_file_is_rejected(create_workload):
    files = record_workload(create_workload("rnear.txt")).workload.files
    files.check_recorded(["near.txt", "absent", "leak"], {})
    with pytest.raises(InputError, match=r"it opens deep/er\.txt on this SoC"):
        files.check_recorded(["deep/er.txt"], {})


def test_listed_outside_file_does_not_expose_its_siblings(create_workload, tmp_path):
    (tmp_path / "listed").write_text("listed")
    (tmp_path / "suite.toml").write_text(
        "[[workload]]\nname = 'a'\nsources = 'a.c'\ncwd = 'work'\n"
        "args = '../listed r../listed r../outside.pem'"
    )
    (workload,), _ = Suite.read(tmp_path / "suite.toml").build_workloads()
    assert run_functional(workload, SOC, None).result.stdout == b"- listed - "


def test_input_limit_applies_only_to_opened_files(create_workload, tmp_path):
    with (tmp_path / "work/a.iso").open("wb") as file:
        file.truncate(MAX_INPUT_BYTES + 1)
    assert len(pickle.dumps(record_workload(create_workload("l. sa.iso")).workload.files)) < 10_000
    assert "a.iso: larger than the limit" in str(record_workload(create_workload("ra.iso")))


@pytest.mark.parametrize("sizes", [[2 << 30], [200 << 20, 200 << 20]])
def test_written_bytes_limit(tmp_path, sizes):
    snapshot = Snapshot.from_files({})
    cwd, _ = snapshot.copy_to(tmp_path)
    for number, size in enumerate(sizes):
        with (cwd / f"out{number}").open("wb") as file:
            file.truncate(size)
    with pytest.raises(InputError, match=rf"out{number} has {size:,} bytes.* limit of 256M"):
        snapshot.collect_changes(tmp_path)


def test_infinite_input_is_rejected():
    with pytest.raises(InputError, match="larger than the limit"):
        read_input(Path("/dev/zero"))
