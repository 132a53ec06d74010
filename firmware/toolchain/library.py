"""Builds the runtime library that every program links, and the simulator's boot ROM.

The start-up code, system calls and drivers are the same for every SoC configuration. So they are compiled
once and cached, together with a specs file that makes gcc use them.
"""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from liteseal import cores, soc
from liteseal.firmware.toolchain.newlib import TARGET_FLAGS, get_newlib
from liteseal.support import tools
from liteseal.support.cache import compute_digest, get_or_build
from liteseal.support.host_compiler import WARNING_FLAGS

FIRMWARE_DIRECTORY = Path(__file__).parents[1]

_START_SOURCE = FIRMWARE_DIRECTORY / "runtime" / "start.S"
# Directories of standalone programs, which are not part of the library.
_STANDALONE_DIRECTORIES = ("rom", "linux")
_ROM_SOURCES = ("rom/loader.c", "runtime/host.c", "runtime/onchip_*.[cS]")
_FLAGS = (*TARGET_FLAGS, *WARNING_FLAGS, "-std=gnu17", "-O2", "-ffunction-sections", "-fdata-sections")
# On-chip code must be small, and must not call memset or strlen, which are in DRAM.
_ONCHIP_FLAGS = ("-Os", "-ffreestanding", "-fno-tree-loop-distribute-patterns")
# Legacy Makefiles link these. Their functions are in libliteseal, or fail when called.
_EMPTY_LIBRARIES = (
    "rt",
    "dl",
    "nsl",
    "socket",
    "atomic",
    "pthread",
    "nosys",
    "c_nano",
    "crypt",
    "util",
    "resolv",
)
# The libraries of lex and yacc, with their source directories. Each has a main, so libliteseal has neither.
_GENERATOR_LIBRARIES = {"l": "unix/lex", "fl": "unix/lex", "y": "unix/yacc"}
# Builds for microcontrollers choose a smaller library, or stubs for system calls, with these.
_EMPTY_SPECS = ("nano", "nosys")
# newlib's headers of these names would shadow gcc's, and are incompatible with gcc.
_COMPILER_HEADERS = ("stdatomic.h", "tgmath.h")

# Only a specs file can apply an option to C and not to C++.
_LEGACY_C_STANDARD = "-std=gnu17"
_FIRST_STRICT_GCC = 14

# libliteseal overrides functions of newlib and libgcc, so it is searched first regardless of the command
# line. gcc would expand __atomic_test_and_set to a load and a store, which an interrupt could separate, and
# an 8-byte __sync_lock_release to nothing. With --undefined, main may come from an archive.
_SPECS = """\
%rename link usual_link
%rename cpp usual_cpp

*cpp:
%(usual_cpp) -D__atomic_test_and_set(place,order)=(__atomic_exchange_1(place,1,order)!=0) \
-D__sync_lock_release(place,...)=__atomic_store_n(place,0,__ATOMIC_RELEASE)

*cc1:
+ %{,c|,c-header|,cpp-output:LEGACY_C_FLAGS}

*cc1plus:
+ -D_GNU_SOURCE

*link:
%(usual_link) %{!r:--gc-sections %{!T*:-dT liteseal.ld}} \
%{!nostdlib:%{!nodefaultlibs:%:remove-outfile(-lm) %:remove-outfile(-lc) %:remove-outfile(-lgcc) \
--wrap=_Unwind_Find_FDE}} \
%{nostdlib|nodefaultlibs:%:replace-outfile(-lc -l:liteseal-libc.ld)}

*libgcc:


*startfile:
--undefined=main -l:liteseal-start.o

*endfile:


*lib:
--start-group -lliteseal -lm -lc -lgcc --end-group

"""


def find_cross_tool(name: str) -> Path:
    """Return the path of the cross toolchain's program `name`, such as "objcopy"."""
    gcc = tools.CROSS_GCC.require()
    prefixed = gcc.name.removesuffix("gcc") + name
    sibling = gcc.with_name(prefixed)
    if sibling.exists():
        return sibling
    return tools.Tool((prefixed,), "comes with the cross compiler", tools.CROSS_GCC.install_hint).require()


def get_gcc_major_version() -> int:
    return int(tools.CROSS_GCC.get_version().split(".")[0])


def _find_gcc_file(name: str) -> str:
    return tools.run_command(
        [tools.CROSS_GCC.require(), *TARGET_FLAGS, f"-print-file-name={name}"]
    ).stdout.strip()


def _find_sources(*patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in FIRMWARE_DIRECTORY.glob(pattern))


@cache
def build_headers() -> Path:
    """Return a content-addressed directory with the public headers and the generated csr.h."""

    def generate(output_directory: Path) -> None:
        # Imported here, since LiteX takes a second to load and is rarely needed.
        from liteseal.firmware.toolchain.csr_header import generate_csr_header

        (output_directory / "csr.h").write_text(generate_csr_header())

    def copy_headers(output_directory: Path) -> None:
        shutil.copytree(
            FIRMWARE_DIRECTORY / "include",
            output_directory,
            dirs_exist_ok=True,
            copy_function=shutil.copyfile,
        )
        shutil.copyfile(generated, output_directory / "liteseal" / "csr.h")
        gcc_include_directory = Path(_find_gcc_file("include"))
        for name in _COMPILER_HEADERS:
            shutil.copyfile(gcc_include_directory / name, output_directory / name)

    gateware_key = compute_digest(
        *(Path(package.__path__[0]) for package in (soc, cores)), Path(__file__).with_name("csr_header.py")
    )
    generated = get_or_build("registers", gateware_key, generate) / "csr.h"
    return get_or_build(
        "headers",
        compute_digest(generated, FIRMWARE_DIRECTORY / "include", tools.CROSS_GCC.get_version()),
        copy_headers,
    )


@cache
def _compute_common_key() -> str:
    """Return a digest of everything that an object file depends on, except its source."""
    compiler = (tools.CROSS_GCC.require().name, tools.CROSS_GCC.get_version(), str(get_newlib().include))
    private_headers = [
        path for path in _find_sources("**/*.h") if FIRMWARE_DIRECTORY / "include" not in path.parents
    ]
    return compute_digest(compiler, _FLAGS, _ONCHIP_FLAGS, build_headers().name, *private_headers)


def _run_gcc(*arguments: str | Path) -> None:
    includes: tools.Command = ["-isystem", build_headers(), "-isystem", get_newlib().include]
    tools.run_command([tools.CROSS_GCC.require(), *_FLAGS, *includes, *arguments], cwd=FIRMWARE_DIRECTORY)


def _compile_object(source: Path) -> Path:
    relative = source.relative_to(FIRMWARE_DIRECTORY)
    name = "-".join(relative.with_suffix(".o").parts)
    flags = _ONCHIP_FLAGS if source.name.startswith("onchip_") or "rom" in relative.parts else ()
    key = compute_digest(_compute_common_key(), name, source)
    return (
        get_or_build("objects", key, lambda entry: _run_gcc(*flags, "-c", relative, "-o", entry / name))
        / name
    )


def _compile_objects(sources: list[Path]) -> list[Path]:
    with ThreadPoolExecutor(tools.get_job_count()) as pool:
        return list(pool.map(_compile_object, sources))


def _preprocess_linker_script(source: Path, output_path: Path) -> Path:
    _run_gcc("-E", "-P", "-x", "assembler-with-cpp", source, "-o", output_path)
    return output_path


def _copy_newlib_without_overrides(output_directory: Path) -> None:
    """Copy newlib's archives to `output_directory`, and hide the symbols that its libliteseal.a defines.

    The linker resolves a call from a member of an archive within that archive first. So `ctime` would get
    newlib's `localtime`, and `exp2` newlib's `pow`.
    """
    nm = [find_cross_tool("nm"), "--extern-only", "--defined-only", "--portability"]
    overrides = re.findall(
        r"(?m)^(\w+) \w", tools.run_command([*nm, output_directory / "libliteseal.a"]).stdout
    )
    objcopy = [find_cross_tool("objcopy"), "-D", *(f"--localize-symbol={name}" for name in overrides)]
    for name in ("libc.a", "libm.a"):
        tools.run_command([*objcopy, get_newlib().lib / name, output_directory / name])


@cache
def build_library() -> Path:
    """Return the directory with libliteseal.a, the start-up code, the linker script and gcc's specs."""
    all_sources = _find_sources("**/*.[cS]")
    generator_sources = {name: _find_sources(f"{path}/*.c") for name, path in _GENERATOR_LIBRARIES.items()}
    excluded_sources = sorted({_START_SOURCE}.union(*generator_sources.values()))
    sources = [
        path
        for path in all_sources
        if path not in excluded_sources
        and path.relative_to(FIRMWARE_DIRECTORY).parts[0] not in _STANDALONE_DIRECTORIES
    ]
    script = FIRMWARE_DIRECTORY / "runtime" / "program.ld"
    legacy_c_flags = _LEGACY_C_STANDARD + (
        " -fpermissive" if get_gcc_major_version() >= _FIRST_STRICT_GCC else ""
    )

    def build(output_directory: Path) -> None:
        start, *members = _compile_objects([_START_SOURCE, *sources])
        shutil.copyfile(start, output_directory / "liteseal-start.o")
        tools.run_command([find_cross_tool("ar"), "rcsD", output_directory / "libliteseal.a", *members])
        _copy_newlib_without_overrides(output_directory)
        for name in (*_EMPTY_LIBRARIES, *generator_sources):
            objects = _compile_objects(generator_sources.get(name, []))
            tools.run_command([find_cross_tool("ar"), "rcsD", output_directory / f"lib{name}.a", *objects])
        # For an -march without a libgcc of its own, gcc would take that of RV64.
        shutil.copyfile(_find_gcc_file("libgcc.a"), output_directory / "libgcc.a")
        # gcc's libgcov cannot write files, so libc/coverage.c is linked before it.
        (output_directory / "libgcov.a").write_text(f'GROUP(-lliteseal "{_find_gcc_file("libgcov.a")}")\n')
        _preprocess_linker_script(script, output_directory / "liteseal.ld")
        # For programs that pass -nostdlib -lc: the patched newlib calls into libliteseal.
        (output_directory / "liteseal-libc.ld").write_text("GROUP(-lc -lliteseal)\n")
        (output_directory / "specs").mkdir()
        for name in _EMPTY_SPECS:
            (output_directory / "specs" / f"{name}.specs").write_text("*liteseal_has_one_library:\n\n\n")
        (output_directory / "liteseal.specs").write_text(_SPECS.replace("LEGACY_C_FLAGS", legacy_c_flags))

    return get_or_build(
        "library",
        compute_digest(_compute_common_key(), Path(__file__), script, *excluded_sources, *sources),
        build,
    )


@cache
def build_loader_rom() -> bytes:
    """Return the simulator's boot ROM, which loads a program from the host device through the engine."""
    sources = _find_sources(*_ROM_SOURCES)
    script = FIRMWARE_DIRECTORY / "rom" / "rom.ld"

    def build(output_directory: Path) -> None:
        options: tools.Command = [
            "-nostdlib",
            "-Wl,--gc-sections",
            "-T",
            _preprocess_linker_script(script, output_directory / "rom.ld"),
        ]
        _run_gcc(*options, *_compile_objects(sources), "-o", output_directory / "rom.elf")
        tools.run_command(
            [
                find_cross_tool("objcopy"),
                "-O",
                "binary",
                output_directory / "rom.elf",
                output_directory / "rom.bin",
            ]
        )

    return (
        get_or_build("rom", compute_digest(_compute_common_key(), script, *sources), build) / "rom.bin"
    ).read_bytes()
