"""Reads ciphertext from DRAM and buffers it for the cipher until its timestamp is known.

A fill's read starts immediately, before the timestamp lookup completes. If the timestamp is not on chip, its
block overtakes the read through a second reader, and the line waits in a buffer. Each is read once, so the
bytes that are verified are the bytes that are decrypted.

No chunk bypasses the buffer, even if the cipher is waiting for it. An attacker controls when the DRAM pins
change, and can make the PHY's register metastable, so that two of its loads see different values. The
buffer samples each bit once, a cycle later, and the hash, the comparison and the cache all use that sample.
"""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from liteseal.cores.memory.buffers import ChunkBuffer
from liteseal.cores.memory.dram.reader import DramReader
from liteseal.cores.memory.parameters import MemoryParameters


class Fetcher(wiring.Component):
    """A `DramReader` whose chunks are buffered until `source` accepts them. Its other ports are exposed.

    `rewind` replays the same chunks on `source`, without another read.
    """

    _READER_PORTS = ("location", "with_tag", "probe", "dram", "received")

    def __init__(self, parameters: MemoryParameters, *, cache_tags: bool = False) -> None:
        self._parameters, self._reader = parameters, DramReader(parameters, cache_tags=cache_tags)
        members = {name: self._reader.signature.members[name] for name in self._READER_PORTS}
        super().__init__(members | {"source": Out(stream.Signature(parameters.chunk_bits)), "rewind": In(1)})
        for name in self._READER_PORTS:
            setattr(self, name, getattr(self._reader, name))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters = self._parameters
        m.submodules.reader = reader = self._reader
        chunks = parameters.line_chunks + parameters.tag_chunks
        m.submodules.buffer = buffer = ChunkBuffer(parameters.chunk_bits, chunks)
        # PROMISE: VERIFIED_FIRST - verification and decryption use the same sample of DRAM's data
        wiring.connect(m, reader.chunks, buffer.sink)
        wiring.connect(m, buffer.source, wiring.flipped(self.source))
        m.d.comb += [buffer.clear.eq(~self.location.valid), buffer.rewind.eq(self.rewind)]
        return m
