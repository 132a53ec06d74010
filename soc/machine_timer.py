"""The RISC-V machine timer, which an operating system needs and VexRiscv does not include.

RISC-V specifies a 64-bit time counter, and an interrupt that is pending once it has reached a deadline. The
counter holds the cycles since reset. The CPU reads it as the `time` CSR, and the SBI sets the deadline.
"""

from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRStorage
from migen import If, Signal


class MachineTimer(LiteXModule):
    """The timer interrupt of the `linux` CPU. Other CPUs do not have this page."""

    def __init__(self) -> None:
        self.time = Signal(64)
        self.interrupt = Signal()
        # For simulators: while this is high, `time` advances directly to the deadline, if one is set.
        self.skip = Signal()
        self.deadline = CSRStorage(
            64,
            reset=(1 << 64) - 1,
            atomic_write=True,
            name="deadline",
            description="The interrupt is pending once `time` has reached this. Write the low word last.",
        )

        deadline, is_set = self.deadline.storage, ~self.deadline.storage[-1]
        reached = self.time >= deadline
        self.sync += [
            self.time.eq(self.time + 1),
            If(self.skip & is_set & ~reached, self.time.eq(deadline)),
            self.interrupt.eq(reached),
        ]
