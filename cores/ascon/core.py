"""Ascon's ciphers and hashes, with the whole mode in hardware (Wang et al., 2022).

Every function of the family operates on one 320-bit state, and alternates between XORing data into it and
applying the same permutation. So they share one datapath. A sequencer steps through a short microprogram
for each command, which `programs` defines as data.
"""

from collections.abc import Sequence
from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory

from liteseal.cores.ascon.permutation import ROUNDS, apply_round
from liteseal.cores.ascon.programs import (
    COMMAND,
    KEY_WORDS,
    OPCODE_BITS,
    PARAMETERS,
    STATE_WORDS,
    Action,
    Phase,
    Variant,
    build_programs,
    count_operands,
)
from liteseal.cores.port.protocol import CommandCore, shift_word_in
from liteseal.cores.words import add_wire, split_value, swap_bytes

ROUNDS_PER_CYCLE = (1, 2, 4)

# `more` is set if another phase follows. So an all-zero row only consumes the beat of an unknown command.
_MICROINSTRUCTION = data.StructLayout({"action": Action, "first": 4, "last": 4, "more": 1})
_PHASE_BITS = 3


class Ascon(CommandCore):
    """All Ascon variants, with `rounds` rounds of the permutation per cycle.

    All other state accesses use one 32-bit port, one word per cycle. A command takes one cycle more than
    its phases: 13 for a block of AEAD128 at one round per cycle.
    """

    def __init__(self, rounds: int = 1) -> None:
        if rounds not in ROUNDS_PER_CYCLE:
            raise ValueError(f"invalid Ascon rounds per cycle {rounds}: must be 1, 2 or 4")
        self._rounds = rounds
        self._programs = {
            COMMAND.const({"operation": operation, "variant": variant}).as_bits(): program
            for variant in Variant
            for operation, program in build_programs(variant).items()
        }
        operand_counts = {opcode: count_operands(program) for opcode, program in self._programs.items()}
        super().__init__(COMMAND, operand_counts, opcode_mask=(1 << OPCODE_BITS) - 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        # Word 2i is the lower half of lane i.
        state = [Signal(32, name=f"state{index}") for index in range(STATE_WORDS)]
        running, command, big_endian = Signal(), Signal(COMMAND), Signal()
        phase, next_phase_index, position = Signal(_MICROINSTRUCTION), Signal(_PHASE_BITS), Signal(4)

        acknowledging = phase.action == Action.ACKNOWLEDGE
        needs_input, has_output = (
            acknowledging | _has_action(phase, Action.OPERAND),
            _has_action(phase, Action.EMIT),
        )
        input_ok, output_ok = self.i.valid | ~needs_input, self.o.ready | ~has_output
        m.d.comb += [
            self.i.ready.eq(running & needs_input & output_ok),
            self.o.valid.eq(running & has_output & input_ok),
            self.busy.eq(running & ~needs_input),
        ]
        advancing = add_wire(m, running & input_ok & output_ok, "advancing")
        phase_done = Signal()
        permuted, next_round = self._build_permutation(m, state, position)
        with m.If(running & _has_action(phase, Action.PERMUTE)):
            m.d.comb += phase_done.eq((position | (self._rounds - 1)) == ROUNDS - 1)
            m.d.sync += [word.eq(value) for word, value in zip(state, permuted, strict=True)]
            m.d.sync += position.eq(next_round)
        with m.Elif(advancing):
            m.d.comb += phase_done.eq(position == phase.last)
            m.d.sync += position.eq(position + 1)
        self._update_state_word(m, state, phase, position, command, big_endian, advancing)

        m.submodules.microcode = microcode = memory.Memory(
            shape=_MICROINSTRUCTION.size, depth=1 << OPCODE_BITS + _PHASE_BITS, init=self._build_microcode()
        )
        fetch = microcode.read_port(domain="comb")
        opcode = Mux(running, command, self.i.payload.command)[:OPCODE_BITS]
        m.d.comb += fetch.addr.eq(Cat(next_phase_index, opcode))
        with m.If(~running & self.i.valid):
            variant = self.i.payload.command.variant.as_value()
            m.d.sync += [command.eq(self.i.payload.command), running.eq(1)]
            m.d.sync += big_endian.eq(variant.matches(*(v for v in Variant if PARAMETERS[v].big_endian)))
        with m.If(Mux(running, phase_done & phase.more, self.i.valid)):
            m.d.sync += [phase.eq(fetch.data), position.eq(_MICROINSTRUCTION(fetch.data).first)]
            m.d.sync += next_phase_index.eq(next_phase_index + 1)
        with m.Elif(phase_done):
            m.d.sync += [running.eq(0), next_phase_index.eq(0)]
        return m

    def _build_microcode(self) -> list[int]:
        rows = [0] * (1 << OPCODE_BITS + _PHASE_BITS)
        for opcode, program in self._programs.items():
            for phase_index, phase in enumerate(program):
                rows[opcode << _PHASE_BITS | phase_index] = _encode_phase(
                    phase, more=phase_index + 1 < len(program)
                )
        return rows

    def _build_permutation(
        self, m: Module, state: Sequence[Value], position: Value
    ) -> tuple[list[Value], Value]:
        """Apply the rounds from `position` to the next multiple of `rounds`.

        Returns the new state and the index of the next round.
        """
        lanes: list[Value] = [Cat(state[index : index + 2]) for index in range(0, STATE_WORDS, 2)]
        first_round = add_wire(m, position & Const(16 - self._rounds, 4), "first_round")
        for offset in range(self._rounds):
            # Six rounds are not a multiple of four, so they enter the cascade halfway.
            if offset == 2:
                inputs = split_value(Cat(state), 64)
                lanes = [add_wire(m, Mux(position[1], *pair)) for pair in zip(inputs, lanes, strict=True)]
            lanes = apply_round(m, lanes, first_round | offset)
        return [half for lane in lanes for half in split_value(lane, 32)], first_round + self._rounds

    def _update_state_word(
        self,
        m: Module,
        state: Sequence[Value],
        phase: data.View,
        position: Value,
        command: data.View,
        big_endian: Value,
        advancing: Value,
    ) -> None:
        """XOR the sources selected by `phase` into the state word at `position`."""
        # The key rotates once in each phase that uses it.
        key = [Signal(32, name=f"key{index}") for index in range(KEY_WORDS)]
        operand = self.i.payload.word
        with m.If(advancing & _has_action(phase, Action.KEY | Action.TO_KEY)):
            shift_word_in(m, key, Mux(_has_action(phase, Action.TO_KEY), operand, key[0]))

        padded = _has_action(phase, Action.PAD)
        offsets = [Cat(Const(byte, 2), position[:2]) for byte in range(4)]
        byte_mask = add_wire(m, Cat((~padded | (offset < command.length)).replicate(8) for offset in offsets))
        pad_byte = Mux(big_endian, 0x80, 0x01)
        padding = Cat(Mux(padded & (offset == command.length), pad_byte, 0) for offset in offsets)
        ivs = Array(half for variant in Variant for half in _get_iv_words(variant))
        sources = {
            Action.OPERAND: operand & byte_mask,
            Action.KEY: key[0],
            Action.IV: ivs[Cat(position[0], command.variant)],
            Action.SEPARATOR: Mux(big_endian, 0x0100_0000, 0x8000_0000),
        }
        addend: Value = Const(0, 32)
        for action, source in sources.items():
            addend |= Mux(_has_action(phase, action), source, 0)
        addend = add_wire(m, addend, "addend")

        def to_lane_order(word: Value) -> Value:
            return Mux(big_endian, swap_bytes(word), word)

        index = add_wire(m, position ^ big_endian, "index")
        old_word = add_wire(m, to_lane_order(add_wire(m, Array(state)[index])), "old_word")
        new_word = add_wire(
            m,
            Mux(_has_action(phase, Action.REPLACE), old_word & ~byte_mask, old_word) ^ addend ^ padding,
            "new_word",
        )
        stored = add_wire(m, to_lane_order(new_word), "stored")
        m.d.comb += self.o.payload.eq(old_word ^ addend)
        with m.If(advancing & ~_has_action(phase, Action.PERMUTE | Action.TO_KEY)):
            m.d.sync += Array(state)[index].eq(stored)


def _has_action(phase: data.View, actions: Action) -> Value:
    return (phase.action.as_value() & actions.value).any()


def _encode_phase(phase: Phase, more: bool) -> int:
    fields: dict[int | str, Any] = {
        "action": phase.action,
        "first": phase.indices[0],
        "last": phase.indices[-1],
        "more": more,
    }
    return _MICROINSTRUCTION.const(fields).as_bits()


def _get_iv_words(variant: Variant) -> list[Value]:
    return split_value(Const(int.from_bytes(PARAMETERS[variant].iv, "little"), 64), 32)
