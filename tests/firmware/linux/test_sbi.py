"""The linux CPU, its timer, the SBI and the device tree, tested with a minimal kernel."""

import dataclasses
import json
import os
import re
import subprocess
import sys
import termios

import pytest

from liteseal.attacks.lab import run_scenario
from liteseal.attacks.linux import share_boot_checkpoint
from liteseal.attacks.plan import Plan, translate_steps
from liteseal.attacks.runs import VictimSetup
from liteseal.attacks.targets import TargetResolver
from liteseal.attacks.victim import get_program
from liteseal.benchmarks.programs.snapshots import Snapshot
from liteseal.benchmarks.programs.workload import Workload
from liteseal.firmware.linux.device_tree import DTC, SEED_BYTES
from liteseal.firmware.linux.payload import link_payload
from liteseal.sim import verilator
from liteseal.sim.linux import session
from liteseal.sim.linux.counter_snapshots import run_with_snapshots
from liteseal.sim.runs import Ending, Run
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support import tools
from tests.attacks.helpers import make_step
from tests.firmware.linux.small_kernel import LINUX_CONFIG, OPTIONS, build_small_kernel
from tests.sim.verilator.terminal import Terminal

pytestmark = pytest.mark.variants

ILLEGAL, BREAKPOINT, LOAD_FAULT, LOAD_PAGE_FAULT, STORE_PAGE_FAULT = 2, 3, 5, 13, 15
WINDOW, PAGE, UNTOUCHED = 0x100_0000, 4096, 7
TAMPER_STEPS = [make_step(1, "spoof", "@2", xor="5aa5c33c" * 8)]


def run_kernel_test(directory, test, seed=1):
    result = session.run(LINUX_CONFIG, build_small_kernel(directory, test), seed=seed, max_cycles=2_000_000)
    assert (result.ending, result.exit) == (Ending.EXIT, 0)
    return [int(word, 16) for word in result.stdout.split()]


def test_sbi_probe_and_unsupported_calls(tmp_path):
    assert run_kernel_test(tmp_path, "calls") == [1 << 24, 1, 0, -2 % 2**32, -3 % 2**32]


def test_timer_fires_once_per_deadline_and_idle_is_skipped(tmp_path):
    awake, asleep, ticks = run_kernel_test(tmp_path, "timer")
    assert 0 < awake < 3000 and 0 < asleep < 3000 and ticks == 2


def test_misaligned_emulation_respects_page_permissions(tmp_path):
    assert run_kernel_test(tmp_path, "misaligned") == [
        *(0x1144, 0x1182F344, 0xFFFFF344, 0xF344),
        *(STORE_PAGE_FAULT, WINDOW + 2 * PAGE, 0),
        *(LOAD_PAGE_FAULT, WINDOW + 3 * PAGE + 1, UNTOUCHED),
    ]


def test_ordinary_faults_are_delegated_to_kernel(tmp_path):
    *faults, breakpoint_address = run_kernel_test(tmp_path, "faults")
    assert faults == [LOAD_FAULT, 0x2000_0000, UNTOUCHED, ILLEGAL, 0x30002073, BREAKPOINT]
    assert MAIN_RAM_BASE < breakpoint_address < MAIN_RAM_BASE + PAGE


def test_scounteren_is_emulated_only_for_supervisor_mode(tmp_path):
    expected = [7, 7, 7, ILLEGAL, 0x10702073, ILLEGAL, 0x10602073]
    assert run_kernel_test(tmp_path, "access_scounteren") == expected


def test_physical_read_is_limited_to_aligned_words_of_main_ram(tmp_path):
    assert run_kernel_test(tmp_path, "read_physical") == [int.from_bytes(b"RSC\x05", "little"), 0, 0]


def dump_device_tree(directory, elf, seed):
    (directory / "linux").write_bytes(elf)
    words = verilator.run(LINUX_CONFIG, Run(directory / "linux", seed=seed, max_cycles=2_000_000)).stdout
    (directory / "tree.dtb").write_bytes(bytes.fromhex(words.decode()))
    source = tools.run_command([DTC.require(), "-O", "dts", directory / "tree.dtb"]).stdout
    assert "Warning" not in source
    return source


def test_device_tree_has_runtime_values_and_trng_seed(tmp_path):
    other_config = LINUX_CONFIG.replace(dram_bytes=8 << 20, clock_hz=1_000_000)
    elf = link_payload(
        other_config, dataclasses.replace(build_small_kernel(tmp_path, "tree"), arguments='a="b\\c"')
    )
    first, second = (dump_device_tree(tmp_path, elf, seed) for seed in (1, 2))
    assert f"reg = <{MAIN_RAM_BASE:#x} {LINUX_CONFIG.layout.data_bytes:#x}>" in first
    assert f"timebase-frequency = <{LINUX_CONFIG.clock_hz:#x}>" in first
    assert r' a=\"b\\c\""' in first
    assert 'riscv,isa = "rv32ima"' in first and 'riscv,isa-base = "rv32i"' in first
    assert re.search(r'riscv,isa-extensions = "i(\\0|", ")m(\\0|", ")a(\\0|", ")', first)
    seeds = [re.search("rng-seed = <(.*)>", tree)[1].split() for tree in (first, second)]
    assert len({*seeds[0], *seeds[1]}) == 2 * SEED_BYTES // 4


def test_boot_fails_on_cpu_without_mmu(tmp_path):
    (tmp_path / "linux").write_bytes(link_payload(LINUX_CONFIG, build_small_kernel(tmp_path, "calls")))
    result = verilator.run(SoCConfig(), Run(tmp_path / "linux", seed=1, max_cycles=100_000))
    assert result.exit == 2 and b"--cpu linux" in result.stdout


def create_setup(directory, test):
    elf = link_payload(LINUX_CONFIG, build_small_kernel(directory, test))
    return VictimSetup(LINUX_CONFIG, Workload(test, elf, "linux", (), Snapshot.from_files({})), 1, 300_000)


@pytest.mark.parametrize(("test", "access"), [("walk", "load"), ("load", "load"), ("store", "store")])
def test_violation_is_reported_and_halts_kernel(tmp_path, test, access):
    setup = create_setup(tmp_path, test)
    marks = setup.run(build_plan(setup, {})).marks
    result = setup.run(build_plan(setup, marks)).result
    assert (result.ending, result.exit, result.stdout) == (Ending.VIOLATION, 135, b"")
    assert (result.violation.address, result.violation.access) == (marks[2, 1] & ~63, access)
    assert result.trap and result.keys[-1] == bytes(16)


def build_plan(setup, marks):
    resolved_steps = TargetResolver(
        get_program(setup.victim), LINUX_CONFIG.layout.data_bytes, marks
    ).resolve_steps(TAMPER_STEPS if marks else [])
    return Plan(trials=(translate_steps(resolved_steps, LINUX_CONFIG),))


def test_run_from_checkpoint_matches_full_run(tmp_path):
    setup = create_setup(tmp_path, "walk")
    with share_boot_checkpoint(setup, TAMPER_STEPS, None) as booted:
        assert booted != setup
        sides = [run_scenario(variant, TAMPER_STEPS) for variant in (setup, booted)]
    full, resumed = (
        [(run.result.cycles, run.result.exit, run.result.stdout) for run in (side.clean, side.tampered)]
        for side in sides
    )
    assert full == resumed and sides[0].verdict == sides[1].verdict


def test_counter_snapshots_at_marks_do_not_change_timing(tmp_path):
    with session.stage_boot(LINUX_CONFIG, build_small_kernel(tmp_path, "load")) as request:
        request = dataclasses.replace(request, seed=1, max_cycles=300_000)
        result, (first, second) = run_with_snapshots(LINUX_CONFIG, request)
        assert result.cycles == verilator.run(LINUX_CONFIG, request).cycles
    assert 0 < first.cycles < second.cycles < result.cycles
    assert first.writebacks < second.writebacks


def test_cli_boots_custom_kernel(cli, tmp_path):
    build_small_kernel(tmp_path, "calls")
    files = ("--kernel", "Image", "--initramfs", "files.cpio", *OPTIONS)
    result = cli("linux", *files, "--stats", "stats.json")
    assert (result.returncode, result.stdout[:9]) == (0, b"01000000 ")
    assert json.loads((tmp_path / "stats.json").read_text())["config"]["cpu"] == "linux"
    assert cli("linux", *files, "--max-cycles", "100").returncode == 124
    build_small_kernel(tmp_path, "panic")
    assert cli("linux", *files).returncode == 139


def test_board_boot_has_no_fallback_shell(tmp_path):
    boot = dataclasses.replace(build_small_kernel(tmp_path, "calls"), for_board=True)
    assert b" init=/init\0" in link_payload(LINUX_CONFIG, boot)


def test_link_is_reproducible(tmp_path):
    boot = build_small_kernel(tmp_path, "calls")
    assert link_payload(LINUX_CONFIG, boot) == link_payload(LINUX_CONFIG, boot)


def test_terminal_forwards_ctrl_c_and_restores_settings(tmp_path):
    build_small_kernel(tmp_path, "keys")
    command = [
        sys.executable,
        "-m",
        "liteseal",
        "linux",
        "--kernel=Image",
        "--initramfs=files.cpio",
        *OPTIONS,
    ]
    master_fd, slave_fd = os.openpty()
    before = termios.tcgetattr(slave_fd)
    with tools.spawn_process(command, cwd=tmp_path, stdin=slave_fd, stdout=subprocess.PIPE) as process:
        terminal = Terminal(process.stdout.fileno(), master_fd)
        terminal.expect(b"00000000 ")
        terminal.send(b"a\x03\r\x04")
        assert terminal.expect(b"0d ") == b"00000061 00000003 0000000d "
        assert process.wait() == 0
    assert termios.tcgetattr(slave_fd) == before
    os.close(master_fd)
    os.close(slave_fd)


def test_stdin_eof_is_sent_as_ctrl_d(cli, tmp_path):
    build_small_kernel(tmp_path, "keys")
    result = cli("linux", "--kernel=Image", "--initramfs=files.cpio", *OPTIONS, stdin=b"a")
    assert (result.returncode, result.stdout) == (0, b"00000000 00000061 ")
