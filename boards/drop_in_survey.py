"""Tests the drop-in against the litex-boards targets. `make survey` runs this module.

Each target that has DRAM runs through its own `main`, with `LiteSealSoC` as its first base class, until the
SoC is finalised. No software is built and no Verilog is written. A failing target is rerun unmodified, to
determine whether LiteSeal caused the failure.
"""

import contextlib
import enum
import importlib
import logging
import multiprocessing
import os
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

from amaranth import Fragment
from litex_boards import targets

from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.path import MemoryPath
from liteseal.soc.bridge import AmaranthCore
from liteseal.soc.fpga import find_family
from liteseal.soc.system import LiteSealSoC
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.text import escape_single_line

_SUPPORTED_DRAM_TYPES = ("SDR", "DDR3")
# Extra command-line arguments that a target needs to enable its DRAM.
_EXTRA_ARGUMENTS = {"sipeed_tang_mega_138k": ["--with-ddr3"]}


class SurveyStatus(enum.Enum):
    PROTECTED = "protected"
    REJECTED = "rejected"
    CRASHED = "crashed"
    STOCK_FAILED = "failed as stock too"
    OUT_OF_SCOPE = "other FPGA or DRAM"


@dataclass(frozen=True)
class SurveyResult:
    target: str
    status: SurveyStatus
    detail: str
    memory: MemoryParameters | None = None


class _EarlyExit(Exception):
    """Exits a target's `main`. The argument is the constructed SoC, or the reason that it is out of scope."""


class _ScopeFilter:
    """Mixin that raises `_EarlyExit` as soon as the SoC's FPGA family or DRAM type is unsupported."""

    platform: Any
    dram_type = ""

    def add_cpu(self, *args: Any, **kwargs: Any) -> None:
        if not find_family(self.platform.device):
            raise _EarlyExit(self.platform.device)
        super().add_cpu(*args, **kwargs)  # type: ignore[misc]

    def add_sdram(self, name: str = "sdram", phy: Any = None, *args: Any, **kwargs: Any) -> None:
        self.dram_type = phy.settings.memtype
        if self.dram_type not in _SUPPORTED_DRAM_TYPES:
            raise _EarlyExit(self.dram_type)
        super().add_sdram(name, phy, *args, **kwargs)  # type: ignore[misc]


def find_targets_with_dram() -> list[str]:
    files = sorted(Path(targets.__path__[0]).glob("*.py"))
    return [path.stem for path in files if "add_sdram(" in path.read_text(encoding="utf-8")]


def survey_target(name: str) -> SurveyResult:
    result = _build_in_subprocess(name, protected=True)
    if result.status in (SurveyStatus.REJECTED, SurveyStatus.CRASHED):
        stock = _build_in_subprocess(name, protected=False)
        if stock.status != SurveyStatus.PROTECTED:
            return SurveyResult(
                name,
                SurveyStatus.OUT_OF_SCOPE
                if stock.status == SurveyStatus.OUT_OF_SCOPE
                else SurveyStatus.STOCK_FAILED,
                stock.detail,
            )
    return result


def _build_in_subprocess(name: str, protected: bool) -> SurveyResult:
    """Build the target `name` in a subprocess: targets modify LiteX's globals, and some write files."""
    with (
        tools.create_build_directory() as scratch_directory,
        multiprocessing.get_context("fork").Pool(1) as pool,
    ):
        return pool.apply(_try_build, (name, protected, scratch_directory))


def _try_build(name: str, protected: bool, scratch_directory: Path) -> SurveyResult:
    os.chdir(scratch_directory)
    logging.disable()
    warnings.simplefilter("ignore")
    sys.addaudithook(_block_external_access)
    try:
        with Path("log").open("w") as log, contextlib.redirect_stdout(log), contextlib.redirect_stderr(log):
            soc = _construct_soc(name, (LiteSealSoC,) * protected)
            if isinstance(soc, str) or not soc.dram_type:
                return SurveyResult(
                    name, SurveyStatus.OUT_OF_SCOPE, soc if isinstance(soc, str) else "no DRAM by default"
                )
            # Many targets have the same memory parameters, so `main` elaborates each memory path once.
            with mock.patch.object(AmaranthCore, "do_finalize"):
                soc.finalize()
    except InputError as error:
        return SurveyResult(name, SurveyStatus.REJECTED, str(error))
    except (Exception, SystemExit) as error:
        return SurveyResult(
            name, SurveyStatus.CRASHED, escape_single_line(f"{type(error).__name__}: {error}")
        )
    memory = soc.seal_config.memory if protected else None
    return SurveyResult(name, SurveyStatus.PROTECTED, f"{soc.platform.device}, {soc.dram_type}", memory)


def _block_external_access(event: str, _: object) -> None:
    """Audit hook that blocks subprocesses and sockets, because a few targets download vendor files."""
    if event in ("os.system", "subprocess.Popen", "socket.connect"):
        raise PermissionError("the target runs a command or downloads something, which the survey forbids")


def _construct_soc(name: str, mixins: tuple[type, ...]) -> Any:
    def capture_soc(soc: Any, **_: Any) -> None:
        raise _EarlyExit(soc)

    module: Any = importlib.import_module(f"{targets.__name__}.{name}")
    module.BaseSoC = type("BaseSoC", (_ScopeFilter, *mixins, module.BaseSoC), {})
    module.Builder = capture_soc
    sys.argv = [name, "--build", *_EXTRA_ARGUMENTS.get(name, [])]
    try:
        module.main()
    except _EarlyExit as early_exit:
        return early_exit.args[0]
    raise RuntimeError(f"target {name} returned from main() without building a SoC")


def main(names: Sequence[str]) -> int:
    """Survey `names`, or all targets. Return 0 if at least 90% are protected and none crashes."""
    results = []
    for name in names or find_targets_with_dram():
        results.append(result := survey_target(name))
        print(f"{name:34}{result.status.value:21}{result.detail}", flush=True)
    for memory in {result.memory for result in results if result.memory}:
        Fragment.get(MemoryPath(memory), None)
    status_counts = Counter(result.status for result in results)
    protected, rejected, crashed = (
        status_counts[SurveyStatus.PROTECTED],
        status_counts[SurveyStatus.REJECTED],
        status_counts[SurveyStatus.CRASHED],
    )
    total = protected + rejected + crashed
    print(f"\nOf {total} targets, {protected} are protected, {rejected} rejected and {crashed} crashed.")
    print(
        f"Excluded: {status_counts[SurveyStatus.STOCK_FAILED]} that fail as stock, "
        f"and {status_counts[SurveyStatus.OUT_OF_SCOPE]} with an unsupported FPGA or DRAM."
    )
    return int(bool(crashed) or 10 * protected < 9 * total)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
