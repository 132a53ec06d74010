"""The interface through which a core plugs into `liteseal cores`.

The study is independent of the algorithms. Each core has a module that lists its parts, which are
measurements that run as separate jobs, and its test vector formats. Both receive a `Target`, which selects
the SoC and the simulator.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

from liteseal.firmware.toolchain.compiler import compile_program
from liteseal.sim.runs import Run
from liteseal.soc.area import Area
from liteseal.soc.config import SoCConfig
from liteseal.support.errors import LiteSealError
from liteseal.support.reports.tables import Table

PROGRAMS = Path(__file__).with_name("programs")


def import_core_module(core: str) -> ModuleType:
    """Return the module of `core`: it has `PARTS`, and `VECTORS`, a `VectorFormat` by file name prefix."""
    return import_module(f"{__package__}.{core}")


@dataclass(frozen=True)
class Target:
    """The SoC and simulator that programs run on, and the user's options."""

    config: SoCConfig
    simulator: str = "verilator"
    seed: int = 1
    # Study: synthesise the cores to report their area.
    area: bool = True
    # Known-answer tests: test the software backends instead of the drivers.
    software: bool = False
    # Known-answer tests: include the cases that take minutes.
    long: bool = False
    # Study: place and route the SM2 cores to find their maximum frequency.
    route: bool = False

    def run_program(
        self, source: Path, stdin: bytes = b"", args: Sequence[str] = (), cflags: Sequence[str] = ()
    ) -> bytes:
        """Compile and run `source`, and return its stdout. Raise `LiteSealError` if it exits non-zero."""
        elf = compile_program([source], ["-Wall", "-Wextra", "-Werror", *cflags])
        simulator = import_module(f"liteseal.sim.{self.simulator}")
        result = simulator.run(self.config, Run(elf, args=tuple(args), stdin=stdin, seed=self.seed))
        if result.exit:
            message = result.stderr.decode(errors="replace").strip()
            raise LiteSealError(f"{source.name} exited with status {result.exit}: {message}")
        return result.stdout


@dataclass(frozen=True)
class Section:
    """The output of one part: values for the same-named keys of results.json, and their tables."""

    cycles: Mapping[str, float] = field(default_factory=dict)
    code_bytes: Mapping[str, int] = field(default_factory=dict)
    area: Mapping[str, Area] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    fmax_mhz: Mapping[str, float] = field(default_factory=dict)
    # The error by part name, if the part failed. The other fields are then empty.
    errors: Mapping[str, LiteSealError] = field(default_factory=dict)


# One job of the study: a module-level function. Its result is cached until the code changes.
Part = Callable[[Target], Section]


def _parse_hex(text: object) -> bytes:
    if not isinstance(text, str):
        raise ValueError("is not a string of hex digits")
    try:
        return bytes.fromhex(text)
    except ValueError:
        raise ValueError("is not an even number of hex digits") from None


Hex = Annotated[bytes, BeforeValidator(_parse_hex)]


class Case(BaseModel):
    """One line of a vector file. Subclasses declare the fields; undeclared fields are ignored."""

    model_config = ConfigDict(frozen=True)

    name: str = ""


@dataclass(frozen=True)
class VectorFormat:
    """One type of vector file. `check` returns whether each case passed, or `None` if it was skipped."""

    case: type[Case]
    check: Callable[[Target, Sequence[Any]], Sequence[bool | None]]
    skip_reason: str = "some cases have no expected value"
