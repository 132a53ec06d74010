"""Calls the SM3, SM4 and Ascon library on the simulated SoC from Python.

Simulator start-up takes far longer than one call, so a batch of calls is serialised to the standard input of
`programs/calls.c`, which executes them in order and prints the responses. The enums here mirror those of
that program.
"""

import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, NamedTuple

from pydantic import Field, StrictBool, model_validator

from liteseal.benchmarks.accelerators.parts import PROGRAMS, Case, Hex, Target

PROGRAM = PROGRAMS / "calls.c"
OK, BAD_TAG = 0, -8

Function = IntEnum("Function", "SM3 SM3_HMAC SM3_KDF SM4 SM4_ITERATE SM4_GCM ASCON_AEAD ASCON_HASH", start=0)
Backend = IntEnum("Backend", "HARDWARE SOFTWARE ROUND_KEYS", start=0)
SM4Mode = IntEnum("SM4Mode", "ECB ECB_PKCS7 CBC CBC_PKCS7 CTR", start=0)

_CALL_HEADER, _RESPONSE_HEADER = struct.Struct("<8B7I"), struct.Struct("<iI")


@dataclass(frozen=True)
class Call:
    """One library call. AEAD output is the ciphertext, then the tag. `aad` is also CXOF's customization."""

    function: Function
    text: bytes
    backend: Backend = Backend.HARDWARE
    # The mode of SM4, or the variant of Ascon.
    variant: int = 0
    decrypt: bool = False
    key: bytes = b""
    iv: bytes = b""
    aad: bytes = b""
    tag: bytes = b""
    # Output length in bytes, or iteration count.
    count: int = 0
    # Chunk size for the streaming API; 0 selects the one-shot API.
    chunk_size: int = 0
    # Byte offsets of the buffers from a word boundary.
    input_offset: int = 0
    output_offset: int = 0
    in_place: bool = False
    # Use the job API for a one-shot call, where one exists. Requires a hardware backend.
    as_job: bool = False

    def encode(self) -> bytes:
        strings = (self.key, self.iv, self.aad, self.tag)
        selectors = (self.function, self.backend, self.variant, self.decrypt)
        buffer_options = (self.input_offset, self.output_offset, self.in_place, self.as_job)
        header = _CALL_HEADER.pack(
            *selectors, *buffer_options, self.chunk_size, self.count, *map(len, (*strings, self.text))
        )
        aligned = b"".join(string + bytes(-len(string) % 4) for string in strings)
        return header + aligned + bytes(self.input_offset) + self.text


class CallResponse(NamedTuple):
    status: int
    output: bytes


def decode_responses(stdout: bytes) -> list[CallResponse]:
    responses, stream = [], io.BytesIO(stdout)
    while header := stream.read(_RESPONSE_HEADER.size):
        status, length = _RESPONSE_HEADER.unpack(header)
        responses.append(CallResponse(status, stream.read(length)))
    return responses


def execute_calls(target: Target, calls: Sequence[Call]) -> list[CallResponse]:
    return (
        decode_responses(target.run_program(PROGRAM, b"".join(call.encode() for call in calls)))
        if calls
        else []
    )


def get_backend(target: Target) -> Backend:
    return Backend.SOFTWARE if target.software else Backend.HARDWARE


Expectation = tuple[Call, CallResponse]


def check_cases(target: Target, cases: Sequence[Sequence[Expectation]]) -> list[bool | None]:
    """Return, per case, whether every call gives its expected response, or None if it has no calls."""
    responses = iter(execute_calls(target, [call for case in cases for call, _ in case]))
    return [all([next(responses) == expected for _, expected in case]) if case else None for case in cases]


Block = Annotated[Hex, Field(min_length=16, max_length=16)]


class DigestCase(Case):
    message: Hex
    digest: Hex


class AeadCase(Case):
    key: Block
    nonce: Annotated[Hex, Field(min_length=1)]
    aad: Hex
    plaintext: Hex | None = None
    ciphertext: Hex
    tag: Block
    valid: StrictBool = True

    @model_validator(mode="after")
    def _check_plaintext_present(self) -> AeadCase:
        if self.valid and self.plaintext is None:
            raise ValueError("a valid case needs a plaintext")
        return self

    def build_expectations(self, function: Function, backend: Backend, variant: int = 0) -> list[Expectation]:
        def build_call(text: bytes, decrypt: bool) -> Call:
            return Call(function, text, backend, variant, decrypt, self.key, self.nonce, self.aad, self.tag)

        if self.plaintext is None or not self.valid:
            return [
                (
                    build_call(self.ciphertext, decrypt=True),
                    CallResponse(BAD_TAG, bytes(len(self.ciphertext))),
                )
            ]
        return [
            (build_call(self.plaintext, decrypt=False), CallResponse(OK, self.ciphertext + self.tag)),
            (build_call(self.ciphertext, decrypt=True), CallResponse(OK, self.plaintext)),
        ]
