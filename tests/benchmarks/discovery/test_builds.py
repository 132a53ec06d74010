"""Builds with configure scripts, CMake and --prepare, and the diagnosis of a failed one."""

import re
from pathlib import Path

import pytest

from liteseal.benchmarks.discovery.builds import find_failure_cause, group_dependent_directories
from liteseal.benchmarks.discovery.search import WorkloadSearch
from liteseal.sim.jobs.runner import Runner
from liteseal.support.errors import InputError
from tests.benchmarks.discovery.test_search import collect_stdout, get_tree_state, write_files

PRINT_VALUE = '#include <stdio.h>\n#include "value.h"\nint main(void) { printf("%d", VALUE); }\n'
# In the style of autoconf 2.13: it asks config.guess, and compiles and runs a test program.
CONFIGURE = """#! /bin/sh
host=`./config.guess` || { echo "configure: error: can not guess host type" >&2; exit 1; }
cat > conftest.c <<EOF
#include <stdio.h>
main() { FILE *f = fopen("conftestval", "w"); fprintf(f, "%d\\n", sizeof(long)); exit(0); }
EOF
gcc -o conftest conftest.c 2>config.log && (./conftest; exit) 2>/dev/null || exit 1
echo "#define VALUE `cat conftestval`" > value.h
rm -f conftest*
cp Makefile.in Makefile
"""


def search_suite(root, files, script="go", **options):
    workloads, failures = WorkloadSearch(write_files(root, files), script, **options).find_workloads()
    outputs = dict(zip((workload.name for workload in workloads), collect_stdout(workloads), strict=True))
    return outputs, {failure.workload: str(failure.error) for failure in failures}


@pytest.mark.slow
def test_configure_and_cmake_directories_are_built(tmp_path):
    files = {
        "old/package/configure": CONFIGURE.replace("\n", "\r\n"),
        "old/package/config.guess": "#!/bin/sh\nexit 1\n",
        "old/package/Makefile.in": "show: show.c configure\r\n\tgcc $< -o $@\r\n"
        "configure: configure.in\n\tfalse\n",
        # Written last, so it is newer than configure.
        "old/package/configure.in": "",
        "old/package/show.c": PRINT_VALUE,
        "linked/go": "show",
        "new/CMakeLists.txt": "cmake_minimum_required(VERSION 2.8)\nproject(new C)\n"
        "add_executable(show show.c)",
        "new/show.c": PRINT_VALUE,
        "new/value.h": "#define VALUE 7",
        "new/go": "./show; build/show",
    }
    write_files(tmp_path, files)
    (tmp_path / "linked/show").symlink_to("../old/package/show")
    assert search_suite(tmp_path, {}) == ({"linked": b"4", "new/show-1": b"7", "new/show-2": b"7"}, {})


@pytest.mark.slow
def test_prepare_runs_in_copy_with_cross_tools(tmp_path, capsys):
    write_files(tmp_path, {"src/show.c": PRINT_VALUE})
    before = get_tree_state(tmp_path)
    prepare = "echo '#define VALUE 3' > src/value.h; cc src/show.c -o src/show; mkdir run; echo show > run/go"
    for is_cached in (False, True):
        assert search_suite(tmp_path, {}, prepare=prepare) == ({"run": b"3"}, {})
        assert (capsys.readouterr().err == "") == is_cached
    assert search_suite(tmp_path, {}, None, prepare=prepare.replace("3", "5")) == ({"src": b"5"}, {})
    with pytest.raises(InputError, match=r"--prepare failed: no-such-tool is not installed\n +full log: /"):
        search_suite(tmp_path, {}, prepare="no-such-tool")
    assert get_tree_state(tmp_path) == before


@pytest.mark.slow
def test_failed_build_names_cause_and_unrelated_directory_is_not_built(tmp_path):
    files = {
        "parser/Makefile": "tool: y.tab.c\n\tcc y.tab.c -o tool\n"
        "y.tab.c:\n\techo generating\n\tno-such-yacc a.y\n",
        "parser/go": "./tool",
        "slow/Makefile": f"tool:\n\ttouch {tmp_path}/marker tool\n",
    }
    _, errors = search_suite(tmp_path / "suite", files)
    match = re.fullmatch(r"suite/parser does not build: (.*)\n +full log: (.*)", errors["parser"])
    assert match[1] == "no-such-yacc is not installed"
    assert "generating" in Path(match[2]).read_text()
    assert not (tmp_path / "marker").exists()


@pytest.mark.slow
def test_independent_directories_are_built_in_parallel(tmp_path):
    # Each build ends only once the other has started.
    recipe = "all:\n\ttouch {0}/{1}; timeout 60 sh -c 'until test -e {0}/{2}; do sleep 0.1; done'\n"
    files = {"a/Makefile": recipe.format(tmp_path, "a", "b"), "b/Makefile": recipe.format(tmp_path, "b", "a")}
    _, errors = search_suite(tmp_path / "suite", files | {"a/go": "", "b/go": ""}, runner=Runner(jobs=2))
    assert errors == dict.fromkeys("ab", "go runs no program for the SoC")


def test_directories_that_share_a_path_are_grouped(tmp_path):
    files = {
        "a/Makefile": "all: ../common/lib.a",
        "b/src/Makefile": "all: ../bin/tool # compiling...",
        "c/Makefile": "all:\n\tmake -C ../common",
    }
    a, b, c = (write_files(tmp_path, files) / name for name in "abc")
    assert sorted(group_dependent_directories([a, b, c], tmp_path)) == [[a, c], [b]]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (
            "yacc a.y|make: yacc: No such file or directory|make: *** [<builtin>: a.c] Error 127",
            "yacc is not",
        ),
        ("/bin/sh: 1: lex: not found|make[1]: *** [Makefile:2: a.c] Error 127", "lex is not installed"),
        (
            "sh: 1: git: not found|gcc -Werror error.c|a.c:1: warning: x|a.c:2:1: fatal error: b.h: No such|"
            "a.c:3: error: y|make: *** [Makefile:2: a.o] Error 1",
            "a.c:2:1: fatal error: b.h",
        ),
        (
            "a.c:1: error: x|make: [Makefile:2: a] Error 1 (ignored)|/usr/bin/ld: a.o: in function `main':|"
            "/usr/bin/ld: a.c:(.text+0x8): undefined reference to `f'|collect2: error: ld returned 1|"
            "make: *** [Makefile:3: a] Error 1",
            "a.c:(.text+0x8): undefined reference",
        ),
        ("make: *** No rule to make target 'a.c', needed by 'a'.", "make: No rule to make target 'a.c'"),
        ("Makefile:2: *** missing separator.  Stop.", "Makefile:2: missing separator."),
        (
            "./configure: 9: arch: not found|checking for X... no|configure: error: X is needed",
            "configure: error",
        ),
        (
            "CMake Error at CMakeLists.txt:3 (message):|X is needed|-- Incomplete",
            "CMake Error at CMakeLists.txt",
        ),
    ],
)
def test_first_real_cause_is_found(log, cause):
    assert find_failure_cause(log.split("|")).startswith(cause)
