"""The microprograms of the Ascon commands, as lists of phases that operate on the state.

The variants differ only in details such as block size and round count. Written as data, they can be checked
against the standard, and need no dedicated logic in the core. The state is treated as a string of 40 bytes,
in ten words, so that variants of either byte order can share a program.
"""

from dataclasses import dataclass
from typing import NamedTuple

from amaranth.lib import data, enum

from liteseal.cores.ascon.permutation import ROUNDS

STATE_WORDS, KEY_WORDS = 10, 4


class Variant(enum.Enum, shape=3):
    AEAD128 = 0
    V12_128 = 1
    V12_128A = 2
    HASH256 = 3
    XOF128 = 4
    CXOF128 = 5


class AsconOperation(enum.Enum, shape=4):
    KEY = 0
    START = 1
    ABSORB = 2
    ABSORB_LAST = 3
    SEPARATE = 4
    ENCRYPT = 5
    ENCRYPT_LAST = 6
    DECRYPT = 7
    DECRYPT_LAST = 8
    TAG = 9
    SQUEEZE = 10
    SAVE = 11
    LOAD = 12


COMMAND = data.StructLayout({"operation": AsconOperation, "variant": Variant, "length": 4})
OPCODE_BITS = COMMAND["length"].offset

DESCRIPTIONS = {
    AsconOperation.KEY: "Loads the key: 4 words.",
    AsconOperation.START: "Initialises the state. A cipher also loads its nonce: 4 words.",
    AsconOperation.ABSORB: "Absorbs a block of associated data or of a message.",
    AsconOperation.ABSORB_LAST: "Pads and absorbs the last block, of which `length` bytes are valid.",
    AsconOperation.SEPARATE: "Ends the associated data, even if it is empty.",
    AsconOperation.ENCRYPT: "Encrypts a block of plaintext and outputs its ciphertext.",
    AsconOperation.ENCRYPT_LAST: "Encrypts the last block, of which `length` bytes are valid.",
    AsconOperation.DECRYPT: "Decrypts a block of ciphertext and outputs its plaintext.",
    AsconOperation.DECRYPT_LAST: "Decrypts the last block, of which `length` bytes are valid.",
    AsconOperation.TAG: "Outputs the tag and clears the state: 4 words.",
    AsconOperation.SQUEEZE: "Outputs a block of a hash function's result.",
    AsconOperation.SAVE: "Outputs the state: 10 words.",
    AsconOperation.LOAD: "Loads the state: 10 words.",
    Variant.AEAD128: "Ascon-AEAD128, with blocks of 4 words.",
    Variant.V12_128: "Ascon-128 of version 1.2, with blocks of 2 words.",
    Variant.V12_128A: "Ascon-128a of version 1.2, with blocks of 4 words.",
    Variant.HASH256: "Ascon-Hash256, with blocks of 2 words.",
    Variant.XOF128: "Ascon-XOF128, with blocks of 2 words.",
    Variant.CXOF128: "Ascon-CXOF128, with blocks of 2 words.",
}


@dataclass(frozen=True)
class VariantParameters:
    rate_bytes: int
    block_rounds: int
    keyed: bool
    # The algorithm identifier in SP 800-232. Version 1.2 has none, and is big-endian.
    identifier: int | None = None
    output_bits: int = 0

    @property
    def big_endian(self) -> bool:
        return self.identifier is None

    @property
    def iv(self) -> bytes:
        if self.identifier is None:
            return bytes([32 * KEY_WORDS, 8 * self.rate_bytes, ROUNDS, self.block_rounds, 0, 0, 0, 0])
        rounds = ROUNDS | self.block_rounds << 4
        return bytes(
            [self.identifier, 0, rounds, *self.output_bits.to_bytes(2, "little"), self.rate_bytes, 0, 0]
        )


PARAMETERS = {
    Variant.AEAD128: VariantParameters(
        rate_bytes=16, block_rounds=8, keyed=True, identifier=1, output_bits=128
    ),
    Variant.V12_128: VariantParameters(rate_bytes=8, block_rounds=6, keyed=True),
    Variant.V12_128A: VariantParameters(rate_bytes=16, block_rounds=8, keyed=True),
    Variant.HASH256: VariantParameters(
        rate_bytes=8, block_rounds=12, keyed=False, identifier=2, output_bits=256
    ),
    Variant.XOF128: VariantParameters(rate_bytes=8, block_rounds=12, keyed=False, identifier=3),
    Variant.CXOF128: VariantParameters(rate_bytes=8, block_rounds=12, keyed=False, identifier=4),
}


class Action(enum.Flag, shape=9):
    """The operation on each state word of a phase. The selected sources are XORed into the word."""

    # Consumes the beat of a command without operands.
    ACKNOWLEDGE = 0
    # Sources.
    OPERAND = 1 << 0
    KEY = 1 << 1
    IV = 1 << 2
    SEPARATOR = 1 << 3
    # The sources replace the word.
    REPLACE = 1 << 4
    # Only `length` bytes of the operands are valid, and the padding follows them.
    PAD = 1 << 5
    # Outputs the XOR of the word and the sources.
    EMIT = 1 << 6
    # The operand is written to the key register, not to the state.
    TO_KEY = 1 << 7
    # The phase counts rounds, not words.
    PERMUTE = 1 << 8


class Phase(NamedTuple):
    action: Action
    indices: range


def build_programs(variant: Variant) -> dict[AsconOperation, list[Phase]]:
    """Return the phases of each operation that `variant` supports."""
    parameters = PARAMETERS[variant]
    state, rate = range(STATE_WORDS), range(parameters.rate_bytes // 4)
    acknowledge = Phase(Action.ACKNOWLEDGE, range(1))
    set_iv = Phase(Action.REPLACE | Action.IV, state[:2])
    permute = Phase(Action.PERMUTE, range(ROUNDS))
    permute_block = Phase(Action.PERMUTE, range(ROUNDS)[-parameters.block_rounds :])
    encrypt, decrypt = Action.OPERAND | Action.EMIT, Action.OPERAND | Action.EMIT | Action.REPLACE
    shared = {
        AsconOperation.ABSORB: [Phase(Action.OPERAND, rate), permute_block],
        AsconOperation.ABSORB_LAST: [Phase(Action.OPERAND | Action.PAD, rate), permute_block],
        AsconOperation.SAVE: [acknowledge, Phase(Action.EMIT, state)],
        AsconOperation.LOAD: [Phase(Action.REPLACE | Action.OPERAND, state)],
    }
    if not parameters.keyed:
        return shared | {
            AsconOperation.START: [acknowledge, set_iv, Phase(Action.REPLACE, state[2:]), permute],
            AsconOperation.SQUEEZE: [acknowledge, Phase(Action.EMIT, rate), permute_block],
        }
    return shared | {
        AsconOperation.KEY: [Phase(Action.OPERAND | Action.TO_KEY, range(KEY_WORDS))],
        AsconOperation.START: [
            Phase(Action.REPLACE | Action.OPERAND, state[6:]),
            set_iv,
            Phase(Action.REPLACE | Action.KEY, state[2:6]),
            permute,
            Phase(Action.KEY, state[6:]),
        ],
        AsconOperation.SEPARATE: [acknowledge, Phase(Action.SEPARATOR, state[-1:])],
        AsconOperation.ENCRYPT: [Phase(encrypt, rate), permute_block],
        AsconOperation.ENCRYPT_LAST: [Phase(encrypt | Action.PAD, rate)],
        AsconOperation.DECRYPT: [Phase(decrypt, rate), permute_block],
        AsconOperation.DECRYPT_LAST: [Phase(decrypt | Action.PAD, rate)],
        AsconOperation.TAG: [
            acknowledge,
            Phase(Action.KEY, state[len(rate) :][:KEY_WORDS]),
            permute,
            Phase(Action.KEY | Action.EMIT, state[6:]),
            # The permutation is invertible, so a SAVE of this state would reveal the key.
            Phase(Action.REPLACE, state),
        ],
    }


def count_operands(program: list[Phase]) -> int:
    return sum(len(phase.indices) for phase in program if Action.OPERAND in phase.action)
