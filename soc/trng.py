"""CSR wrapper of the true random number generator, and its connection to the noise source.

The engine's key is output on a dedicated stream that no register exposes, so software can read random words
but never the key.
"""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import Signal

from liteseal.cores.trng.generator import RAW_WORDS, EntropyGenerator
from liteseal.cores.trng.oscillators import RINGS
from liteseal.soc.adapter import hooks
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.fpga import FAMILIES, find_family
from liteseal.soc.fpga.family import Family
from liteseal.support.errors import InputError


class TRNG(LiteXModule):
    """Random bits for the key unit, through `key_source`, and for software. No bit is used for both.

    `noise`, 32 bits per cycle, replaces the ring oscillators, which exist only for the families of
    `liteseal.soc.fpga`. It is read while `sampling` is high. Set `rings` if each of its bits is also a ring
    oscillator, to enable the jitter test. `assessment` is the `SoCConfig` option.
    """

    def __init__(
        self, platform: Any, noise: Signal | None = None, *, rings: bool = False, assessment: bool = False
    ) -> None:
        generator = EntropyGenerator(rings=rings or noise is None, assessment=assessment)
        if noise is None:
            source = _require_family(platform.device).noise
            hooks.add_router_options(platform, source.router_options)
            self.oscillators = AmaranthCore(platform, source.create_component(), "liteseal_oscillators")
            noise = self.oscillators.ports.noise
        self.generator = AmaranthCore(platform, generator, "liteseal_trng")
        core = self.generator.ports
        self.key_source = stream.Endpoint([("data", 32)])
        self.sampling = Signal()
        self._add_registers()

        status = self.status.fields
        self.comb += [
            core.noise.eq(noise),
            self.sampling.eq(core.sampling | core.probing),
            # PROMISE: KEY_STAYS_INSIDE - key words go only to `key_source`, which has no CSR
            self.key_source.valid.eq(core.key.valid),
            self.key_source.data.eq(core.key.payload),
            core.key.ready.eq(self.key_source.ready),
            core.enable.eq(self.control.fields.enable),
            core.capture.eq(self.control.fields.capture),
            core.single.eq(self.source.fields.single),
            core.ring.eq(self.source.fields.ring),
            status.available.eq(core.random.valid),
            status.raw_available.eq(core.raw.valid),
            status.alarm.eq(core.repetition_alarm | core.proportion_alarm | core.jitter_alarm),
            status.repetition.eq(core.repetition_alarm),
            status.proportion.eq(core.proportion_alarm),
            status.jitter.eq(core.jitter_alarm),
            status.key_window.eq(core.key_window),
            self.ev.alarm.trigger.eq(status.alarm),
        ]
        for register, port in ((self.data, core.random), (self.raw, core.raw)):
            self.comb += [register.status.eq(port.payload), port.ready.eq(register.we)]

    def _add_registers(self) -> None:
        self.control = CSRStorage(
            name="control",
            description="Sampling control. The key unit needs neither field.",
            fields=[
                CSRField("enable", description="Buffer up to eight random words for `data`."),
                CSRField("capture", pulse=True, description=f"Capture {RAW_WORDS} sample words for `raw`."),
            ],
        )
        self.status = CSRStatus(
            name="status",
            description="Data availability and health test results. An alarm stays set until reset.",
            fields=[
                CSRField("available", description="`data` holds a word."),
                CSRField("raw_available", description="`raw` holds a word."),
                CSRField("alarm", description="A health test failed: no key or random word is output."),
                CSRField("repetition", description="The repetition-count test failed: the source is stuck."),
                CSRField("proportion", description="The adaptive-proportion test failed: it is biased."),
                CSRField("jitter", description="The jitter test failed: the rings are periodic or stuck."),
                CSRField("key_window", description="An assessment build's first window has not been read."),
            ],
        )
        self.data = CSRStatus(32, name="data", description="A read pops a random word, or 0 if none.")
        self.raw = CSRStatus(32, name="raw", description="A read pops 32 raw samples, the first in bit 0.")
        self.ev = EventManager()
        self.ev.alarm = EventSourceLevel(name="alarm", description="A health test has failed.")
        self.ev.finalize()
        self.source = CSRStorage(
            name="source",
            description="The source of the next capture.",
            fields=[
                CSRField("ring", size=(RINGS - 1).bit_length(), description="The index of a ring."),
                CSRField("single", description="Sample only that ring, instead of the XOR of all."),
            ],
        )


def _require_family(device: str) -> Family:
    if family := find_family(device):
        return family
    supported_families = " and the ".join(family.name for family in FAMILIES)
    raise InputError(
        f"the TRNG's ring oscillators support the {supported_families}, not {device}: "
        "pass a noise source as TRNG(noise=...)"
    )
