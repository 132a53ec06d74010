"""Parses `--inject`, which specifies a violation for the Renode model to emulate.

Renode has no ciphertext to tamper with. The model marks a line as tampered and then behaves as the engine
would, so that a program's violation handler can be tested.
"""

import re
from dataclasses import dataclass

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.host.ending import ACCESS_KINDS
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support.errors import InputError

SYNTAX = "TARGET[@MARK][:writeback|timestamp]"
_NUMBER = r"0[xX][0-9a-fA-F]{1,8}|\d{1,10}"
_PATTERN = re.compile(
    rf"(?P<base>[\w.$]+)?(?:\+(?P<offset>{_NUMBER}))?(?:@(?P<mark>{_NUMBER}))?(?::(?P<access>writeback|timestamp))?"
)


def _parse_number(text: str) -> int:
    return int(text, 16 if text.lower().startswith("0x") else 10)


@dataclass(frozen=True)
class Injection:
    """Tampers with the line that contains `address` or, if that is None, the address passed with the mark.

    It triggers at the first `liteseal_mark(mark)`, or else when main starts. With `access`, the engine locks
    immediately and records that access; otherwise the next load, store or fetch detects the mismatch.
    """

    address: int | None
    mark: int | None = None
    access: str | None = None

    @classmethod
    def parse(cls, text: str, program: Program, config: SoCConfig) -> Injection:
        if not config.protection:
            raise InputError("--inject needs --protection on: without it there is no violation")
        if not config.memory.line_tags:
            raise InputError(f"--inject needs tags, and --scheme {config.scheme} has none")
        match = _PATTERN.fullmatch("".join(text.split()))
        if not match or not (match["base"] or (match["mark"] and not match["offset"])):
            raise InputError(f"--inject {text!r} is not {SYNTAX}, like balance@1 or 0x40001000")
        address = None
        if base := match["base"]:
            address = (
                _parse_number(base) if re.fullmatch(_NUMBER, base) else program.find_symbol(base).address
            )
            address += _parse_number(match["offset"] or "0")
            if not 0 <= address - MAIN_RAM_BASE < config.layout.data_bytes:
                raise InputError(f"--inject {text}: {address:#x} is outside protected memory")
        return cls(address, _parse_number(match["mark"]) if match["mark"] else None, match["access"])

    @property
    def command(self) -> str:
        """The Renode monitor command that arms the injection."""
        access = ACCESS_KINDS.index(self.access) if self.access else -1
        return f"seal InjectAt {-1 if self.mark is None else self.mark} {self.address or 0:#x} {access}"
