"""Finds or builds newlib, the C library.

Some cross compilers bundle newlib. Debian's does not, so it is built on first use from the package
`newlib-source`, with the patch files of libc/newlib/patches that are common or for its major version.
"""

import os
import re
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.soc.processor import DEFAULT_PROCESSOR
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import LiteSealError, MissingToolError
from liteseal.support.notices import print_notice

TARGET_FLAGS = DEFAULT_PROCESSOR.compiler_flags
SOURCE_DIRECTORY = Path("/usr/src/newlib")
INSTALL_HINT = "get it with `sudo apt-get install newlib-source`"
PATCH = tools.Tool(("patch",), "patches newlib's source", "get it with `sudo apt-get install patch`")

# The patch files, and the headers that the patched source includes.
_PORT_DIRECTORY = Path(__file__).parents[1] / "libc" / "newlib"
_COMPILER_FLAGS = (
    *("-O2", "-DLITESEAL_BUILDS_NEWLIB", *TARGET_FLAGS),
    # The members that include/time.h adds to struct tm.
    *("-D__TM_GMTOFF=tm_gmtoff", "-D__TM_ZONE=tm_zone"),
)
# newlib builds libc/posix only as a whole, and the rest of it needs an operating system.
_POSIX_SOURCES = ("regcomp.c", "regerror.c", "regexec.c", "regfree.c")
# Headers for other systems, which do not compile here.
_UNUSABLE_HEADERS = ("regdef.h", "machine/setjmp-dj.h", "sys/custom_file.h", "threads.h", "utmp.h")
_CONFIGURE_FLAGS = (
    "--disable-multilib",
    "--disable-dependency-tracking",
    "--disable-newlib-supplied-syscalls",
    "--enable-newlib-io-long-long",
    "--enable-newlib-io-c99-formats",
    # For tasks: locks that a port can supply, and one set of standard streams for all.
    "--enable-newlib-retargetable-locking",
    "--enable-newlib-global-stdio-streams",
)


@dataclass(frozen=True)
class Newlib:
    include: Path
    lib: Path


def find_source_archive() -> Path | None:
    return max(SOURCE_DIRECTORY.glob("newlib-*.tar.*"), default=None)


def find_patches(archive: Path) -> list[Path]:
    """Return the patch files for the version in the name of `archive`, in order of application."""
    patch_directory = _PORT_DIRECTORY / "patches"
    version_directory = patch_directory / re.split("[-.]", archive.name)[1]
    if not version_directory.is_dir():
        raise MissingToolError(f"{archive} is not supported: LiteSeal has patches for newlib 3.3 and 4.5")
    patches = [*patch_directory.glob("common/*.patch"), *version_directory.glob("*.patch")]
    return sorted(patches, key=lambda path: path.name)


def apply_patches(patches: list[Path], source: Path) -> None:
    """Apply `patches` to `source`, which contains libc/ and libm/. Raises `LiteSealError` if a hunk fails."""
    options = ("--batch", "--forward", "--fuzz=0", "--strip=1", "--no-backup-if-mismatch")
    for path in patches:
        result = tools.run_command([PATCH.require(), *options, "--input", path], cwd=source, check=False)
        if result.returncode:
            raise LiteSealError(f"{path} does not apply to this version of newlib:\n{result.stdout.rstrip()}")


def find_bundled_newlib() -> Newlib | None:
    """Return the newlib bundled with the cross compiler, or None."""
    gcc = tools.CROSS_GCC.require()
    libc = Path(tools.run_command([gcc, *TARGET_FLAGS, "-print-file-name=libc.a"]).stdout.strip())
    if not libc.is_absolute():
        return None
    for directory in libc.resolve().parents[1:4]:
        include = directory / "include"
        if (include / "newlib.h").is_file() and not (include / "picolibc.h").is_file():
            return Newlib(include, libc.resolve().parent)
    return None


@cache
def get_newlib() -> Newlib:
    if bundled_library := find_bundled_newlib():
        return bundled_library
    archive = find_source_archive()
    if archive is None:
        raise MissingToolError(
            f"the cross compiler has no C library and newlib's source is missing: {INSTALL_HINT}"
        )
    settings = (_CONFIGURE_FLAGS, _COMPILER_FLAGS, _POSIX_SOURCES, _UNUSABLE_HEADERS)
    port_files = (*find_patches(archive), *sorted(_PORT_DIRECTORY.glob("*.h")))
    key = compute_digest(archive, settings, *port_files, tools.CROSS_GCC.get_version())
    directory = get_or_build("newlib", key, lambda entry: _build_newlib(archive, entry))
    return Newlib(directory / "include", directory / "lib")


def _build_newlib(archive: Path, output_directory: Path) -> None:
    print_notice("building newlib (first use only): this takes about a minute")
    gcc = tools.CROSS_GCC.require()
    target = gcc.name.removesuffix("-gcc")
    environment = tools.get_make_environment() | {
        "PATH": os.pathsep.join([str(gcc.parent), *os.get_exec_path()])
    }
    make = [tools.MAKE.require(), "MAKEINFO=true"]
    with tools.create_build_directory() as work_directory:
        source, build, prefix = work_directory / "source", work_directory / "build", work_directory / "prefix"
        source.mkdir()
        build.mkdir()
        tools.run_command(["tar", "-xf", archive, "-C", source, "--strip-components=1"])
        apply_patches(find_patches(archive), source / "newlib")
        # A copy, because make cannot pass on a path with spaces.
        flags = [*_COMPILER_FLAGS, f"-I{shutil.copytree(_PORT_DIRECTORY, work_directory / 'port')}"]
        settings = [f"--target={target}", f"--prefix={prefix}", f"CFLAGS_FOR_TARGET={' '.join(flags)}"]
        posix_sources = [source / "newlib" / "libc" / "posix" / name for name in _POSIX_SOURCES]
        posix_objects = [path.with_suffix(".o").name for path in posix_sources]
        for command in (
            [source / "configure", *settings, *_CONFIGURE_FLAGS],
            [*make, f"-j{tools.get_job_count()}", "all-target-newlib"],
            [*make, "install-target-newlib"],
            [gcc, *flags, "-isystem", prefix / target / "include", "-c", *posix_sources],
            [f"{target}-ar", "rsD", prefix / target / "lib" / "libc.a", *posix_objects],
        ):
            tools.run_command(command, cwd=build, env=environment)
        for name in _UNUSABLE_HEADERS:
            (prefix / target / "include" / name).unlink()
        for part in ("include", "lib"):
            shutil.copytree(prefix / target / part, output_directory / part)
