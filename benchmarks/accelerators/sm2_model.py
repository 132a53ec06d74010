"""A Verilator model of the isolated SM2 core, driven with operands and returning results.

There is no CPU or bus, so the cycle counts cover only the core, as in the published results.
"""

from typing import NamedTuple

from liteseal.cores.sm2.core import SM2Core
from liteseal.cores.sm2.interface import WORDS, Operand, SM2Outcome
from liteseal.cores.sm2.parameters import SM2Parameters
from liteseal.sim.core_model import CoreModel
from liteseal.support.errors import LiteSealError


class SM2ModelResult(NamedTuple):
    outcome: SM2Outcome
    x: int
    y: int
    cycles: int


class SM2Model:
    def __init__(self, parameters: SM2Parameters) -> None:
        self.core = SM2Core(parameters)
        self.model = CoreModel(self.core)
        self.wait_until_idle()

    def run_command(self, command: int, **operands: int) -> SM2ModelResult:
        """Run `command` to completion. `operands` are lower-case `Operand` names, e.g. `k=2, x1=...`."""
        self.start_command(command, **operands)
        cycles = self.wait_until_idle()
        return SM2ModelResult(
            SM2Outcome(self.model.get(self.core.outcome)), self._read_result(), self._read_result(), cycles
        )

    def start_command(self, command: int, **operands: int) -> None:
        for name, number in operands.items():
            self._send_payload("select", Operand[name.upper()])
            for word in reversed(range(WORDS)):
                self._send_payload("operand", number >> 32 * word)
        self._send_payload("command", command)

    def wait_until_idle(self) -> int:
        return self.model.until(self.core.busy, 0, limit=100_000)

    def run_to_step(self, step: int) -> int:
        """Run until the current command reaches microinstruction `step`, and return the elapsed cycles."""
        start = self.model.cycles
        while self.model.get(self.core.step) != step:
            if not self.model.get(self.core.busy):
                raise LiteSealError(f"the SM2 core stopped before microinstruction {step}")
            self.model.tick()
        return self.model.cycles - start

    def _send_payload(self, stream: str, payload: int) -> None:
        port = getattr(self.core, stream)
        self.model.set(port.payload, payload)
        self.model.set(port.valid, 1)
        self.model.tick()
        self.model.set(port.valid, 0)

    def _read_result(self) -> int:
        number = 0
        self.model.set(self.core.result.ready, 1)
        for _ in range(WORDS):
            number = number << 32 | self.model.get(self.core.result.payload)
            self.model.tick()
        self.model.set(self.core.result.ready, 0)
        return number
