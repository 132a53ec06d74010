"""Calls the SM2 library from Python, as a batch in one run of `programs/sm2_calls.c`.

A call can use the key that an earlier call set, or the output of the previous call, so a signature can be
generated and verified in one run. Each response includes the call's cycle count.
"""

import struct
from collections.abc import Callable, Iterable
from typing import NamedTuple

from liteseal.benchmarks.accelerators.parts import PROGRAMS, Target
from liteseal.support.errors import InputError

SOURCE = PROGRAMS / "sm2_calls.c"
DEFAULT_ID = b"1234567812345678"
FORMATS = {"der": b"\0", "c1c3c2": b"\1", "c1c2c3": b"\2"}
FORMATS |= {"c1c3c2_bare": b"\x11", "c1c2c3_bare": b"\x12"}
FORMATS |= {"c1c3c2_compressed": b"\x21", "c1c2c3_compressed": b"\x22"}
OPERATIONS = {
    f"{verb}_{modulus}": bytes([4 * high + low])
    for high, modulus in enumerate("pn")
    for low, verb in enumerate(("add", "subtract", "multiply", "invert"))
}
# Sentinel argument values.
LAST_OUTPUT = None
CURRENT_KEY = RANDOM_K = b""

_NO_CORE = -1
_RESPONSE_HEADER = struct.Struct("<iII")

# The name of a function of sm2_calls.c, the backend (software, hardware or sht), and the arguments.
SM2Call = tuple[str, str, *tuple[bytes | None, ...]]
# Runs sm2_calls.c on this standard input, and returns its standard output.
BatchRunner = Callable[[bytes], bytes]


class SM2CallResponse(NamedTuple):
    """The response to one call. After a failure, `output` is whatever the call had written."""

    status: int
    cycles: int
    output: bytes


def encode_number(value: int) -> bytes:
    return value.to_bytes(32, "big")


def encode_point(coordinates: tuple[int, int]) -> bytes:
    return b"".join(map(encode_number, coordinates))


def create_soc_runner(target: Target) -> BatchRunner:
    return lambda requests: target.run_program(SOURCE, requests)


def execute_calls(runner: BatchRunner, calls: Iterable[SM2Call]) -> list[SM2CallResponse]:
    """Execute `calls` in one invocation of `runner`. A key that a call sets persists for later calls."""
    requests = bytearray()
    for name, backend, *arguments in calls:
        requests += struct.pack("<I", 2 + len(arguments))
        for field in (name.encode(), backend.encode(), *arguments):
            requests += b"\xff" * 4 if field is None else struct.pack("<I", len(field)) + field
    stdout, offset, responses = runner(bytes(requests)), 0, []
    while offset < len(stdout):
        status, cycles, length = _RESPONSE_HEADER.unpack_from(stdout, offset)
        if status == _NO_CORE:
            raise InputError("this SoC lacks a core that SM2 needs here: see --accelerators")
        offset += _RESPONSE_HEADER.size + length
        responses.append(SM2CallResponse(status, cycles, stdout[offset - length : offset]))
    return responses
