import shutil
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liteseal.firmware.toolchain.compiler import compile_program, load_program
from liteseal.firmware.toolchain.library import find_cross_tool
from liteseal.firmware.toolchain.program import Program
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.sizes import MIB
from tests.firmware import samples


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "empty.c"
    path.write_text("int main(void) { return 0; }\n")
    return path


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-march=rv32imc"], "compressed instructions"),
        (["-march=rv32ima"], "atomic instructions"),
        (["-march=rv32imf"], "floating-point instructions"),
        (["-march=rv64im", "-mabi=lp64", "-c"], "for RV64"),
        (["-c"], "object file"),
        (["-nostdlib", "-Wl,-e,main", "-T", "/dev/null"], "outside main RAM"),
    ],
)
def test_unsupported_elf_is_rejected(source, flags, cause):
    with pytest.raises(InputError, match=cause):
        Program.read(compile_program([source], flags))


def test_non_riscv_elf_is_rejected(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "script").write_text("#!/bin/sh\n")
    causes = {"absent": "no such file", ".": "not a file", "empty": "is empty", "script": "not an ELF"}
    for name, cause in (causes | {sys.executable: "not for RV32"}).items():
        with pytest.raises(InputError, match=cause):
            load_program([tmp_path / name])


@settings(max_examples=30)
@given(st.floats(0, 1, exclude_max=True))
def test_truncated_elf_is_rejected(tmp_path_factory, fraction):
    original = (tmp_path_factory.getbasetemp() / "whole").with_suffix(".elf")
    if not original.exists():
        shutil.copy(samples.compile_sample("paths"), original)
    content = original.read_bytes()
    truncated = original.with_name("cut.elf")
    truncated.write_bytes(content[: max(int(fraction * len(content)), 4)])
    with pytest.raises(InputError, match="truncated"):
        Program.read(truncated)


def test_oversized_program_is_rejected(source):
    source.write_text("char big[30 << 20]; int main(void) { return big[1]; }\n")
    program = load_program([source])
    program.check_fits(31 * MIB)
    with pytest.raises(InputError, match=r"needs 30\.\d\d MiB and this SoC has 24\.00"):
        program.check_fits(24 * MIB)


def test_source_locations_match_addr2line():
    program = Program.read(samples.compile_sample("paths"))
    main = program.find_symbol("main")
    addresses = range(main.address, main.address + main.size, 12)
    expected = tools.run_command(
        [find_cross_tool("addr2line"), "-s", "-e", program.path, *map(hex, addresses)]
    ).stdout
    assert [program.describe_address(address) for address in addresses] == [
        f"main at {line.split()[0]}" for line in expected.splitlines()
    ]


def test_symbol_lookup_by_source_name(source):
    source.write_text(
        "int table[4]; int main(void) { static volatile int calls; return calls + table[1]; }\n"
    )
    program = load_program([source])
    assert program.find_symbol("calls").size == 4
    assert program.describe_address(program.find_symbol("table").address + 8) == "table+8"
    with pytest.raises(InputError, match="did you mean 'table'"):
        program.find_symbol("tabel")


def test_stripped_program_has_same_segments(source):
    unstripped, stripped = load_program([source]), Program.read(compile_program([source], ["-s"]))
    assert stripped.segments == unstripped.segments
    assert stripped.describe_address(stripped.entry) is None
