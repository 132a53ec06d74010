"""Connects the keystream, hash, cipher and error corrector: all state that is derived from the key."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring

from liteseal.cores.memory.engine.cipher import Cipher, can_solve
from liteseal.cores.memory.engine.corrector import ErrorCorrector
from liteseal.cores.memory.engine.job import broadcast_job, build_nonce, cipher_members
from liteseal.cores.memory.engine.keystream import Keystream
from liteseal.cores.memory.engine.line_hash import LineHash
from liteseal.cores.memory.engine.powers import PowerTableInitializer
from liteseal.cores.memory.parameters import QUARTERS, MemoryParameters

_CIPHER_PORTS = ("task", "sink", "source", "on_chip", "cached_tag", "retry", "verdict")


class LineGcm(wiring.Component):
    """Computes H and its powers once `key` is valid, raises `ready`, and then executes each `job`.

    The keystream and the cipher accept a job independently, so two jobs overlap.
    A reset clears every register, and also the powers of H if `key` is not valid during it.
    `cipher_members` describes the ports.
    """

    def __init__(self, parameters: MemoryParameters) -> None:
        self._parameters = parameters
        self.cipher, self.hash = Cipher(parameters), LineHash(parameters)
        super().__init__(cipher_members(parameters))
        for name in _CIPHER_PORTS:
            setattr(self, name, getattr(self.cipher, name))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        parameters, cipher, ghash = self._parameters, self.cipher, self.hash
        m.submodules.cipher, m.submodules.hash = cipher, ghash
        m.submodules.keystream = keystream = Keystream(parameters)
        m.submodules.powers = powers = PowerTableInitializer(
            parameters, inverse=can_solve(parameters) or parameters.correction
        )
        pads = cipher.pads
        if parameters.correction:
            m.submodules.corrector = corrector = ErrorCorrector(parameters)
            wiring.connect(m, cipher.corrector, corrector.port)
            wiring.connect(m, corrector.pads, cipher.pads)
            m.d.comb += corrector.erase.eq(~self.key.valid)
            pads = corrector.keystream_pads
        job, request = self.job.payload, keystream.request
        keystream_job_valid, cipher_job_valid = broadcast_job(
            m, self.job, request.ready, cipher.next_task.ready
        )
        m.d.comb += [
            keystream.key.eq(self.key.payload),
            ghash.one.eq(powers.one),
            # PROMISE: FAIL_STOP - H and its powers are erased with the key
            ghash.erase.eq(~self.key.valid),
            cipher.next_task.valid.eq(cipher_job_valid),
            cipher.next_task.payload.eq(job.task),
            self.ready.eq(powers.done),
            self.sealed_nonce.valid.eq(keystream.started & job.task.sealing),
            self.sealed_nonce.payload.eq(request.payload.nonce),
        ]

        # Before the first job its fields are zero, which is the nonce for computing H.
        m.d.comb += request.payload.nonce.eq(build_nonce(job.task.location.offset, job.timestamp))
        subkey_requested = Signal()
        m.d.sync += subkey_requested.eq(subkey_requested | request.ready)
        with m.If(powers.done):
            m.d.comb += request.valid.eq(keystream_job_valid)
            m.d.comb += request.payload.quarters.eq(
                Mux(job.task.location.is_block, parameters.block_quarters, QUARTERS)
            )
            wiring.connect(m, keystream.pads, pads)
            wiring.connect(m, cipher.hash, ghash.port)
            if parameters.correction:
                with m.If(cipher.corrector.search):
                    wiring.connect(m, corrector.hash, ghash.port)
        with m.Else():
            m.d.comb += request.valid.eq(self.key.valid & ~subkey_requested)
            wiring.connect(m, keystream.pads, powers.subkey)
            wiring.connect(m, powers.hash, ghash.port)
        # Signals that fan out to all clients need no multiplexer.
        hash_clients = [cipher.hash, powers.hash, *([corrector.hash] if parameters.correction else [])]
        m.d.comb += [client.sum.eq(ghash.port.sum) for client in hash_clients]
        m.d.comb += [client.payload.eq(keystream.pads.payload) for client in (pads, powers.subkey)]
        return m
