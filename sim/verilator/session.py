"""Runs a program on the SoC in Verilator.

The simulator is a separate process. It takes its settings on the command line, and writes a record to a
temporary directory, from which the `Result` is built.
"""

import contextlib
import dataclasses
import json
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import HostEnding, build_result, decode_violation, parse_trap_report
from liteseal.sim.runs import EXIT_STATUS, Ending, Result, Run
from liteseal.sim.verilator.debugger.server import GdbServer
from liteseal.sim.verilator.dump_directory import get_dump_directory
from liteseal.sim.verilator.instrumentation import Instrumentation
from liteseal.sim.verilator.model import build_simulator
from liteseal.sim.verilator.profiler.collector import ProfileCollector
from liteseal.sim.verilator.settings import build_dump_settings, build_plugin_settings, build_run_settings
from liteseal.sim.verilator.trace_file import stage_trace
from liteseal.soc.config import SoCConfig
from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from liteseal.support.outputs.policy import DEFAULT_POLICY, OverwritePolicy

_STORE_ACCESS_FAULT = 7


class _ViolationRecord(TypedDict):
    cause: int
    access: int
    offset: int


class _FaultingStore(TypedDict):
    address: int
    pc: int


class _HarnessRecord(TypedDict):
    """What the harness writes into result.json. `Result` explains the counts."""

    ending: HostEnding | None
    interrupted: int
    cycles: int
    instructions: int
    loads: int
    stores: int
    instruction_misses: int
    data_misses: int
    counters: dict[str, int]
    pc: int
    skipped: int
    window_closed: int
    total_cycles: int
    sim_seconds: float
    keys: list[str]
    violation: _ViolationRecord
    refused_store: NotRequired[_FaultingStore]
    # The last bytes that a SoC without a host device sent to the UART, in hex.
    console_tail: NotRequired[str]


def run(
    config: SoCConfig,
    request: Run,
    *,
    gated_clocks: bool = True,
    gdb: int | None = None,
    on_interrupt: Callable[[Result], None] | None = None,
    soc: type | None = None,
    policy: OverwritePolicy = DEFAULT_POLICY,
) -> Result:
    """Run `request` on `config`. Input is validated first, and the simulator is built on a cache miss.

    With `gdb`, the run waits for a debugger on that loopback port. If Ctrl-C or a signal ends the run,
    `on_interrupt` gets the partial result before the exception propagates. `soc` is a subclass of
    `SimulatedSoC` to run instead, which must be defined at the top level of a Python file. `policy`
    applies to `request.dump` and `request.trace`.
    """
    program = Program.read(request.elf, config.processor)
    program.check_fits(config.layout.data_bytes)
    dump_directory = get_dump_directory(request.dump, policy) if request.dump else None
    if dump_directory:
        dump_directory.check()
    instrumentation = Instrumentation(
        program=program,
        gdb_port=gdb,
        profile=request.profile,
        dump_directory=dump_directory,
        on_interrupt=on_interrupt,
    )
    with (
        tempfile.TemporaryDirectory(prefix="liteseal-") as directory_name,
        stage_trace(request.trace, policy) as trace,
    ):
        directory = Path(directory_name)
        settings = build_run_settings(config, dataclasses.replace(request, trace=trace), program, directory)

        def build_command(tool_settings: dict[str, object]) -> list[str]:
            simulator = build_simulator(config, traced=trace is not None, gated_clocks=gated_clocks, soc=soc)
            return simulator.build_command(settings | tool_settings)

        return run_instrumented(
            config,
            build_command,
            directory,
            instrumentation,
            stdin=request.stdin,
            capture=request.capture,
            inherited_fds=[] if request.serial is None else [request.serial],
        )


def run_instrumented(
    config: SoCConfig,
    build_command: Callable[[dict[str, object]], list[str]],
    directory: Path,
    instrumentation: Instrumentation,
    *,
    stdin: bytes | Path | None,
    capture: bool,
    inherited_fds: list[int],
    payload_path: Path | None = None,
) -> Result:
    """Run the harness in `directory`, with the tools of `instrumentation`.

    `build_command` gets their settings, once the debugger's port has been checked. `payload_path` is as in
    `DebugTarget`, and the other keyword arguments are as in `run_harness`.
    """
    program, dump_directory = instrumentation.program, instrumentation.dump_directory
    with contextlib.ExitStack() as resources:
        settings = build_dump_settings(config, directory) if dump_directory else {}
        debugger, profiler = None, None
        if program and instrumentation.gdb_port is not None:
            debugger = resources.enter_context(
                GdbServer(instrumentation.gdb_port, program, config, payload_path)
            )
            settings |= build_plugin_settings("debugger", debugger.target.observer)
        if program and instrumentation.profile:
            profiler = ProfileCollector(program, config, directory)
            settings |= build_plugin_settings("profiler", profiler.observer)
        command = build_command(settings)

        def collect_result() -> Result:
            result = read_result(directory)
            return dataclasses.replace(
                result, profile=profiler.read_profile(tuple(result.counters)) if profiler else None
            )

        try:
            run_harness(command, directory, stdin, capture, inherited_fds, debugger)
        except KeyboardInterrupt, SystemExit:
            if instrumentation.on_interrupt and _read_if_exists(directory / "result.json"):
                instrumentation.on_interrupt(collect_result())
            raise
        result = collect_result()
        if debugger and debugger.killed:
            return dataclasses.replace(result, ending=Ending.KILLED, exit=EXIT_STATUS[Ending.KILLED])
        if debugger:
            debugger.report_exit(result.exit)
        if dump_directory:
            # Imported here, since only a dump needs AES on the host.
            from liteseal.sim.verilator.dump import write_dump

            write_dump(config, directory, result.keys[-1], dump_directory)
    return result


def run_harness(
    command: list[str],
    directory: Path,
    stdin: bytes | Path | None,
    capture: bool,
    inherited_fds: list[int],
    debugger: GdbServer | None = None,
) -> None:
    """Run `command` to completion, passing it `inherited_fds`. `stdin` and `capture` are as in `Run`."""
    if isinstance(stdin, bytes):
        (directory / "stdin").write_bytes(stdin)
        stdin = directory / "stdin"
    with contextlib.ExitStack() as files:
        streams: dict[str, Any] = {"stdin": stdin and files.enter_context(stdin.open("rb"))}
        if capture:
            streams |= {
                name: files.enter_context((directory / name).open("ab")) for name in ("stdout", "stderr")
            }
        debugger_fds = [debugger.target.child_socket.fileno()] if debugger else []
        with tools.spawn_process(command, pass_fds=inherited_fds + debugger_fds, **streams) as process:
            if debugger:
                debugger.serve(kill=process.terminate)
            status = process.wait()
    if status == -signal.SIGPIPE:
        raise BrokenPipeError
    if status or (_read_record(directory)["interrupted"] and not (debugger and debugger.killed)):
        tools.check_temporary_space()
        stderr_tail = _read_if_exists(directory / "stderr").decode(errors="replace").strip().splitlines()[-1:]
        reason = f"failed with status {status}" if status > 0 else "was ended by a signal"
        raise LiteSealError(": ".join([f"the simulator {reason}", *stderr_tail]))


def read_result(directory: Path) -> Result:
    """Read the result that the harness, or a snapshot of it, wrote to `directory`."""
    record = _read_record(directory)
    result = dataclasses.replace(
        build_result(record["ending"] or {}, record["cycles"], record["instructions"]),
        loads=record["loads"],
        stores=record["stores"],
        instruction_misses=record["instruction_misses"],
        data_misses=record["data_misses"],
        counters=record["counters"],
        pc=record["pc"],
        skipped=record["skipped"],
        total_cycles=record["total_cycles"],
        sim_seconds=record["sim_seconds"],
        keys=tuple(map(bytes.fromhex, record["keys"])),
        stdout=_read_if_exists(directory / "stdout"),
        stderr=_read_if_exists(directory / "stderr"),
    )
    violation, store = record["violation"], record.get("refused_store")
    if "console_tail" in record:
        result = _add_console_crash(result, bytes.fromhex(record["console_tail"]), violation)
    if violation["cause"] and result.ending is Ending.LIMIT:
        # The engine has locked, but the program keeps running from the CPU's caches with interrupts masked.
        ending = Ending.VIOLATION if record["window_closed"] else Ending.LIMIT
        return dataclasses.replace(
            result, ending=ending, exit=EXIT_STATUS[ending], violation=decode_violation(**violation)
        )
    if record["window_closed"] and result.ending is Ending.LIMIT:
        return dataclasses.replace(result, ending=Ending.WINDOW, exit=EXIT_STATUS[Ending.WINDOW])
    if (
        store
        and result.trap
        and (result.trap.cause, result.trap.value) == (_STORE_ACCESS_FAULT, store["address"])
    ):
        # The CPU takes the fault as an interrupt, some instructions later. Use the pc from the harness.
        return dataclasses.replace(result, trap=dataclasses.replace(result.trap, pc=store["pc"]))
    return result


def _add_console_crash(result: Result, console_tail: bytes, violation: _ViolationRecord) -> Result:
    """Add the trap or violation that ended a run without a host device, which reports only a status."""
    trap = parse_trap_report(console_tail)
    if violation["cause"] and result.exit == EXIT_STATUS[Ending.VIOLATION]:
        return dataclasses.replace(
            result, ending=Ending.VIOLATION, trap=trap, violation=decode_violation(**violation)
        )
    if trap and result.exit == EXIT_STATUS[Ending.TRAP]:
        return dataclasses.replace(result, ending=Ending.TRAP, trap=trap)
    return result


def _read_record(directory: Path) -> _HarnessRecord:
    return json.loads((directory / "result.json").read_bytes())


def _read_if_exists(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""
