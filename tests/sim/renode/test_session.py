"""Renode against the RTL in Verilator, on the same ELFs."""

import json
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from liteseal import api
from liteseal.benchmarks import workloads
from liteseal.benchmarks.sim_speed import versus_renode
from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.firmware.toolchain.program import Program
from liteseal.sim import verilator
from liteseal.sim.renode import session as renode_session
from liteseal.sim.renode.injection import Injection
from liteseal.sim.runs import Ending, Run
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import InputError
from tests import vectors
from tests.firmware import samples
from tests.sim.helpers import compile_source

CONFIG = SoCConfig()


def require_renode(test):
    return pytest.mark.slow(pytest.mark.usefixtures("needs_renode")(test))


@require_renode
@pytest.mark.parametrize("name", workloads.NAMES)
def test_workload_output_and_instruction_count_match_rtl(name):
    comparison = versus_renode.compare_speed(CONFIG, workloads.build_workload(name))
    assert comparison.renode_instructions == pytest.approx(comparison.verilator_instructions, rel=0.001)


@require_renode
def test_random_accelerator_register_accesses_match_rtl():
    run = Run(samples.compile_sample("registers"), stdin=random.Random(1).randbytes(3600))
    model, rtl = renode_session.run(CONFIG, run), verilator.run(CONFIG, run)
    assert (model.exit, rtl.exit) == (0, 0)
    assert len(set(rtl.stdout.split())) > 300
    assert model.stdout.splitlines() == rtl.stdout.splitlines()


@require_renode
@pytest.mark.parametrize("name", ["sm2-encrypt.jsonl", "sm4-gcm.jsonl", "ascon-128a-v1.2.jsonl"])
def test_drivers_pass_public_vectors(cli, tmp_path, name):
    result = cli(
        "cores", "--sim", "renode", "--vectors", vectors.get_vector_directory() / name, "--out", tmp_path
    )
    assert result.returncode == 0, result.stderr.decode()
    counts = json.loads((tmp_path / "results.json").read_text())["vectors"][name]
    assert counts["passed"] > 0 and counts["failed"] == 0


@require_renode
@pytest.mark.parametrize(
    ("target", "args", "cause"),
    [
        ("secret", ["load"], 5),
        ("routine", ["fetch"], 1),
        ("secret", ["store"], 0x8000000B),
        ("secret", ["store", "masked"], 0x8000000B),
    ],
)
def test_injected_violation_matches_rtl(tmp_path, target, args, cause):
    elf = shutil.copy(samples.compile_sample("tampered"), tmp_path)
    (tmp_path / "scenario.toml").write_text(
        f'format = 1\nname = "t"\nprogram = "tampered"\nargs = {args}\nexpect = "detected"\n'
        f'[[step]]\nat = {{ mark = 1 }}\ndo = "spoof"\ntarget = "{target}"\nxor = "00 00 00 00 00 01"\n'
    )
    rtl = api.attack(tmp_path / "scenario.toml")[0].protected.tampered.result
    program = Program.read(elf)
    injection = Injection.parse(f"{target}@1", program, CONFIG)
    model = renode_session.run(CONFIG, Run(program.path, args=tuple(args)), injection=injection)

    assert f"handler {program.find_symbol(target).address:#010x}" in model.stdout.decode()
    assert (model.exit, model.stdout, model.violation) == (135, rtl.stdout, rtl.violation)
    assert model.trap.cause == rtl.trap.cause == cause
    # Where an interrupt arrives depends on timing, which Renode does not have.
    if args[0] != "store":
        assert (model.trap.pc, model.trap.value) == (rtl.trap.pc, rtl.trap.value)


@require_renode
def test_injection_at_mark_without_address_is_rejected():
    elf = compile_source("int main(void) { liteseal_mark(1); }")
    with pytest.raises(InputError, match="without reaching mark 1 with an address"):
        renode_session.run(CONFIG, Run(elf), injection=Injection(None, mark=1))


@require_renode
def test_crash_is_reported_and_platform_is_saved(cli, tmp_path):
    result = cli(
        "run", "--sim", "renode", "--out", "saved platform", samples.compile_sample("faults"), "--", "load"
    )
    assert (result.returncode, result.stdout) == (139, b"before\n")
    assert samples.find_marked_line("faults", "load") in result.stderr.decode()
    assert {"liteseal.repl", "liteseal.resc"} <= {
        path.name for path in (tmp_path / "saved platform").iterdir()
    }


@require_renode
def test_timer_interrupts_arrive():
    result = renode_session.run(CONFIG, Run(samples.compile_sample("services"), max_cycles=10**6))
    assert result.stdout.startswith(b"tick 1\ntick 2\ntick 3\nrefused -1\nprotected 1, locked 0")


@require_renode
def test_infinite_loop_stops_at_limit():
    result = renode_session.run(
        CONFIG, Run(samples.compile_sample("faults"), args=("endless",), max_cycles=200_000)
    )
    assert (result.ending, result.exit, result.stdout) == (Ending.LIMIT, 124, b"before\n")


def get_listening_addresses(port):
    """Return the addresses that listen on `port`, in the hex format of /proc/net/tcp."""
    tables = (path for path in (Path("/proc/net/tcp"), Path("/proc/net/tcp6")) if path.exists())
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1].partition(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]


def query_gdb_server(connection, packet):
    """Send `packet` and return the response. Skip unsolicited stop replies unless `packet` is `c`."""
    connection.sendall(f"+${packet}#{sum(packet.encode()) % 256:02x}".encode())
    while True:
        received = b""
        while received[-3:-2] != b"#":
            received += connection.recv(1) or pytest.fail("the GDB server disconnected")
        response = received.partition(b"$")[2][:-3].decode()
        if packet == "c" or response[:3] not in ("S05", "T05"):
            return response


@require_renode
def test_gdb_server_listens_on_loopback_only(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    elf = samples.compile_sample("faults")
    main = Program.read(elf).find_symbol("main").address
    command = [sys.executable, "-m", "liteseal", "run", "--sim", "renode", "--gdb", str(port), elf]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with tools.spawn_process(command, cwd=tmp_path, **pipes) as process:
        assert any(b"waiting for a debugger" in line for line in process.stderr)
        assert get_listening_addresses(port) == ["0100007F"]
        with socket.create_connection(("127.0.0.1", port), timeout=120) as connection:
            assert query_gdb_server(connection, f"Z0,{main:x},4") == "OK"
            assert query_gdb_server(connection, "c")[:3] in ("S05", "T05")
            assert bytes.fromhex(query_gdb_server(connection, "p20")) == main.to_bytes(4, "little")
            assert query_gdb_server(connection, f"z0,{main:x},4") == "OK"
            connection.sendall(b"+$c#63")
            assert process.stdout.read() == b"before\n"
            assert process.wait() == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is not TARGET"), ("secret:load", "is not TARGET"), ("secre", "'secret'"), ("0x10", "outside")],
)
def test_invalid_injection_is_rejected(text, cause):
    with pytest.raises(InputError, match=cause):
        Injection.parse(text, Program.read(samples.compile_sample("tampered")), CONFIG)


def test_missing_renode_error_includes_install_hint(cli, tmp_path):
    (tmp_path / "a.c").write_text("int main(void) { return 0; }\n")
    result = cli(
        "run", "--sim", "renode", compile_program([tmp_path / "a.c"]), env={"LITESEAL_RENODE": "/absent"}
    )
    assert result.returncode == 2
    assert result.stderr.startswith(b"error: renode is not installed") and b"conda-forge" in result.stderr
