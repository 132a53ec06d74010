"""Records the cause of the last reset, and the violation that preceded it, in registers that survive it."""

from typing import Any

from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRField, CSRStatus
from migen import Cat, If, Signal

_POWER_ON, _EXTERNAL, _SOFTWARE, _DEADLINE = range(4)
# The initialisation of a DDR3 PHY resets the SoC again, soon after it has left a reset.
SETTLING_CYCLES = 2**14
_CAUSES = (
    (_POWER_ON, "power_on", "The FPGA was configured."),
    (_EXTERNAL, "external", "A reset button, or any source that is not listed here."),
    (_SOFTWARE, "software", "`soc_rst` of the `ctrl` page."),
    (_DEADLINE, "deadline", "The deadline timer expired."),
)


class ResetRecord(LiteXModule):
    """The `reset_` registers of the `boot` page. They are valid before the ROM starts a program."""

    def __init__(self) -> None:
        self.cause = CSRStatus(
            name="cause",
            description="The last reset.",
            fields=[CSRField("source", size=2, values=_CAUSES, description="What requested it.")],
        )
        self.violation = CSRStatus(
            16, name="violation", description="The `seal` page's `violation` before the last reset, or zero."
        )
        self.violation_address = CSRStatus(
            32, name="violation_address", description="Its `violation_address` at that time."
        )

    def connect_sources(
        self, soc: Any, deadline_expired: Any, settling_cycles: int = SETTLING_CYCLES
    ) -> None:
        """Record the reset requests of `soc`, and its violations if it has an engine."""
        # The record of the current run. It moves to the registers `settling_cycles` after a reset.
        source = Signal(2, reset=_POWER_ON, reset_less=True)
        violation, address = Signal(16, reset_less=True), Signal(32, reset_less=True)
        countdown = Signal(max=settling_cycles + 1, reset=settling_cycles)
        self.sync += [
            If(countdown != 0, countdown.eq(countdown - 1)),
            If(
                countdown == 1,
                self.cause.fields.source.eq(source),
                self.violation.status.eq(violation),
                self.violation_address.status.eq(address),
                source.eq(_EXTERNAL),
                Cat(violation, address).eq(0),
            ),
            If(getattr(getattr(soc, "ctrl", None), "soc_rst", 0), source.eq(_SOFTWARE)),
            If(deadline_expired, source.eq(_DEADLINE)),
        ]
        if seal := getattr(soc, "seal", None):
            self.sync += If(
                seal.violation,
                violation.eq(seal.violation_record.status),
                address.eq(seal.violation_address.status),
            )
