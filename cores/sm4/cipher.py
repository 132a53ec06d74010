"""The SM4 cipher on single blocks, and its key expansion.

SM4 has 32 rounds, each of which replaces one of the block's four words. Several can be chained within one
clock cycle, which trades area and clock frequency for fewer cycles (the cascade of Zhao et al., 2019).
Decryption is the same rounds with the round keys in reverse order.
"""

from typing import Any

from amaranth import Array, Const, Module, Mux, Signal, Value
from amaranth.lib import memory

from liteseal.cores.port.protocol import CommandCore, shift_word_in
from liteseal.cores.sm4.constants import CK, FK, ROUNDS
from liteseal.cores.sm4.operations import BLOCK_WORDS, COMMAND, SM4Operation, get_operand_counts
from liteseal.cores.sm4.sbox import substitute_word
from liteseal.cores.words import add_wire, xor_all

ROUNDS_PER_CYCLE = (1, 2, 4)


class SM4Cipher(CommandCore):
    """Accepts keys and single blocks. Back to back, a block takes 32 / `rounds` cycles.

    One block is input and another output while a third is in the rounds. A key is expanded in 64 cycles,
    on the S-boxes of the first round. A reset wipes the round keys, in 32 cycles.
    """

    big_endian = True

    def __init__(self, rounds: int = 2) -> None:
        if rounds not in ROUNDS_PER_CYCLE:
            raise ValueError(f"invalid SM4 rounds per cycle {rounds}: must be 1, 2 or 4")
        self._rounds = rounds
        operations = (
            SM4Operation.KEY,
            SM4Operation.ROUND_KEYS,
            SM4Operation.ECB_ENCRYPT,
            SM4Operation.ECB_DECRYPT,
        )
        super().__init__(COMMAND, get_operand_counts(*operations), opcode_mask=0xF)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.round_keys = round_keys = memory.Memory(shape=32, depth=ROUNDS, init=[])
        last_step = ROUNDS // self._rounds - 1

        operation, decrypting = Signal(SM4Operation), Signal()
        # The input buffer, which also holds the four words of the key expansion.
        block, input_count = _create_block_registers("block"), Signal(range(BLOCK_WORDS + 1))
        state, running, step = (
            _create_block_registers("state"),
            Signal(),
            Signal(range(last_step + 1), init=last_step),
        )
        result, output_count = _create_block_registers("result"), Signal(range(BLOCK_WORDS + 1))
        # The input of the first S-boxes. It is computed a cycle early, to shorten the cascade.
        sbox_input = Signal(32)

        # Each round XORs in the key of the next round. When idle, the last port reads that of round 0.
        keys = []
        for offset in range(1, self._rounds + 1):
            port = round_keys.read_port(domain="comb")
            m.d.comb += port.addr.eq((step * self._rounds + offset) ^ decrypting.replicate(len(port.addr)))
            keys.append(port.data)
        words, next_sbox_input, substituted = list(state), sbox_input, []
        for key in keys:
            substituted.append(substitute_word(m, next_sbox_input))
            diffused = add_wire(m, _xor_rotations(substituted[-1], 0, 2, 10, 18, 24), "diffused")
            next_sbox_input = add_wire(m, xor_all([words[-4], *words[-2:], key]) ^ diffused, "sbox_input")
            words.append(add_wire(m, words[-4] ^ diffused, "word"))

        finishing = add_wire(m, running & (step == last_step) & (output_count == 0), "finishing")
        with m.If(running & (step != last_step)):
            m.d.sync += [register.eq(word) for register, word in zip(state, words[-4:], strict=True)]
            m.d.sync += [sbox_input.eq(next_sbox_input), step.eq(step + 1)]
        with m.If(finishing):
            m.d.sync += [register.eq(word) for register, word in zip(result, words[-4:], strict=True)]
            m.d.sync += [running.eq(0), output_count.eq(BLOCK_WORDS)]

        # Counting down implements SM4's final word reversal.
        m.d.comb += [
            self.o.valid.eq(output_count != 0),
            self.o.payload.eq(Array(result)[(output_count - 1)[:2]]),
        ]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += output_count.eq(output_count - 1)

        beat = self.i.payload
        key_write = round_keys.write_port()
        block_full, expanding_key = input_count == BLOCK_WORDS, operation == SM4Operation.KEY
        first_sbox_input = xor_all(block[1:]) ^ Mux(
            expanding_key, _create_constant_array(CK)[key_write.addr], keys[-1]
        )
        round_key = add_wire(m, block[0] ^ _xor_rotations(substituted[0], 0, 13, 23), "round_key")
        with m.If(key_write.en):
            m.d.sync += key_write.addr.eq(key_write.addr + 1)

        with m.FSM() as fsm:
            with m.State("WIPE_KEYS"):
                m.d.comb += key_write.en.eq(1)
                with m.If(key_write.addr == ROUNDS - 1):
                    m.next = "COLLECT"

            with m.State("COLLECT"):
                m.d.comb += self.i.ready.eq(~block_full & (~running | (beat.command.operation == operation)))
                with m.If(self.i.valid & self.i.ready):
                    m.d.sync += operation.eq(beat.command.operation)
                    m.d.sync += decrypting.eq(beat.command.operation == SM4Operation.ECB_DECRYPT)
                    with m.If(beat.command.operation == SM4Operation.ROUND_KEYS):
                        m.d.comb += [key_write.en.eq(1), key_write.data.eq(beat.word)]
                    with m.Else():
                        whitening = Mux(
                            beat.command.operation == SM4Operation.KEY,
                            _create_constant_array(FK)[input_count[:2]],
                            0,
                        )
                        shift_word_in(m, block, beat.word ^ whitening)
                        m.d.sync += input_count.eq(input_count + 1)
                with m.If(block_full & expanding_key):
                    m.d.sync += input_count.eq(0)
                    m.next = "MIX_KEY"
                with m.Elif(block_full & (~running | finishing)):
                    m.d.sync += [register.eq(word) for register, word in zip(state, block, strict=True)]
                    m.d.sync += [
                        sbox_input.eq(first_sbox_input),
                        running.eq(1),
                        step.eq(0),
                        input_count.eq(0),
                    ]

            with m.State("MIX_KEY"):
                m.d.sync += sbox_input.eq(first_sbox_input)
                m.next = "STORE_KEY"

            with m.State("STORE_KEY"):
                m.d.comb += [key_write.en.eq(1), key_write.data.eq(round_key)]
                shift_word_in(m, block, round_key)
                m.next = "MIX_KEY"
                with m.If(key_write.addr == ROUNDS - 1):
                    m.next = "COLLECT"

        m.d.comb += self.busy.eq(~fsm.ongoing("COLLECT") | block_full | running | self.o.valid)
        return m


def _create_block_registers(name: str) -> list[Value]:
    return [Signal(32, name=f"{name}{index}") for index in range(BLOCK_WORDS)]


def _create_constant_array(values: tuple[int, ...]) -> Array:
    return Array(Const(value, 32) for value in values)


def _xor_rotations(word: Value, *distances: int) -> Value:
    return xor_all(word.rotate_left(distance) for distance in distances)
