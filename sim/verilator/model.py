"""Builds the simulator executable for a configuration.

That takes minutes, so each step is cached separately: the Verilog, the compiled model, the harness, and the
executable that links the last two. Each step is keyed by its direct inputs, so a change that does not affect
the Verilog recompiles nothing.
"""

import dataclasses
import inspect
import json
import os
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path

import liteseal.cores
import liteseal.soc
from liteseal.firmware.toolchain import bios
from liteseal.sim.verilator import training
from liteseal.soc.config import SoCConfig
from liteseal.soc.inactive_fields import find_inactive_fields
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import InputError, LiteSealError
from liteseal.support.host_compiler import HOST_CXX_FLAGS
from liteseal.support.notices import print_notice

HERE = Path(__file__).parent
HARNESS = HERE / "harness"

_GATEWARE_SOURCES = (
    *(Path(package.__path__[0]) for package in (liteseal.cores, liteseal.soc)),
    Path(bios.__file__),
    *(HERE / name for name in ("clock_gates.py", "dram.py", "elaborate.py", "flash_ports.py", "system.py")),
    HARNESS / "flash_ports.sv",
)
_MODEL_SOURCES = tuple(
    HARNESS / name for name in ("memories.vlt", "ports.sv", "model.h", "model.mk", "verilated_model.cpp")
)
_VERILATOR_FLAGS = (
    *("--cc", "--top-module", "soc", "--prefix", "Vsoc", "--Mdir", "."),
    *("--timescale", "1ns/1ps", "-DSYNTHESIS"),
    *("-O3", "--x-assign", "fast", "--x-initial", "0", "--output-split", "60000"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "-Wno-COMBDLY", "-Wno-INITIALDLY"),
)
_TRACE_FLAGS = ("--trace-fst", "--trace-max-array", "0")
_OPTIMISATION = ("OPT_FAST=-O2", "OPT_SLOW=-O0", "OPT_GLOBAL=-O2")
_INSTRUMENTED = "OPT_FAST=-O2 -fprofile-generate"
# The training run leaves the accelerators idle, and they must not be optimised for size as a result.
_PROFILED = "OPT_FAST=-O2 -fprofile-use -fprofile-partial-training"
_MODEL_OBJECTS = ("Vsoc__ALL.a", "verilated_model.o")
_CXX_FLAGS = (*HOST_CXX_FLAGS, "-O2")


@dataclass(frozen=True)
class Simulator:
    """A built simulator, and the settings that describe its SoC to the harness."""

    program: Path
    settings: dict[str, object]

    def build_command(self, settings: Mapping[str, object]) -> list[str]:
        """Return the command line for `settings`. A setting that is None is omitted."""
        options = {name: value for name, value in {**self.settings, **settings}.items() if value is not None}
        return [
            str(self.program),
            *(word for name, value in options.items() for word in (f"--{name}", str(value))),
        ]


def build_simulator(
    config: SoCConfig, *, traced: bool = False, gated_clocks: bool = True, soc: type | None = None
) -> Simulator:
    """Return the simulator for `config`. Uncached steps are built, with a notice on standard error.

    Without `gated_clocks` the model uses the unmodified Verilog, and is several times slower.
    """
    for tool in (tools.VERILATOR, tools.HOST_CXX, tools.MAKE):
        tool.require()
    design = build_gateware(config, gated_clocks=gated_clocks, soc=soc)
    description = json.loads((design / "description.json").read_text())

    def link_simulator(directory: Path, model: Path, *flags: str) -> Simulator:
        parts = (_build_harness(), model)
        objects = [file for suffix in ("*.o", "*.a") for part in parts for file in sorted(part.glob(suffix))]
        libraries = ["-ldl", "-pthread", "-latomic", *(["-lz"] if traced else [])]
        tools.run_command(
            [tools.HOST_CXX.require(), "-o", directory / "simulator", *objects, *libraries, *flags]
        )
        return Simulator(directory / "simulator", description)

    def train_model(directory: Path, model: Path) -> None:
        training.run_training(config, link_simulator(directory, model, "-fprofile-generate").build_command)

    # Profile-guided optimisation doubles the compile time, which is not worthwhile for short runs.
    is_default = canonicalize_config(config) in (SoCConfig(), SoCConfig(protection=False))
    use_pgo = not soc and (is_default or not os.environ.get("LITESEAL_QUICK_MODELS"))
    profiled = gated_clocks and not traced and use_pgo
    model = _build_model(_describe_soc(config), design / "verilog", traced, train_model if profiled else None)
    entry = get_or_build(
        "simulator",
        compute_digest([_build_harness().name, model.name]),
        lambda directory: link_simulator(directory, model),
    )
    return Simulator(entry / "simulator", description)


def build_observer(
    sources: Sequence[Path], include_dirs: Sequence[Path] = (), firmware_dirs: Sequence[Path] = ()
) -> Path:
    """Compile a plug-in from C++ `sources` that include "observer.h". Adjacent headers are dependencies.

    `firmware_dirs` are content-addressed directories, which are searched after the host's own headers.
    """
    compiler = tools.HOST_CXX.require()
    directories = [HARNESS, *include_dirs, *sorted({source.parent for source in sources})]
    headers = [header for directory in directories for header in sorted(directory.glob("*.h"))]

    def compile_observer(entry: Path) -> None:
        includes = [f"-I{directory}" for directory in directories]
        includes += [f"-idirafter{directory}" for directory in firmware_dirs]
        tools.run_command(
            [compiler, *_CXX_FLAGS, "-shared", "-fPIC", *includes, *sources, "-o", entry / "observer.so"]
        )

    firmware_names = [directory.name for directory in firmware_dirs]
    key = compute_digest(*sources, *headers, *firmware_names, tools.HOST_CXX.get_version())
    return get_or_build("observer", key, compile_observer) / "observer.so"


def canonicalize_config(config: SoCConfig) -> SoCConfig:
    """Reset the options of absent hardware in `config` to defaults, so that equal SoCs share a model."""
    # Signed boot is implemented in the ROM, which is not part of the model.
    unused = [*find_inactive_fields(config), "signed_boot"]
    defaults = {field.name: field.default for field in dataclasses.fields(config)}
    return config.replace(**{field: defaults[field] for field in unused})


def build_gateware(config: SoCConfig, *, gated_clocks: bool = True, soc: type | None = None) -> Path:
    """Return the cached output directory of `verilator.elaborate`. `soc` is a subclass of `SimulatedSoC`."""
    subclass = [inspect.getfile(soc), soc.__name__] if soc else []
    sources = [Path(inspect.getfile(base_class)) for base_class in soc.__mro__[:-1]] if soc else []
    description = json.dumps([canonicalize_config(config).to_json(), gated_clocks, *subclass])

    def run_elaboration(entry: Path) -> None:
        print_notice(f"elaborating {_describe_soc(config)}")
        command = [sys.executable, "-m", "liteseal.sim.verilator.elaborate", description]
        process = tools.run_command(command, cwd=entry, check=False)
        if process.returncode:
            is_input_error = process.returncode == InputError.exit_status
            raise (InputError if is_input_error else LiteSealError)(process.stdout.strip())

    return get_or_build(
        "gateware", compute_digest(description, _compute_gateware_key(), *sources), run_elaboration
    )


@cache
def _compute_gateware_key() -> str:
    return compute_digest(*_GATEWARE_SOURCES, [metadata.version(package) for package in tools.PACKAGES])


def _build_model(name: str, verilog: Path, traced: bool, train: Callable[[Path, Path], None] | None) -> Path:
    """Return the directory of the compiled design, with a copy of Verilator's runtime.

    `train` runs an instrumented build of it, given a temporary directory and the directory of its objects.
    """
    flags = (*_VERILATOR_FLAGS, *(_TRACE_FLAGS if traced else ()))
    toolchain = (flags, _OPTIMISATION, tools.VERILATOR.get_version(), tools.HOST_CXX.get_version())

    def run_verilator(directory: Path, sources: Sequence[Path]) -> None:
        for source in (*sources, *_MODEL_SOURCES):
            shutil.copy(source, directory)
        names = ["memories.vlt", "ports.sv", *(source.name for source in sources)]
        tools.run_command([tools.VERILATOR.require(), *flags, *names], cwd=directory)

    def compile_runtime(directory: Path, entry: Path) -> None:
        _run_make(directory, "runtime")
        for file in set(directory.glob("verilated*.o")) - {directory / "verilated_model.o"}:
            shutil.copy(file, entry)

    def compile_model(entry: Path) -> None:
        print_notice(
            f"compiling a {'traced ' if traced else ''}model of {name}, once: this takes a minute or two"
        )
        with tools.create_build_directory() as directory:
            run_verilator(directory, sorted(verilog.iterdir()))
            runtime = get_or_build(
                "verilator-runtime",
                compute_digest(toolchain),
                lambda entry: compile_runtime(directory, entry),
            )

            def make_model(*variables: str) -> None:
                _run_make(directory, "model", *variables)
                for file in (
                    *(directory / object_name for object_name in _MODEL_OBJECTS),
                    *runtime.iterdir(),
                ):
                    shutil.copy(file, entry)

            if train:
                # The profile's path is compiled into the objects, so ccache must not reuse another build's.
                make_model(_INSTRUMENTED, "OBJCACHE=")
                train(directory, entry)
                _run_make(directory, "clean-fast")
                make_model(_PROFILED, "OBJCACHE=")
            else:
                make_model()

    profile = compute_digest(training.SOURCE, _PROFILED) if train else ""
    return get_or_build("model", compute_digest(verilog, *_MODEL_SOURCES, toolchain, profile), compile_model)


def _run_make(directory: Path, target: str, *variables: str) -> None:
    command = [
        tools.MAKE.require(),
        "-f",
        "model.mk",
        f"-j{tools.get_job_count()}",
        *tools.get_verilator_make_variables(),
    ]
    tools.run_command(
        [*command, *_OPTIMISATION, *variables, target], cwd=directory, env=tools.get_make_environment()
    )


def _build_harness() -> Path:
    """Return the directory of the harness objects that are independent of the configuration."""
    sources = [source for source in sorted(HARNESS.glob("*.cpp")) if source not in _MODEL_SOURCES]
    headers = [*sorted(HARNESS.glob("*.h")), HERE.parent / "host" / "host.h"]

    def compile_harness(entry: Path) -> None:
        tools.run_command([tools.HOST_CXX.require(), *_CXX_FLAGS, "-c", *sources], cwd=entry)

    return get_or_build(
        "harness",
        compute_digest(*sources, *headers, _CXX_FLAGS, tools.HOST_CXX.get_version()),
        compile_harness,
    )


def _describe_soc(config: SoCConfig) -> str:
    return f"the {'stock' if config.stock else 'protected' if config.protection else 'unprotected'} SoC"
