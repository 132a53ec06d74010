import re
import shutil
import sys

import pytest

from liteseal.cores.memory.layout import LINE_BYTES
from liteseal.firmware.toolchain.compiler import compile_program, load_program
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY, find_cross_tool
from liteseal.firmware.toolchain.program import Program
from liteseal.support import tools
from liteseal.support.errors import InputError
from tests.firmware import samples

LEGACY_PROJECT = {
    "Makefile": (
        "CC = gcc\nCFLAGS = -static -O4 -m486\n"
        "old: main.o libpart.a\n\t$(CC) $(CFLAGS) main.o -L. -lpart -lm -lnsl -o $@\n\tstrip $@\n"
        "libpart.a: part.o\n\tar cr $@ part.o\n\tranlib $@\n"
    ),
    "main.c": """
        #include <err.h>
        #include <endian.h>
        #include <sys/socket.h>
        #include <rpc/rpc.h>
        #include <netinet/in.h>
        #include <arpa/inet.h>
        #include <stdio.h>
        int shared;
        char *getline() { return "own"; }
        main(argc, argv) char **argv; {
            struct in_addr address;
            char end = EOF;
            alarm(1); alarm(2);
            address.s_addr = htonl((u_long)twice(21));
            printf("%s %d %s %d %d\\n", inet_ntoa(address), shared, getline(), end == EOF, sleep(0));
            errx(7, "the %s", "end");
        }
    """,
    "part.c": "int shared;\nsleep() { return 5; }\ntwice(n) { shared = 9; return 2 * n; }\n",
}


@pytest.fixture
def legacy_project(tmp_path):
    directory = tmp_path / "an old project"
    directory.mkdir()
    for name, text in LEGACY_PROJECT.items():
        (directory / name).write_text(text)
    return directory


@pytest.mark.slow
def test_legacy_unix_project_builds_and_runs(cli, legacy_project):
    make_result = cli("make", cwd=legacy_project, env={"AR": "false"})
    assert make_result.returncode == 0, make_result.stderr.decode()
    run_result = cli("run", "old", cwd=legacy_project)
    assert (run_result.returncode, run_result.stdout) == (7, b"0.0.0.42 9 own 1 5\n")
    assert run_result.stderr.count(b"warning: alarm is not supported") == 1
    assert run_result.stderr.endswith(b"old: the end\n")


@pytest.mark.parametrize("stale", ["main.o", "libpart.a"])
def test_stale_host_object_is_reported(cli, legacy_project, stale):
    shutil.copy(legacy_project / "part.c", legacy_project / "main.c")
    tools.run_command(["make", "CFLAGS=-w -std=gnu89", stale], cwd=legacy_project)
    linked = cli("cc", "main.o", "-L.", "-lpart", cwd=legacy_project)
    assert linked.returncode == 2
    assert re.fullmatch(rf"error: {stale} was compiled for .*make clean.*\n", linked.stderr.decode())


def test_compile_error_includes_gcc_diagnostics(cli, tmp_path):
    (tmp_path / "bad.c").write_text("int main(void) { return x; }\n")
    for command in ("cc", "run"):
        result = cli(command, "bad.c")
        assert result.returncode == 2
        assert b"bad.c:1:" in result.stderr and b"Traceback" not in result.stderr


def test_undefined_reference_is_reported(tmp_path):
    (tmp_path / "a.c").write_text("int absent(void); int main(void) { return absent(); }\n")
    with pytest.raises(InputError, match="undefined reference to `absent'"):
        load_program([tmp_path / "a.c"])


def test_cache_tracks_headers_and_ignores_directory(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second directory"
    first.mkdir()
    (first / "a.c").write_text('#include "a.h"\nint main(void) { return STATUS; }\n')
    (first / "a.h").write_text("#define STATUS 1\n")
    shutil.copytree(first, second)
    before = compile_program(["a.c"], cwd=first)
    assert compile_program(["a.c"], cwd=second) == before
    assert bytes(first) not in before.read_bytes()
    (first / "a.h").write_text("#define STATUS 2\n")
    assert Program.read(compile_program(["a.c"], cwd=first)).segments != Program.read(before).segments


@pytest.mark.parametrize(
    "definition",
    ['const char text[] =\n#include "text"\n;', r'asm(".data; text: .incbin \"text\"; .text");'],
    ids=["include", "incbin"],
)
def test_cache_tracks_included_file_bytes(tmp_path, definition):
    main = "extern const char text[];\nint main(int argc, char **argv) { return text[argc]; }\n"
    (tmp_path / "a.c").write_text(f"{definition}\n{main}")
    for word in ("d\xe9j\xe0 vu", "d\xe8j\xe0 vu"):
        (tmp_path / "text").write_text(f'"{word}"', encoding="latin-1")
        assert word.encode("latin-1") in compile_program(["a.c"], cwd=tmp_path).read_bytes()


@pytest.mark.parametrize("flags", [["-T", "my.ld"], ["-Tmy.ld"], ["-Wl,-Tmy.ld"], ["-Wl,--script=my.ld"]])
def test_cache_tracks_linker_script(tmp_path, flags):
    (tmp_path / "a.c").write_text("extern char value[];\nint main(void) { return (int)value; }\n")
    programs = []
    for value in (0x1234, 0x5678):
        (tmp_path / "my.ld").write_text(f"INCLUDE liteseal.ld\nvalue = {value};\n")
        programs.append(Program.read(compile_program(["a.c"], flags, cwd=tmp_path)))
    assert programs[0].segments != programs[1].segments


@pytest.mark.parametrize(
    ("files", "flags", "dependency"),
    [
        (
            {"my.ld": 'INCLUDE liteseal.ld\nINCLUDE "a part.ld"\n'},
            ["-Tmy.ld"],
            ("a part.ld", "value = {};\n"),
        ),
        ({}, ["-Wl,-Lsub,-Tmy.ld"], ("sub/my.ld", "INCLUDE liteseal.ld\nvalue = {};\n")),
        ({"outer": "@inner"}, ["@outer"], ("inner", "-Wl,--defsym=value={}")),
        (
            {"b.s": '.include "sub/outer.inc"\n', "sub/outer.inc": '.include "an inner.inc"\n'},
            ["b.s", "-Wa,-Isub"],
            ("sub/an inner.inc", ".globl value\n.set value, {}\n"),
        ),
    ],
    ids=["included script", "script on the search path", "nested options", "nested assembly"],
)
def test_cache_tracks_indirect_inputs(tmp_path, files, flags, dependency):
    def build_with_value(value):
        (tmp_path / dependency[0]).write_text(dependency[1].format(value))
        return compile_program(["a.c"], flags, cwd=tmp_path)

    (tmp_path / "sub").mkdir()
    (tmp_path / "a.c").write_text("extern char value[];\nint main(void) { return (int)value; }\n")
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    first, second, first_again = map(build_with_value, (0x1234, 0x5678, 0x1234))
    assert [Program.read(elf).find_symbol("value").address for elf in (first, second)] == [0x1234, 0x5678]
    assert first_again == first


def test_line_variable_has_exclusive_cache_lines(tmp_path):
    (tmp_path / "a.c").write_text(
        "#include <liteseal.h>\n"
        "char a = 1; LITESEAL_LINE char set = 1; char b = 1;\n"
        "char c; LITESEAL_LINE char zero; char d; static LITESEAL_LINE char wide[100];\n"
        "const char e[20] = {1}; LITESEAL_LINE const char fixed[20] = {1}; const char f[20] = {2};\n"
        "int main(void) { return 0; }\n"
    )
    program = load_program([tmp_path / "a.c"])
    for symbol in map(program.find_symbol, ["set", "zero", "wide", "fixed"]):
        end = symbol.address + symbol.size
        assert symbol.address % LINE_BYTES == 0
        assert program.find_symbols_in(symbol.address, end + -end % LINE_BYTES) == [symbol]


def test_onchip_code_has_no_dram_references():
    elf = compile_program([samples.PROGRAM_DIRECTORY / "services.c"], ["-Wl,--emit-relocs"])
    program = Program.read(elf)
    relocations = tools.run_command([find_cross_tool("objdump"), "-r", "-j", ".onchip", elf]).stdout
    targets = set(re.findall(r"R_RISCV_\w+ +([A-Za-z_]\w*)", relocations))
    in_dram = {name for name in targets if program.find_symbol(name).address >= program.entry}
    assert "liteseal_violation" in targets
    # Reached only while the engine is not locked.
    assert in_dram == {"liteseal_resumable_trap"}


@pytest.mark.parametrize("standard", ["-ansi", "-std=c11", "-std=gnu17"])
def test_headers_compile_together_in_each_standard(tmp_path, standard):
    added = [
        path.relative_to(FIRMWARE_DIRECTORY / "include")
        for path in sorted((FIRMWARE_DIRECTORY / "include").rglob("*.h"))
    ]
    names = [name for name in added if name.parts[0] != "liteseal"] + ["dirent.h", "termios.h", "unistd.h"]
    text = "".join(f"#include <{name}>\n" for name in names) + "int main(void) { return 0; }\n"
    (tmp_path / "all.c").write_text(text)
    assert load_program([tmp_path / "all.c"], [standard, "-Wall", "-Werror"]).find_symbol("main")


def test_internal_builds_use_host_tools_under_make(cli, tmp_path):
    script = "from liteseal.support import tools; print(tools.run_command(['as', '--version']).stdout)"
    (tmp_path / "Makefile").write_text(f'all:\n\t@as --version >&2\n\t@"{sys.executable}" -c "{script}"\n')
    result = cli("make", "--no-print-directory")
    assert b"riscv" in result.stderr
    assert result.stdout.decode().strip() == tools.run_command(["as", "--version"]).stdout.strip()
