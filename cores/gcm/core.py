"""AES-128-GCM for messages of any length, with associated data and 96-bit nonces.

GCM encrypts by XORing the text with encrypted counter values, and makes its tag by hashing the ciphertext
with GHASH. The two halves use different hardware, so they overlap: the AES lanes process one beat of blocks
while GHASH absorbs the previous beat.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.aes.lanes import AesLanes
from liteseal.cores.gating import Cleared, Gated
from liteseal.cores.gcm.ghash import Ghash
from liteseal.cores.words import add_wire, swap_bytes

TAG_BITS = (64, 96, 128)


class GcmCore(wiring.Component):
    """Encrypts or decrypts a sequence of messages, with `lanes` blocks per beat.

    Byte i of every string is bits 8i to 8i+7. All five ports are streams, with back-pressure.

    key:     Accepted between messages, and used for all later ones. No key is loaded after reset.
    message: Starts a message. `tag` is the expected tag, if `decrypt` is set.
    input:   The beats of associated data, then those of the text, `length` bytes each. Only the final
             beat of either kind may be short or empty. `last` ends the message, at SP 800-38D's limit of
             2^36 - 32 bytes of text at the latest.
    output:  One beat per beat of text, zero past its `length`. When decrypting it precedes the tag check:
             withhold it until `result` reports `authentic`.
    result:  The tag after encrypting; only `authentic` after decrypting.

    A beat takes the `interval` of the AES lanes or the beat time of `Ghash`, whichever is longer.
    """

    def __init__(
        self,
        lanes: int = 4,
        multipliers: int = 1,
        stages: int = 1,
        digit_bits: int = 128,
        tag_bits: int = 128,
    ) -> None:
        if tag_bits not in TAG_BITS:
            raise ValueError(f"invalid tag_bits {tag_bits}: must be one of {TAG_BITS}")
        self.lanes = lanes
        self._aes = AesLanes(lanes, stages)
        self._ghash = Ghash(lanes, multipliers, digit_bits)
        text_fields = {"data": 128 * lanes, "length": range(16 * lanes + 1), "last": 1}
        super().__init__(
            {
                "key": In(stream.Signature(128)),
                "message": In(_create_stream_signature({"nonce": 96, "tag": tag_bits, "decrypt": 1})),
                "input": In(_create_stream_signature(text_fields | {"associated": 1})),
                "output": Out(_create_stream_signature(text_fields)),
                "result": Out(_create_stream_signature({"tag": tag_bits, "authentic": 1})),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ghash = ghash = self._ghash
        m.submodules.pads = pads = _PadGenerator(self._aes)
        key_loaded, message, tag_pad = Signal(), Signal.like(self.message.payload), Signal(128)
        associated_bytes, text_bytes = Signal(61), Signal(36)
        ghash_ready = ~ghash.beat.valid | ghash.beat.ready
        m.d.comb += [pads.nonce.eq(message.nonce), ghash.subkey.payload.eq(pads.blocks.payload)]
        for port in (ghash.beat, self.output, self.result):
            with m.If(port.ready):
                m.d.sync += port.valid.eq(0)

        with m.FSM():
            with m.State("IDLE"):
                m.d.comb += [self.key.ready.eq(1), self.message.ready.eq(key_loaded & ~self.key.valid)]
                with m.If(self.key.valid):
                    m.d.sync += [pads.key.eq(self.key.payload), message.eq(0), key_loaded.eq(1)]
                    m.next = "WAIT_SUBKEY"
                with m.Elif(self.message.valid & key_loaded):
                    m.d.sync += [message.eq(self.message.payload), associated_bytes.eq(0), text_bytes.eq(0)]
                    m.next = "WAIT_TAG_PAD"
            with m.State("WAIT_SUBKEY"):
                m.d.comb += [pads.run.eq(1), pads.zero.eq(1), ghash.subkey.valid.eq(pads.blocks.valid)]
                with m.If(ghash.subkey.valid & ghash.subkey.ready):
                    m.next = "WAIT_POWERS"
            with m.State("WAIT_POWERS"), m.If(ghash.settled):
                m.next = "IDLE"
            with m.State("WAIT_TAG_PAD"):
                m.d.comb += [pads.run.eq(1), pads.blocks.ready.eq(1)]
                with m.If(pads.blocks.valid):
                    m.d.sync += tag_pad.eq(pads.blocks.payload)
                    m.next = "PROCESS_INPUT"
            with m.State("PROCESS_INPUT"):
                beat = self.input.payload
                text_ready = pads.blocks.valid & (~self.output.valid | self.output.ready)
                m.d.comb += [
                    pads.run.eq(1),
                    self.input.ready.eq(ghash_ready & (beat.associated | text_ready)),
                ]
                with m.If(self.input.valid & self.input.ready):
                    self._process_beat(m, pads, message.decrypt)
                    with m.If(beat.associated):
                        m.d.sync += associated_bytes.eq(associated_bytes + beat.length)
                    with m.Else():
                        m.d.sync += text_bytes.eq(text_bytes + beat.length)
                    with m.If(beat.last):
                        m.next = "HASH_LENGTHS"
            with m.State("HASH_LENGTHS"), m.If(ghash_ready):
                lengths = Cat(_encode_bit_length(count) for count in (associated_bytes, text_bytes))
                m.d.sync += [ghash.beat.valid.eq(1), ghash.beat.payload.count.eq(1)]
                m.d.sync += ghash.beat.payload.blocks.eq(lengths)
                m.next = "WAIT_DIGEST"
            with m.State("WAIT_DIGEST"), m.If(ghash.settled & ~ghash.beat.valid & ~self.result.valid):
                tag = (ghash.digest ^ tag_pad)[: len(message.tag)]
                m.d.comb += ghash.restart.eq(1)
                m.d.sync += [
                    self.result.valid.eq(1),
                    # Revealing the correct tag of a rejected message would allow a forgery.
                    self.result.payload.tag.eq(Mux(message.decrypt, 0, tag)),
                    self.result.payload.authentic.eq(message.decrypt & (tag == message.tag)),
                ]
                m.next = "IDLE"
        return m

    def _process_beat(self, m: Module, pads: _PadGenerator, decrypt: Value) -> None:
        beat, ghash_beat = self.input.payload, self._ghash.beat
        mask = add_wire(m, Cat((beat.length > index).replicate(8) for index in range(16 * self.lanes)))
        output_data = add_wire(m, (beat.data ^ pads.blocks.payload) & mask)
        m.d.sync += [
            ghash_beat.valid.eq(beat.length != 0),
            ghash_beat.payload.count.eq((beat.length + 15) >> 4),
            ghash_beat.payload.blocks.eq(Mux(beat.associated | decrypt, beat.data & mask, output_data)),
        ]
        with m.If(~beat.associated):
            m.d.comb += pads.blocks.ready.eq(1)
            output = self.output.payload
            m.d.sync += [
                output.data.eq(output_data),
                output.length.eq(beat.length),
                output.last.eq(beat.last),
            ]
            m.d.sync += self.output.valid.eq(1)


class _PadGenerator(wiring.Component):
    """Precomputes encrypted counter blocks while `run` is high, and discards them when it is low.

    The first beat of `blocks` starts with the tag's pad, or with H if `zero` is high and `nonce` is 0.
    The text's pads follow.
    """

    def __init__(self, aes: AesLanes) -> None:
        self._aes = aes
        super().__init__(
            {
                "key": In(128),
                "nonce": In(96),
                "run": In(1),
                "zero": In(1),
                "blocks": Out(stream.Signature(128 * aes.lanes)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        aes, pipeline = self._aes, Module()
        pipeline.submodules.aes = aes
        counter, started = Signal(32, init=1), Signal()
        pipeline.d.comb += [aes.key.eq(self.key), aes.start.eq(aes.ready.replicate(aes.lanes))]
        for lane, block in enumerate(aes.blocks):
            count = add_wire(pipeline, Mux(self.zero, 0, counter + lane)[:32])
            pipeline.d.comb += block.eq(Cat(self.nonce, swap_bytes(count)))
        with pipeline.If(aes.ready):
            pipeline.d.sync += [counter.eq(counter + Mux(started, aes.lanes, 1)), started.eq(1)]

        m = Module()
        m.d.comb += [self.blocks.valid.eq(aes.done), self.blocks.payload.eq(Cat(*aes.results))]
        m.submodules.pipeline = Cleared(Gated(pipeline, ~self.blocks.valid | self.blocks.ready), ~self.run)
        return m


def _create_stream_signature(fields: dict[str, Any]) -> stream.Signature:
    return stream.Signature(data.StructLayout(fields))


def _encode_bit_length(byte_count: Value) -> Value:
    return swap_bytes(Cat(Const(0, 3), byte_count, Const(0, 61 - len(byte_count))))
