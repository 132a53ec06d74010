"""Runs the SM2 known-answer tests through the library.

Published cases differ in their fields: some include the private key and the nonce, others only a signature.
Each case is expanded to as many calls as its fields allow. A case with `valid` false passes only if the
library rejects it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from liteseal.benchmarks.accelerators.parts import Case, Hex, Target, VectorFormat
from liteseal.benchmarks.accelerators.sm2_calls import (
    CURRENT_KEY,
    DEFAULT_ID,
    FORMATS,
    LAST_OUTPUT,
    RANDOM_K,
    BatchRunner,
    SM2Call,
    SM2CallResponse,
    create_soc_runner,
    execute_calls,
)

_UNCOMPRESSED = b"\4"


def _parse_number(value: bytes) -> bytes:
    if len(value.lstrip(b"\0")) > 32 or not value:
        raise ValueError("is not a number of 32 bytes")
    return value.rjust(32, b"\0")[-32:]


def _parse_point(value: bytes) -> bytes:
    if len(value) != 65 or not value.startswith(_UNCOMPRESSED):
        raise ValueError("is not a point of 65 bytes that starts with 04")
    return value[1:]


Number = Annotated[Hex, AfterValidator(_parse_number)]
Point = Annotated[Hex, AfterValidator(_parse_point)]


class VectorStep(NamedTuple):
    """A call without its backend. It must succeed, with output matching `expected` (bytes or predicate)."""

    name: str
    arguments: Sequence[bytes | None]
    expected: bytes | Callable[[bytes], bool] | None = None
    # For an invalid case, at least one step with this flag must fail.
    validates_input: bool = False

    def matches_response(self, response: SM2CallResponse) -> bool:
        if response.status or self.expected is None:
            return not response.status
        return self.expected(response.output) if callable(self.expected) else response.output == self.expected


def _build_set_key_step(private: bytes, public: bytes | None) -> VectorStep:
    return VectorStep("set_key", [private], public and public + private)


class KeyedCase(Case):
    private: Number | None = None
    public: Point | None = None
    k: Annotated[Number | None, BeforeValidator(lambda text: None if text == "" else text)] = None
    der: Hex | None = None
    valid: bool = True

    @model_validator(mode="after")
    def _check_key_present(self) -> KeyedCase:
        if not (self.private or self.public):
            raise ValueError("a case needs `private` or `public`")
        return self


class SignatureCase(KeyedCase):
    id: Hex = DEFAULT_ID
    message: Hex
    za: Number | None = None
    e: Number | None = None
    r: Number | None = None
    s: Number | None = None

    def generate_steps(self) -> Iterator[VectorStep]:
        public = self.public or CURRENT_KEY
        raw = self.r + self.s if self.r and self.s else None
        if self.private:
            yield _build_set_key_step(self.private, self.public)
        if self.za:
            yield VectorStep("identity_hash", [public, self.id], self.za)
        if self.za and self.e and self.valid:
            yield VectorStep("sm3", [self.za + self.message], self.e)
        if self.der is not None:
            yield VectorStep("from_der", [self.der], raw, validates_input=True)
        if raw or self.der is not None:
            yield VectorStep(
                "verify", [public, self.id, self.message, raw or LAST_OUTPUT], validates_input=True
            )
        if self.private and self.valid:
            yield VectorStep("sign", [self.id, self.message, self.k or RANDOM_K], self.k and raw)
            if self.k and self.der:
                yield VectorStep("to_der", [LAST_OUTPUT], self.der)
            else:
                yield VectorStep("verify", [public, self.id, self.message, LAST_OUTPUT])


class EncryptionCase(KeyedCase):
    plaintext: Hex | None = None
    c1: Hex | None = None
    c2: Hex | None = None
    c3: Hex | None = None

    def generate_steps(self) -> Iterator[VectorStep]:
        encodings = {} if self.der is None else {"der": self.der}
        if self.c1 is not None and self.c2 is not None and self.c3 is not None:
            suffix = {64: "_bare", 33: "_compressed"}.get(len(self.c1), "")
            encodings[f"c1c3c2{suffix}"] = self.c1 + self.c3 + self.c2
            encodings[f"c1c2c3{suffix}"] = self.c1 + self.c2 + self.c3
        public = self.public or CURRENT_KEY
        if self.private:
            yield _build_set_key_step(self.private, self.public)
            for name, ciphertext in encodings.items():
                yield VectorStep("decrypt", [FORMATS[name], ciphertext], self.plaintext, validates_input=True)
        if self.plaintext is None or not self.valid:
            return
        if self.k and encodings:
            for name, ciphertext in encodings.items():
                yield VectorStep(
                    "encrypt",
                    [public, FORMATS[name], self.plaintext, self.k],
                    ciphertext,
                    validates_input=True,
                )
        elif self.private:
            yield VectorStep("encrypt", [public, FORMATS["der"], self.plaintext, self.k or RANDOM_K])
            yield VectorStep("decrypt", [FORMATS["der"], LAST_OUTPUT], self.plaintext)


class ExchangeCase(Case):
    id_a: Hex = DEFAULT_ID
    id_b: Hex = DEFAULT_ID
    private_a: Number | None = None
    private_b: Number | None = None
    public_a: Point
    public_b: Point
    ephemeral_private_a: Number | None = None
    ephemeral_private_b: Number | None = None
    ephemeral_public_a: Point
    ephemeral_public_b: Point
    confirm_a: Number | None = None
    confirm_b: Number | None = None
    za: Number | None = None
    zb: Number | None = None
    shared_key: Hex = Field(min_length=1)
    valid: bool = True

    def generate_steps(self) -> Iterator[VectorStep]:
        for role, (local, peer) in enumerate([("a", "b"), ("b", "a")]):
            yield from self._generate_side_steps(role, local, peer)

    def _generate_side_steps(self, role: int, local: str, peer: str) -> Iterator[VectorStep]:
        local_fields, peer_fields = (
            {name.removesuffix(f"_{side}"): value for name, value in self if name.endswith(f"_{side}")}
            for side in (local, peer)
        )
        if not (local_fields["private"] and local_fields["ephemeral_private"]):
            return

        def is_expected_output(output: bytes) -> bool:
            return (
                output
                == local_fields["ephemeral_public"]
                + (local_fields["confirm"] or output[64:96])
                + self.shared_key
            )

        yield _build_set_key_step(local_fields["private"], local_fields["public"])
        yield VectorStep("identity_hash", [CURRENT_KEY, local_fields["id"]], getattr(self, f"z{local}"))
        local_arguments = [bytes([role]), local_fields["id"], local_fields["ephemeral_private"]]
        peer_arguments = [
            peer_fields["public"],
            peer_fields["id"],
            peer_fields["ephemeral_public"],
            peer_fields["confirm"] or b"",
        ]
        yield VectorStep(
            "exchange",
            [*local_arguments, *peer_arguments, bytes(len(self.shared_key))],
            is_expected_output,
            validates_input=True,
        )


def check_cases(runner: BatchRunner, backend: str, cases: Sequence[Any]) -> list[bool | None]:
    """Return whether each of `cases` passed on `backend`, or None if it has no expected value."""
    plans: list[list[VectorStep]] = [list(case.generate_steps()) for case in cases]
    calls: list[SM2Call] = [(step.name, backend, *step.arguments) for steps in plans for step in steps]
    responses = iter(execute_calls(runner, calls))
    results: list[bool | None] = []
    for case, steps in zip(cases, plans, strict=True):
        step_responses = [(step, next(responses)) for step in steps]
        if not any(step.validates_input or step.name in ("sign", "encrypt") for step in steps):
            results.append(None)
        elif case.valid:
            results.append(all(step.matches_response(response) for step, response in step_responses))
        else:
            results.append(any(step.validates_input and response.status for step, response in step_responses))
    return results


def _check_on_soc(target: Target, cases: Sequence[Any]) -> list[bool | None]:
    return check_cases(create_soc_runner(target), "software" if target.software else "hardware", cases)


VECTORS = {
    "sm2-sign": VectorFormat(SignatureCase, _check_on_soc),
    "sm2-encrypt": VectorFormat(EncryptionCase, _check_on_soc),
    "sm2-key-exchange": VectorFormat(ExchangeCase, _check_on_soc),
}
