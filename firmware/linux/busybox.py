"""Builds and caches BusyBox (the shell and its commands) from Debian's sources."""

import shlex
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.firmware.linux import kbuild, musl
from liteseal.firmware.toolchain import debian
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import MissingToolError
from liteseal.support.notices import print_notice

_CONFIG_PATH = Path(__file__).with_name("busybox.config")
_EXPECTED_FILE_COUNT = 230
# Runs Zig instead of gcc, without BusyBox's diagnostic linker options, which Zig's linker rejects.
# BusyBox assigns to its `const` pointers to globals. Unless BB_GLOBAL_CONST is empty, Clang moves their loads
# above that assignment, and awk crashes.
_COMPILER_WRAPPER = """\
#!/bin/sh
for word; do
    shift
    case $word in -Wl,--warn-common|-Wl,-Map,*|-Wl,--verbose|-Wl,--sort-*) ;; *) set -- "$@" "$word" ;; esac
done
exec env {environment} {zig} cc "$@" -w -DBB_GLOBAL_CONST= {flags}
"""
# BusyBox 1.35 omits BB_GLOBAL_CONST from this one declaration in libbb.h.
_GLOBALS_PATCH = ("*const ptr_to_globals;", "*BB_GLOBAL_CONST ptr_to_globals;")


@dataclass(frozen=True)
class BusyBox:
    program: Path
    commands: tuple[str, ...]


@cache
def get_busybox() -> BusyBox:
    directory = get_or_build(
        "busybox",
        compute_digest(
            musl.compute_compiler_key(), _COMPILER_WRAPPER, _GLOBALS_PATCH, kbuild.read_config(_CONFIG_PATH)
        ),
        _build_busybox,
    )
    links = (directory / "busybox.links").read_text().split()
    return BusyBox(directory / "busybox", tuple(sorted({Path(link).name for link in links})))


def _fetch_source(work_directory: Path) -> Path:
    kbuild.DPKG_SOURCE.require()
    print_notice("fetching BusyBox's sources with apt-get")
    debian.unpack_source("busybox", work_directory)
    for makefile in work_directory.glob("busybox-*/Makefile"):
        return makefile.parent
    raise MissingToolError(
        "BusyBox's sources could not be fetched with `apt-get source busybox`: check that this machine "
        "can reach its Debian mirror, or pass a custom root file system with --initramfs"
    )


def _write_compiler_wrapper(path: Path) -> Path:
    environment = shlex.join(f"{name}={value}" for name, value in musl.get_environment().items())
    zig, flags = shlex.quote(str(musl.find_zig())), shlex.join(musl.FLAGS)
    path.write_text(_COMPILER_WRAPPER.format(environment=environment, zig=zig, flags=flags))
    path.chmod(0o755)
    return path


def _build_busybox(output_directory: Path) -> None:
    prefix = kbuild.get_cross_prefix()
    with tools.create_build_directory() as work_directory:
        source = _fetch_source(work_directory)
        print_notice("building BusyBox and musl (first use only): this takes a few minutes")
        header = source / "include" / "libbb.h"
        header.write_text(header.read_text().replace(*_GLOBALS_PATCH))
        compiler = _write_compiler_wrapper(work_directory / "cc")
        make = [
            tools.MAKE.require(),
            f"CROSS_COMPILE={prefix}",
            f"CC={compiler}",
            f"LD={prefix}ld -melf32lriscv",
        ]
        tools.run_command([*make, "allnoconfig"], cwd=source, env=kbuild.get_environment())
        kbuild.apply_config(source, kbuild.read_config(_CONFIG_PATH), [*make, "oldconfig"])
        kbuild.run_build("BusyBox", source, [*make, "busybox", "busybox.links"], _EXPECTED_FILE_COUNT)
        for file in ("busybox", "busybox.links"):
            shutil.copy(source / file, output_directory)
