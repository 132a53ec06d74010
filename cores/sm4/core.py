"""Adds the modes ECB, CBC, CTR and GCM to the SM4 cipher.

The modes differ only in the cipher's input and in what is XORed with its output. Both are selected here, a
word at a time, so software need not process a block twice. GCM is CTR, whose ciphertext is also fed to GHASH
as the result is output.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data

from liteseal.cores.port.protocol import CommandCore, shift_word_in
from liteseal.cores.port.queue import WipedQueue
from liteseal.cores.sm4.cipher import SM4Cipher
from liteseal.cores.sm4.ghash import HASH_OPERATIONS, WordGhash
from liteseal.cores.sm4.operations import BLOCK_WORDS, COMMAND, SM4Operation, get_operand_counts

# The value to XOR into a cipher output word, and whether the sum or that addend is the ciphertext to hash.
_MASK = data.StructLayout({"addend": 32, "hash_sum": 1, "hash_addend": 1})


class SM4(CommandCore):
    """`SM4Cipher` with the ECB, CBC, CTR and GCM modes.

    Back to back, a block takes 32 / `rounds` cycles. CBC encryption depends on the previous block, and takes
    nine more. A GCM block takes at least the 22 cycles of its hash.
    """

    big_endian = True

    def __init__(self, rounds: int = 2) -> None:
        super().__init__(COMMAND, get_operand_counts(*SM4Operation), opcode_mask=0xF)
        self.cipher = SM4Cipher(rounds)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.cipher = cipher = self.cipher
        m.submodules.ghash = ghash = WordGhash()
        # One entry per word in the cipher, so at most twelve.
        m.submodules.masks = masks = WipedQueue(_MASK)
        # The IV or the counter. It rotates, so that the word needed next is the first.
        chain = [Signal(32, name=f"chain{index}") for index in range(BLOCK_WORDS)]
        index, feeding_back = Signal(range(BLOCK_WORDS)), Signal()

        word, operation = self.i.payload.word, self.i.payload.command.operation
        cipher_input, mask = cipher.i.payload, masks.i.payload
        shifts_chain, next_chain = Signal(), Signal(32)
        m.d.comb += [
            cipher_input.word.eq(word),
            cipher_input.command.operation.eq(operation),
            next_chain.eq(word),
        ]
        with m.Switch(operation):
            with m.Case(SM4Operation.IV):
                m.d.comb += shifts_chain.eq(1)
            with m.Case(SM4Operation.CBC_ENCRYPT):
                m.d.comb += cipher_input.command.operation.eq(SM4Operation.ECB_ENCRYPT)
                m.d.comb += [cipher_input.word.eq(word ^ chain[0]), shifts_chain.eq(1)]
            with m.Case(SM4Operation.CBC_DECRYPT):
                m.d.comb += cipher_input.command.operation.eq(SM4Operation.ECB_DECRYPT)
                m.d.comb += [mask.addend.eq(chain[0]), shifts_chain.eq(1)]
            with m.Case(SM4Operation.CTR, SM4Operation.GCM_ENCRYPT, SM4Operation.GCM_DECRYPT):
                m.d.comb += cipher_input.command.operation.eq(SM4Operation.ECB_ENCRYPT)
                m.d.comb += [cipher_input.word.eq(chain[0]), mask.addend.eq(word), shifts_chain.eq(1)]
                m.d.comb += next_chain.eq(chain[0] + (index == BLOCK_WORDS - 1))
        m.d.comb += mask.hash_sum.eq(operation == SM4Operation.GCM_ENCRYPT)
        m.d.comb += mask.hash_addend.eq(operation == SM4Operation.GCM_DECRYPT)

        # A CBC encryption block must be the only one in the cipher, since its result feeds back into `chain`.
        feeds_back = operation == SM4Operation.CBC_ENCRYPT
        stalled = (index == 0) & masks.o.valid & (feeds_back | feeding_back)
        is_hash_command = operation.as_value().matches(*HASH_OPERATIONS)
        input_valid = self.i.valid & ~stalled & ~is_hash_command
        m.d.comb += self.i.ready.eq(
            Mux(is_hash_command, ghash.i.ready & ~masks.o.valid, cipher.i.ready & ~stalled)
        )
        m.d.comb += cipher.i.valid.eq(input_valid & (operation != SM4Operation.IV))
        with m.If(input_valid & cipher.i.ready):
            m.d.sync += [index.eq(index + 1), feeding_back.eq(feeds_back)]
            m.d.comb += masks.i.valid.eq(~operation.as_value().matches(*_OPERATIONS_WITHOUT_RESULT))
            with m.If(shifts_chain):
                shift_word_in(m, chain, next_chain)

        self._connect_output(m, masks, ghash, is_hash_command)
        with m.If(masks.o.ready & feeding_back):
            shift_word_in(m, chain, cipher.o.payload)
        m.d.comb += self.busy.eq(cipher.busy | ghash.busy)
        return m

    def _connect_output(self, m: Module, masks: WipedQueue, ghash: WordGhash, is_hash_command: Value) -> None:
        """Drive the output stream. Words in the cipher have priority over hash commands for `ghash`."""
        cipher, mask = self.cipher, masks.o.payload
        needs_hash = mask.hash_sum | mask.hash_addend
        ghash_ready = ~needs_hash | ~ghash.busy
        with m.If(masks.o.valid):
            m.d.comb += [
                self.o.payload.eq(cipher.o.payload ^ mask.addend),
                self.o.valid.eq(cipher.o.valid & ghash_ready),
                cipher.o.ready.eq(self.o.ready & ghash_ready),
                masks.o.ready.eq(cipher.o.valid & cipher.o.ready),
                ghash.i.valid.eq(masks.o.ready & needs_hash),
                ghash.i.payload.command.operation.eq(SM4Operation.HASH),
                ghash.i.payload.word.eq(mask.addend ^ Mux(mask.hash_sum, cipher.o.payload, 0)),
            ]
        with m.Else():
            m.d.comb += [
                ghash.i.valid.eq(self.i.valid & is_hash_command),
                ghash.i.payload.eq(self.i.payload),
                self.o.payload.eq(ghash.o.payload),
                self.o.valid.eq(ghash.o.valid),
                ghash.o.ready.eq(self.o.ready),
            ]


_OPERATIONS_WITHOUT_RESULT = (SM4Operation.KEY, SM4Operation.ROUND_KEYS, SM4Operation.IV)
