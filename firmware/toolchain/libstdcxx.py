"""Finds or builds libstdc++.

Debian's cross compiler supports C++ but has no libstdc++, so it is built on first use from the sources of the
same GCC version. The sources are large and needed only for C++, so they are also fetched on first use, unless
their package is installed.
"""

import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from liteseal.firmware.toolchain import debian
from liteseal.firmware.toolchain.library import FIRMWARE_DIRECTORY, find_cross_tool, get_gcc_major_version
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS, find_bundled_newlib, get_newlib
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.errors import MissingToolError
from liteseal.support.notices import print_notice

_CONFIGURE_FLAGS = (
    "--with-newlib",
    # Without this, configure would try to link programs.
    "--with-target-subdir=.",
    "--disable-multilib",
    "--disable-shared",
    "--disable-nls",
    "--disable-dependency-tracking",
    "--disable-libstdcxx-pch",
    "--disable-libstdcxx-threads",
    "--disable-libstdcxx-filesystem-ts",
    "CFLAGS=-O2",
    "CPPFLAGS=",
    # configure cannot detect these. With TLS, each task has its own exception state.
    "CXXFLAGS=-O2 -D_GLIBCXX_HAVE_TLS -D_GLIBCXX_USE_CLOCK_MONOTONIC -D_GLIBCXX_USE_CLOCK_REALTIME",
    # newlib declares these, and nothing defines them.
    *(f"glibcxx_cv_{name}=no" for name in ("dirfd", "fchmodat", "fdopendir", "openat", "unlinkat")),
)
# LiteSeal headers that determine which features are enabled, such as std::round and std::filesystem.
_OVERRIDE_HEADERS = (
    "math.h",
    "sys/features.h",
    "sys/dirent.h",
    "sys/stat.h",
    "sys/utime.h",
    "time.h",
)
# Only these are extracted: the full archive unpacks to a gigabyte.
_EXTRACTED_PATHS = (
    *("libstdc++-v3", "libgcc", "libiberty", "include", "config*", "gcc/BASE-VER", "gcc/DATESTAMP"),
    *("install-sh", "ltmain.sh", "missing", "mkinstalldirs"),
)
# It is not task-safe. libc/shared_state.c replaces it.
_REPLACED_MEMBER = "guard.o"


@dataclass(frozen=True)
class Libstdcxx:
    includes: tuple[Path, ...]
    lib: Path


def _find_source_archive(root: Path) -> Path | None:
    major = get_gcc_major_version()
    return max(root.glob(f"usr/src/gcc-{major}/gcc-{major}.*.tar.*"), default=None)


def _find_bundled_libstdcxx() -> Libstdcxx | None:
    """Return the libstdc++ bundled with the cross compiler and its newlib, or None."""
    compiler = [find_cross_tool("g++"), *TARGET_FLAGS]
    archive = Path(tools.run_command([*compiler, "-print-file-name=libstdc++.a"]).stdout.strip())
    if not archive.is_absolute() or not find_bundled_newlib():
        return None
    verbose_lines = tools.run_command([*compiler, "-E", "-v", "-x", "c++", os.devnull]).stdout.splitlines()
    directories = (Path(line[1:]) for line in verbose_lines if line.startswith(" /"))
    return Libstdcxx(
        tuple(path for path in directories if "c++" in path.parts and path.is_dir()), archive.parent
    )


@cache
def get_libstdcxx() -> Libstdcxx:
    if bundled_library := _find_bundled_libstdcxx():
        return bundled_library
    override_headers = (FIRMWARE_DIRECTORY / "include" / name for name in _OVERRIDE_HEADERS)
    key = compute_digest(
        tools.CROSS_GCC.get_version(),
        str(get_newlib().include),
        _CONFIGURE_FLAGS,
        _REPLACED_MEMBER,
        *override_headers,
    )
    directory = get_or_build("libstdc++", key, _build_libstdcxx)
    return Libstdcxx((directory / "include", directory / "include" / "backward"), directory / "lib")


def _fetch_archive(work_directory: Path) -> Path:
    package = f"gcc-{get_gcc_major_version()}-source"
    print_notice(f"fetching {package} with apt-get, for the C++ library")
    debian.unpack_package(package, work_directory)
    if archive := _find_source_archive(work_directory):
        return archive
    raise MissingToolError(
        f"C++ needs GCC's sources, to build libstdc++ once, and they could not be fetched: get them with "
        f"`sudo apt-get install {package}`, or use a cross compiler that has its own libstdc++"
    )


def _build_libstdcxx(output_directory: Path) -> None:
    gcc = tools.CROSS_GCC.require()
    target = gcc.name.removesuffix("-gcc")
    environment = tools.get_make_environment() | {
        "PATH": os.pathsep.join([str(gcc.parent), *os.get_exec_path()])
    }
    with tools.create_build_directory() as work_directory:
        archive = _find_source_archive(Path("/")) or _fetch_archive(work_directory)
        print_notice("building the C++ library (first use only): this takes a few minutes")
        source, build, prefix = work_directory / "source", work_directory / "build", work_directory / "prefix"
        for directory in (source, build, work_directory / "libgcc"):
            directory.mkdir()
        parts = ["--wildcards", "--no-wildcards-match-slash", *(f"gcc-*/{part}" for part in _EXTRACTED_PATHS)]
        tools.run_command(["tar", "-xf", archive, "-C", source, "--strip-components=1", *parts])
        # A full GCC build would have generated this file.
        shutil.copyfile(source / "libgcc" / "gthr-single.h", work_directory / "libgcc" / "gthr-default.h")
        for name in _OVERRIDE_HEADERS:
            (work_directory / "overrides" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(FIRMWARE_DIRECTORY / "include" / name, work_directory / "overrides" / name)
        (work_directory / "newlib").symlink_to(get_newlib().include)

        flags = " ".join(
            [*TARGET_FLAGS, f"-isystem {work_directory}/overrides -isystem {work_directory}/newlib"]
        )
        settings = [f"--host={target}", f"--prefix={prefix}", f"--with-gxx-include-dir={prefix}/include"]
        compilers = [f"CC={target}-gcc {flags}", f"CXX={target}-g++ {flags}"]
        make = tools.MAKE.require()
        configure = source / "libstdc++-v3" / "configure"
        tools.run_command([configure, *settings, *compilers, *_CONFIGURE_FLAGS], cwd=build, env=environment)
        for make_target in ("all", "install"):
            for part in ("include", "libsupc++", "src"):
                tools.run_command(
                    [make, f"-j{tools.get_job_count()}", make_target], cwd=build / part, env=environment
                )
        _install_outputs(prefix, target, output_directory)


def _install_outputs(prefix: Path, target: str, output_directory: Path) -> None:
    (prefix / "include" / target).rename(prefix / "target")
    for part in ("include", "target"):
        shutil.copytree(prefix / part, output_directory / "include", dirs_exist_ok=True)
    # The C++ header would shadow the C one in the C files of a mixed-language program.
    with (output_directory / "include" / "stdatomic.h").open("a") as header:
        header.write("#ifndef __cplusplus\n#include_next <stdatomic.h>\n#endif\n")
    (output_directory / "lib").mkdir()
    for name in ("libstdc++.a", "libsupc++.a"):
        shutil.copyfile(next(prefix.rglob(name)), output_directory / "lib" / name)
        tools.run_command([find_cross_tool("ar"), "dsD", output_directory / "lib" / name, _REPLACED_MEMBER])
