"""`liteseal run --gdb`, with the real gdb."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from liteseal.sim.verilator.debugger.packets import BREAK, Connection
from liteseal.support import tools
from tests.sim.helpers import EXAMPLES, compile_source, run_source

GDB = "gdb-multiarch"

CALLS_SOURCE = """
char secret[] = "plain in gdb";
volatile int total;
static volatile uint32_t far[16384];
__attribute__((noipa)) int square(int n) {
    int product = n * n;
    return product;
}
__attribute__((noipa)) void add_squares(int count) {
    for (int n = 1; n <= count; n++)
        total += square(n);
}
int main(int argc, char **argv) {
    for (int i = 0; i < 16384; i += 16)
        far[i] = i;
    add_squares(5);
    while (argc > 1)
        far[total++ & 1023]++;
    printf("%d\\n", total);
    return 7;
}"""

# Provides `balance`, and the function that corrupts its line in DRAM.
TAMPER_SOURCE = f"""
#define main tamper_main
#include "{EXAMPLES / "tamper.c"}"
#undef main
"""


@dataclass
class DebugSession:
    gdb_output: str = ""
    status: int = 0
    stdout: str = ""
    stderr: str = ""


@contextlib.contextmanager
def start_gdb_server(*arguments):
    """Start `liteseal run --gdb` and yield once it listens. The session is filled in when the block exits."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "liteseal",
        "run",
        "--seed=1",
        f"--gdb={port}",
        *map(str, arguments),
    ]
    with tools.spawn_process(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        assert any(f"target remote 127.0.0.1:{port}" in line for line in process.stderr)
        session = DebugSession()
        yield port, process, session
        session.stdout, session.stderr = process.communicate(timeout=120)
        session.status = process.returncode


def build_gdb_command(elf, port, commands):
    lines = ["set remotetimeout 60", f"target remote 127.0.0.1:{port}", *commands]
    return [GDB, "-nx", "-batch", elf, *(f"-ex={line}" for line in lines)]


def run_debug_session(source, commands, *arguments):
    elf = compile_source(source)
    with start_gdb_server(elf, *arguments) as (port, _, session):
        session.gdb_output = tools.run_command(build_gdb_command(elf, port, commands), check=False).stdout
    return session


def assert_in_order(text, *patterns):
    assert re.search("(?s:.*?)".join(patterns), text), text


@pytest.mark.slow
def test_session_inspects_program_without_affecting_timing(tmp_path):
    commands = [
        *(
            "break square if n == 3",
            "continue",
            "backtrace",
            "print total",
            "print secret",
            "print far[4096]",
        ),
        *("print $pc", "stepi", "print $a0", "finish", "next", "delete", "watch total", "continue", "delete"),
        *("set var total = 1", "x/w 0xf0000000", "monitor cycles", "continue"),
    ]
    session = run_debug_session(CALLS_SOURCE, commands, "--stats", tmp_path / "stats.json")
    assert_in_order(
        session.gdb_output,
        r"#0  square \(n=\S*3\) at \S*test.c:7\n#1 .* in add_squares .*test.c:11\n#2 .* in main .*test.c:16",
        *(r"\$1 = 5\n", r'\$2 = "plain in gdb"', r"\$3 = 4096\n", r"<square>", r"\$5 = 9\n"),
        *(r"Value returned is \$6 = 9", "Old value = 14\nNew value = 30"),
        *("Cannot access memory", "Cannot access memory at address 0xf0000000"),
        *(r"\n\d{5,6} cycles\n", "exited with code 07"),
    )
    stats, baseline = json.loads((tmp_path / "stats.json").read_text()), run_source(CALLS_SOURCE)
    assert (session.status, session.stdout) == (7, "55\n")
    assert (stats["cycles"], stats["counters"]) == (baseline.cycles, baseline.counters)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("statement", "access"),
    [("seen = *line", "load"), ("*line = 5", "store"), ("((void (*)(void))line)()", "fetch")],
)
def test_stops_at_violation_in_faulting_frame(tmp_path, statement, access):
    source = f"""{TAMPER_SOURCE}
#line 1 "test.c"
volatile int seen;
__attribute__((noipa)) int culprit(volatile int *line, int mark) {{
    {statement};
    return 1;
}}
int main(void) {{
    liteseal_overwrite_line(&balance, 0);
    return culprit((volatile int *)&balance, 42) + 1;
}}"""
    session = run_debug_session(source, ["continue", "backtrace", "print balance", "continue"])
    frame = 1 if access == "fetch" else 0
    assert_in_order(
        session.gdb_output,
        *(f"integrity violation: {access} at .* in balance", "SIGBUS"),
        rf"#{frame} .*culprit .*test.c:3\n#{frame + 1} .* in main .*test.c:8",
        *(r"\$1 = 1000", "exited with code 0207"),
    )
    assert session.status == 135


@pytest.mark.slow
def test_stops_at_null_store_and_kills():
    source = '__attribute__((noipa)) void set(int *p) { *p = 1; }\nint main(void) { set(0); puts("after"); }'
    session = run_debug_session(source, ["continue", "backtrace", "kill"])
    assert_in_order(
        session.gdb_output, "a null pointer", "SIGSEGV", r"#0 .*set \(p=\S*0x0\)", "#1 .* in main"
    )
    assert (session.status, session.stdout) == (137, "") and "killed by the debugger" in session.stderr


@pytest.mark.slow
def test_step_skips_interrupts_and_quit_detaches():
    source = """
volatile int ticks, at_start;
static void tick(void) { ticks++, CSR(CSR_TIMER0_EV_PENDING) = 1; }
__attribute__((noipa)) void slow(void) {
    at_start = ticks;
    for (volatile int i = 0; i < 150; i++);
}
int main(void) {
    liteseal_on_interrupt(CSR_TIMER0_IRQ, tick);
    CSR(CSR_TIMER0_RELOAD) = 1200;
    CSR(CSR_TIMER0_EV_ENABLE) = CSR(CSR_TIMER0_EN) = 1;
    slow();
    return 4;
}"""
    steps = ["break slow", "continue", "next", "stepi 600", "backtrace", "print ticks > at_start"]
    session = run_debug_session(source, steps)
    assert_in_order(session.gdb_output, r"#0 .*slow \(\) at \S*test.c:6", r"\$1 = 1")
    assert "trap_entry" not in session.gdb_output and session.status == 4


@pytest.mark.slow
def test_break_halts_and_sigint_ends_run():
    elf = compile_source(CALLS_SOURCE)
    with start_gdb_server(elf, "--", "forever") as (port, process, session):
        with socket.create_connection(("127.0.0.1", port), timeout=120) as peer:
            gdb = Connection(peer)

            def receive_response():
                while (packets := gdb.receive()) == []:
                    pass
                return packets[0]

            # An invalid packet gets an error or an empty response, and has no effect.
            for packet, expected in [("m0,4", "E01"), ("p99", "E01"), ("mzz", ""), ("Z9,0,0", ""), ("", "")]:
                gdb.send(packet)
                assert receive_response() == expected
            gdb.send("c")
            time.sleep(0.2)
            peer.sendall(BREAK.encode())
            assert receive_response() == "S02"
            process.send_signal(signal.SIGINT)
            assert gdb.receive() is None
    assert session.status == 130 and re.search(r"stopped after .* at 0x\w+ in \w+", session.stderr)


@pytest.mark.slow
def test_gdb_server_listens_on_loopback_only():
    with start_gdb_server(compile_source(CALLS_SOURCE)) as (port, _, session):
        addresses = re.findall(rf"(\w+):{port:04X} \w+:0000 0A", Path("/proc/net/tcp").read_text())
        assert addresses == ["0100007F"]
        with socket.create_connection(("127.0.0.1", port)) as http_client:
            http_client.sendall(b"GET / HTTP/1.1\r\n\r\n$g#67")
            assert http_client.recv(100) == b""
    assert session.status == 7


@pytest.mark.slow
def test_cycle_limit_message_names_function(cli):
    process = cli("run", compile_source(CALLS_SOURCE), "--max-cycles", "400000", "--", "forever")
    assert process.returncode == 124 and re.search(
        rb"400,000 cycles, at 0x\w+ in main at \S*test.c:1[78]", process.stderr
    )
