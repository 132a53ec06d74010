"""Full Linux boots on the SoC. Each takes over a minute, so only `make test-linux` runs them."""

import hashlib
import json
import random
import re
from pathlib import Path

import pytest

from liteseal.attacks.lab import prepare_cases, run_scenario
from liteseal.attacks.linux import share_boot_checkpoint
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.scenario import list_linux_scenarios
from liteseal.firmware.linux import musl
from liteseal.firmware.linux.payload import link_payload
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Ending
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.support.host_compiler import WARNING_FLAGS
from tests.boot_keys import write_keys
from tests.firmware.linux.small_kernel import LINUX_CONFIG, OPTIONS, SOC_OPTIONS, build_small_kernel
from tests.sim.verilator.terminal import start_litex_term

pytestmark = pytest.mark.linux

BOOT_CYCLES = 60_000_000
BOUNDED_OPTIONS = (*OPTIONS, "--max-cycles", 3 * BOOT_CYCLES)
SECRET = "the vault opens with 4711"
# Per scenario: the detection reason on the protected SoC, and the text that the unprotected SoC leaks.
ATTACKS = {
    "linux-credentials": ("load refused", f"user 0 reads from the file: {SECRET}"),
    "linux-kernel-text": ("fetch refused", f"setuid(0) succeeds\nuser 0 reads from the file: {SECRET}"),
    "linux-page-table": ("load refused", f"user 1000 reads from its page: {SECRET}"),
}
WITH_AND_WITHOUT_PROTECTION = pytest.mark.parametrize(
    "protection", [True, False], ids=["protected", "unprotected"]
)


@pytest.mark.parametrize(
    "source",
    [
        path
        for layer in ("firmware", "benchmarks", "attacks")
        for path in FIRMWARE_DIRECTORY.parent.glob(f"{layer}/*/guest/*.c")
    ],
    ids=lambda path: path.name,
)
def test_guest_sources_compile_without_warnings(source):
    assert musl.compile_program(source, WARNING_FLAGS).read_bytes().startswith(b"\x7fELF")


def test_command_files_streams_and_exit_status(cli, tmp_path):
    data = random.Random(1).randbytes(9001)
    (tmp_path / "two words").write_bytes(b"\0\r\n\xff")
    (tmp_path / "odd.c").write_text(
        "#include <stdio.h>\nvolatile char bytes[8] __attribute__((aligned(4))) = {0, 1, 2, 3, 4};\n"
        'int main(void) { volatile int offset = 1; printf("%x\\n", *(int *)(bytes + offset)); }\n'
    )
    line = "cat 'two words'; ./odd; sha256sum; echo warning >&2; awk 'NR == 1' /proc/meminfo >&2; "
    line += "sleep 999 & exit 42"
    files = ("--file", "two words", "--file", "odd.c")
    result = cli("linux", *BOUNDED_OPTIONS, *files, "--command", line, "--stats", "stats.json", stdin=data)
    assert result.stdout == b"\0\r\n\xff4030201\n" + f"{hashlib.sha256(data).hexdigest()}  -\n".encode()
    stderr_lines = [line for line in result.stderr.decode().splitlines() if not line.startswith("liteseal:")]
    assert (result.returncode, stderr_lines[0]) == (42, "warning")
    usable_kib = LINUX_CONFIG.layout.data_bytes // 1024
    assert usable_kib - 3072 < int(stderr_lines[1].split()[1]) < usable_kib
    assert json.loads((tmp_path / "stats.json").read_text())["exit"] == 42


@WITH_AND_WITHOUT_PROTECTION
def test_dram_dump_leaks_secret_only_without_protection(cli, tmp_path, protection):
    shell_input = f"pin='{SECRET}'\necho length ${{#pin}}\nexit 7\n"
    # The protected SoC uses the default cache here, since BOOT_CYCLES is the budget for that size.
    soc = ("--cache", "8K") if protection else ("--protection", "off")
    options = (*BOUNDED_OPTIONS, *soc, "--dump", "dump", "--stats", "stats.json")
    result = cli("linux", *options, stdin=shell_input.encode())
    assert result.returncode == 7 and f"\nlength {len(SECRET)}\n".encode() in result.stdout
    assert b"random: crng init done" in result.stdout
    assert json.loads((tmp_path / "stats.json").read_text())["total_cycles"] < BOOT_CYCLES
    dram = (tmp_path / "dump" / "dram.bin").read_bytes()
    assert [text in dram for text in (SECRET.encode(), b"Linux version", b"BusyBox")] == [not protection] * 3


@WITH_AND_WITHOUT_PROTECTION
def test_attacks_succeed_unprotected_and_are_detected_protected(protection):
    cases = prepare_cases([list_linux_scenarios()[name] for name in ATTACKS], SOC_OPTIONS)
    assert list(list_linux_scenarios()) == list(ATTACKS) and len({case.victim.elf for case in cases}) == 1
    setup = VictimSetup(cases[0].config.replace(protection=protection), cases[0].victim, 1)
    with share_boot_checkpoint(setup, cases[0].scenario.steps, None) as booted:
        sides = [run_scenario(booted, case.scenario.steps) for case in cases]
    for case, side, (reason, leaked_text) in zip(cases, sides, ATTACKS.values(), strict=True):
        result = side.tampered.result
        assert SECRET.encode() not in side.clean.result.stdout
        if protection:
            assert (side.verdict.outcome, side.verdict.why) == (case.expected, reason)
            assert (result.ending, result.exit) == (Ending.VIOLATION, 135) and result.trap
        else:
            assert side.verdict.outcome == case.scenario.expect_unprotected
            assert leaked_text in result.stdout.decode()


def test_bench_measures_each_workload_on_both_socs(cli, tmp_path):
    result = cli("bench", "--linux", *BOUNDED_OPTIONS, "--size", "tiny", "--out", "out")
    assert result.returncode == 0, result.stderr
    runs = json.loads(Path(tmp_path, "out", "results.json").read_text())["runs"]
    assert [run["workload"] for run in runs] == ["boot", "processes", "pipes", "compress", "hash"]
    for run in runs:
        assert 0 < run["cycles_off"] < run["cycles_on"] and abs(run["instructions_difference_percent"]) < 5
    assert runs[0]["cycles_on"] < BOOT_CYCLES


def test_board_image_with_shell_contains_shell_marker(cli, tmp_path):
    marker_member = b"liteseal/shell\0\0\0\x00070701"
    for options, has_shell in ((["--shell"], True), (["--command", "true"], False)):
        assert cli("linux", *options, "--out", "linux.elf").returncode == 0
        assert (marker_member in (tmp_path / "linux.elf").read_bytes()) == has_shell


def test_signed_image_boots_from_flash_without_shell_or_devmem(cli, tmp_path):
    keys = write_keys(tmp_path)
    line = "uname -sm; cat /etc/passwd; mknod /tmp/mem c 1 1; head -c4 /dev/mem /tmp/mem; stty; exit 5"
    assert cli("linux", "--command", line, "--out", "linux.elf").returncode == 0
    assert (
        cli("image", "linux.elf", "--sign", keys.private, "--version", 1, "--out", "linux.bin").returncode
        == 0
    )
    soc = ("--cpu", "linux", "--accelerators", "sm3", "--cache", "32K", "--max-cycles", 2 * BOOT_CYCLES)
    result = cli("run", *soc, "--flash", "linux.bin", "--trust", keys.public)
    output = result.stdout.decode()
    assert result.returncode == 5 and "Linux riscv32\n" in output
    assert re.findall(r"(?m)^(\w+):(.*?):\d", output) == [("root", "!"), ("user", "!")]
    assert "/dev/mem: No such file" in output and "/tmp/mem: No such device" in output
    assert "-isig" in output


def test_bios_boots_kernel_over_serial(tmp_path):
    """Uses the test kernel, since uploading Linux over the UART would take a billion cycles."""
    image = tmp_path / "linux.bin"
    image.write_bytes(
        build_board_image(Program(image, link_payload(LINUX_CONFIG, build_small_kernel(tmp_path, "calls"))))
    )
    with SimulatedBoard(LINUX_CONFIG, seed=1) as board, start_litex_term(board, image) as terminal:
        assert b"01000000 00000001 " in terminal.expect(b"[exit 0]")
