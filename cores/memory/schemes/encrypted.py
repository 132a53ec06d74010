"""Counter-mode encryption only. It hides data from a passive attacker, and detects no tampering.

Each quarter of a line is XORed with AES(key, nonce || counter), under the sealed engine's nonce and the
counters 1 to 4. There is no tag to mask, so four lanes need one pass of AES and not two.
"""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from liteseal.cores.memory.engine.core import Engine
from liteseal.cores.memory.engine.job import broadcast_job, build_nonce, cipher_members
from liteseal.cores.memory.engine.keystream import Keystream
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters
from liteseal.cores.memory.schemes.no_tree import ClearBlocks, FlatTimestamps


def engine(parameters: MemoryParameters, *, taps: bool = False) -> Engine:
    cipher = ClearBlocks(parameters, LineCtr(parameters))
    return Engine(parameters, taps=taps, cipher=cipher, timestamps=FlatTimestamps(parameters, taps=taps))


class LineCtr(wiring.Component):
    """Encrypts and decrypts data lines, and reports every one as authentic. Ports: `cipher_members`."""

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        super().__init__(cipher_members(parameters))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.keystream = keystream = Keystream(self._parameters)
        job, task, request, pad = self.job.payload, self.task, keystream.request, keystream.pads
        keystream_job_valid, task_job_valid = broadcast_job(m, self.job, request.ready, ~task.valid)
        m.d.comb += [
            self.ready.eq(self.key.valid),
            keystream.key.eq(self.key.payload),
            request.valid.eq(keystream_job_valid),
            request.payload.nonce.eq(build_nonce(job.task.location.offset, job.timestamp)),
            # The block that GCM would use as the tag mask is the first pad here.
            request.payload.quarters.eq(QUARTERS - 1),
            self.sealed_nonce.valid.eq(keystream.started & job.task.sealing),
            self.sealed_nonce.payload.eq(request.payload.nonce),
        ]
        with m.If(task_job_valid & ~task.valid):
            m.d.sync += [task.valid.eq(1), task.payload.eq(job.task)]

        index = Signal(range(self._parameters.line_chunks))
        chunk_accepted = self.source.valid & self.source.ready
        m.d.comb += [
            self.source.valid.eq(task.valid & pad.valid & self.sink.valid),
            self.source.payload.data.eq(Mux(task.payload.unwritten, 0, self.sink.payload ^ pad.payload)),
            self.source.payload.last.eq(index.all()),
            self.sink.ready.eq(chunk_accepted),
            pad.ready.eq(chunk_accepted),
            self.verdict.valid.eq(chunk_accepted & index.all() & ~task.payload.sealing),
            self.verdict.payload.eq(1),
        ]
        with m.If(chunk_accepted):
            m.d.sync += [index.eq(index + 1), task.valid.eq(~index.all())]
        return m
