"""Machine-checked proofs, by induction. Each of them fails, with a trace, when its check is removed."""

from dataclasses import replace

import pytest
from amaranth import Const

from liteseal.cores.memory import path
from liteseal.cores.memory.dram.port import DramPort
from liteseal.cores.memory.engine import cipher, gcm
from liteseal.cores.memory.engine import core as engine
from liteseal.cores.memory.engine.lock import Lock
from liteseal.cores.memory.gate import ResponseGate
from liteseal.cores.memory.layout import Layout
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.soc.config import SoCConfig
from tests.cores.memory.proof import (
    assert_lock_holds,
    assert_no_write_after_lock,
    assert_verified_first,
    check_properties,
)

pytestmark = [pytest.mark.formal, pytest.mark.filterwarnings("ignore::amaranth.hdl.UnusedElaboratable")]

PROPERTIES = (assert_verified_first, assert_lock_holds, assert_no_write_after_lock)
SMALL = MemoryParameters(Layout(2048, tree=False), port_bits=128, cache_bytes=128, ways=1, tag_cache_bytes=0)


@pytest.mark.parametrize(
    "parameters",
    [SoCConfig().memory, SoCConfig(tag_bits=64).memory, SoCConfig(correction=True, scrub=True).memory, SMALL],
    ids=["default", "short tags", "correction", "small"],
)
def test_properties_hold_by_induction(tmp_path, monkeypatch, parameters):
    assert check_properties(tmp_path, monkeypatch, parameters, PROPERTIES, mode="prove", depth=2) == "PASS"


def test_proof_fails_without_tag_comparison(tmp_path, monkeypatch):
    monkeypatch.setattr(cipher, "is_mismatch", lambda actual, expected: Const(0))
    assert (
        check_properties(tmp_path, monkeypatch, SMALL, [assert_verified_first], mode="prove", depth=2)
        == "UNKNOWN"
    )


def test_proof_fails_if_correction_skips_verification(tmp_path, monkeypatch):
    class UnverifiedCorrectionCipher(cipher.Cipher):
        def elaborate(self, platform):
            m = super().elaborate(platform)
            m.d.comb += self.verdict.payload.eq(
                self.verdict.valid & self.corrector.correcting | self.task.payload.unwritten
            )
            return m

    monkeypatch.setattr(gcm, "Cipher", UnverifiedCorrectionCipher)
    parameters = replace(SMALL, correction=True)
    assert (
        check_properties(tmp_path, monkeypatch, parameters, [assert_verified_first], mode="prove", depth=2)
        == "UNKNOWN"
    )


class BypassedGate(ResponseGate):
    def elaborate(self, platform):
        m = super().elaborate(platform)
        m.d.comb += self.source.payload.eq(self.sink.payload)
        return m


def test_proof_fails_without_response_gate(tmp_path, monkeypatch):
    monkeypatch.setattr(path, "ResponseGate", BypassedGate)
    assert (
        check_properties(tmp_path, monkeypatch, SMALL, [assert_verified_first], mode="prove", depth=2)
        == "UNKNOWN"
    )


class NonLatchingLock(Lock):
    def elaborate(self, platform):
        m = super().elaborate(platform)
        m.d.sync += self.locked.eq(self.mismatch | self.exhausted)
        return m


def test_proof_fails_without_lock_latch(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "Lock", NonLatchingLock)
    assert (
        check_properties(tmp_path, monkeypatch, SMALL, [assert_lock_holds], mode="prove", depth=2)
        == "UNKNOWN"
    )


class StopIgnoringPort(DramPort):
    def elaborate(self, platform):
        self.stop = Const(0)
        return super().elaborate(platform)


def test_proof_fails_without_write_stop(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "DramPort", StopIgnoringPort)
    assert (
        check_properties(tmp_path, monkeypatch, SMALL, [assert_no_write_after_lock], mode="prove", depth=2)
        == "UNKNOWN"
    )
