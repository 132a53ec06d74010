"""Compiles programs for Linux user space.

Debian has no C library for 32-bit RISC-V Linux. Zig's C compiler, installed by pip, includes musl's sources
and builds them at the first link. Every program is static, so the guest needs no shared libraries.
"""

import importlib.util
import os
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from liteseal.support import tools
from liteseal.support.cache import COMPILER_KIND, compute_digest, create_kind_directory, get_or_build
from liteseal.support.errors import InputError, LiteSealError, MissingToolError

GUEST_DIRECTORY = Path(__file__).with_name("guest")
# Zig rebuilds musl for each optimisation level, so only one level is used.
FLAGS = ("-target", "riscv32-linux-musl", "-mcpu=generic_rv32+m+a", "-O2", "-g0")


def find_zig() -> Path:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise MissingToolError(
            "ziglang is not installed (compiles programs for Linux): get it with `make setup-linux` or "
            "`pip install 'liteseal[linux]'`"
        )
    return Path(package.origin).with_name("zig")


def compute_compiler_key() -> str:
    """Return a digest of the compiler version and flags, for use in cache keys."""
    find_zig()
    return compute_digest(metadata.version("ziglang"), FLAGS)


def get_environment() -> dict[str, str]:
    directory = str(create_kind_directory(COMPILER_KIND))
    return {"ZIG_GLOBAL_CACHE_DIR": directory, "ZIG_LOCAL_CACHE_DIR": directory}


def _run_cc(*arguments: str | Path) -> str:
    return tools.run_command(
        [find_zig(), "cc", *FLAGS, *arguments], env=os.environ | get_environment()
    ).stdout


def compile_program(source: Path, flags: Sequence[str] = ()) -> Path:
    """Compile the C file `source` to a static executable, cached by its preprocessed text."""
    source, flags = source.absolute(), ["-I", str(GUEST_DIRECTORY), *flags]
    try:
        preprocessed = _run_cc(*flags, "-E", "-P", source)
        entry = get_or_build(
            "linux-program",
            compute_digest(compute_compiler_key(), preprocessed, flags[2:]),
            lambda entry: _run_cc(*flags, "-static", "-s", source, "-o", entry / "program"),
        )
    except InputError:
        raise
    except LiteSealError as error:
        diagnostics = str(error).partition("\n")[2]
        raise InputError(f"{source.name} does not compile for Linux:\n{diagnostics}") from None
    return entry / "program"
