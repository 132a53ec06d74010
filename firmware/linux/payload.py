"""Links a kernel, its initramfs, its device tree and the SBI into one ordinary program.

The program's `main` starts the kernel. So everything that loads, signs, measures or attacks a program also
works for Linux, and all writes to protected DRAM go through the engine.
"""

import itertools
import re
import struct
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from liteseal.firmware.linux import initramfs
from liteseal.firmware.linux.device_tree import DTC, generate_device_tree
from liteseal.firmware.linux.kernel import get_kernel
from liteseal.firmware.toolchain.gcc import build_gcc_command
from liteseal.firmware.toolchain.program import Symbol, require_file
from liteseal.firmware.toolchain.secret_check import reject_signing_key
from liteseal.soc.config import MAIN_RAM_BASE, SoCConfig
from liteseal.support import tools
from liteseal.support.errors import InputError
from liteseal.support.sizes import KIB, MIB

_SOURCE_DIRECTORY = Path(__file__).parent
_PAGE_BYTES = 4 * KIB
# Image header: first instruction, load offset, size in memory including BSS, magic.
_HEADER = struct.Struct("<I4xQQ32x4s4x")
_MAGIC = b"RSC\x05"
_RV32_SUPERVISOR_OFFSET = 4 * MIB
_ARCHIVE_MAGICS = (
    b"07070",
    b"\x1f\x8b",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"BZh",
    b"\x5d\0\0",
    b"\x02!L\x18",
)
# Memory that Linux needs to reach a shell, in addition to the kernel and the initramfs.
_WORKING_BYTES = 2 * MIB
# Kernel symbols that would collide with those of the rest of the program.
_RESERVED_SYMBOLS = re.compile(r"_start|_end|(linux|tree|dt)_\w+")


@dataclass(frozen=True)
class BootOptions:
    """What to boot. The default is the built-in kernel and BusyBox, with a shell on the simulated UART."""

    # A shell command line. The run ends when it exits.
    command: str | None = None
    # Keyed by file name in the shell's initial working directory.
    files: Mapping[str, initramfs.Entry] = field(default_factory=dict)
    kernel: Path | None = None
    # Its own /init runs, unless `command`, `files` or `shell` is set.
    initramfs: Path | None = None
    # Added to the kernel's command line.
    arguments: str = ""
    # A board has only the UART, whereas the simulator gives `command` separate stdin, stdout and stderr.
    for_board: bool = False
    # Requests a root shell on the UART, which a board gets in no other way.
    shell: bool = False

    @property
    def has_console(self) -> bool:
        return self.command is None or self.for_board

    @property
    def uses_builtin_init(self) -> bool:
        return self.initramfs is None or self.command is not None or bool(self.files) or self.shell


def select_linux_cpu(config: SoCConfig) -> SoCConfig:
    """Return `config` with the default CPU replaced by `linux`. Raises `InputError` if the CPU has no MMU."""
    if config.cpu == SoCConfig.cpu:
        return config.replace(cpu="linux")
    if not config.processor.runs_linux:
        raise InputError(f"--cpu {config.cpu} has no MMU, so it cannot run Linux: use --cpu linux")
    return config


def link_payload(config: SoCConfig, boot: BootOptions) -> bytes:
    """Return the ELF that boots `boot`. The user's files are validated before any slow build starts."""
    DTC.require()
    if boot.for_board and boot.uses_builtin_init and boot.command is None and not boot.shell:
        raise InputError(
            "--out needs --command with the line to run, or --shell, which gives a root shell to anyone "
            "with access to the serial port"
        )
    custom_kernel = _read_input(boot.kernel, config) if boot.kernel else None
    custom_initramfs = _read_input(boot.initramfs, config) if boot.initramfs else None
    if custom_kernel is not None:
        _check_kernel(boot.kernel, custom_kernel)
    if custom_initramfs is not None and not custom_initramfs.startswith(_ARCHIVE_MAGICS):
        raise InputError(
            f"{boot.initramfs} is not an initramfs: expected a cpio archive, optionally compressed"
        )
    reject_signing_key(custom_initramfs or b"", boot.initramfs)
    reject_signing_key(f"{boot.command} {boot.arguments}".encode(errors="replace"), "--command or --append")
    files_bytes = len(custom_initramfs or b"") + sum(len(entry.content) for entry in boot.files.values())
    _check_fits(config, _get_memory_size(custom_kernel) if custom_kernel else 0, files_bytes)

    image = custom_kernel or get_kernel().image.read_bytes()
    files = initramfs.pad_to_word(custom_initramfs or initramfs.build_archive(initramfs.iter_base_entries()))
    if boot.uses_builtin_init:
        files += initramfs.build_archive(initramfs.iter_session_entries(boot.command, boot.files))
    return _link_elf(config, boot, image, files)


def _read_input(path: Path, config: SoCConfig) -> bytes:
    require_file(path)
    if (size := path.stat().st_size) > config.layout.data_bytes:
        raise _create_size_error(config, str(path), size)
    return path.read_bytes()


def _check_kernel(path: Path | None, image: bytes) -> None:
    first_instruction, offset, _, magic = _HEADER.unpack(image[: _HEADER.size].ljust(_HEADER.size))
    if magic != _MAGIC:
        raise InputError(f"{path} is not a RISC-V kernel: give arch/riscv/boot/Image, uncompressed")
    if offset != _RV32_SUPERVISOR_OFFSET:
        raise InputError(f"{path} is not a kernel for RV32 with an MMU: build it with ARCH_RV32I and MMU")
    if first_instruction & 3 != 3:
        raise InputError(f"{path} uses compressed instructions, which this CPU lacks: turn RISCV_ISA_C off")


def _get_memory_size(image: bytes) -> int:
    size = max(_HEADER.unpack_from(image)[2], len(image))
    return size + -size % _PAGE_BYTES


def _check_fits(config: SoCConfig, kernel_bytes: int, files_bytes: int) -> int:
    """Return the minimum memory size. Linux holds two copies of the files while it unpacks them."""
    required_bytes = kernel_bytes + 2 * files_bytes + _WORKING_BYTES
    if required_bytes > config.layout.data_bytes:
        raise _create_size_error(config, "Linux with its initramfs", required_bytes)
    return required_bytes


def _create_size_error(config: SoCConfig, description: str, required_bytes: int) -> InputError:
    return InputError(
        f"{description} is too big for memory: it needs {required_bytes / MIB:.2f} MiB and this SoC has "
        f"{config.layout.data_bytes / MIB:.2f} MiB (see --dram and --protected-size)"
    )


def _read_kernel_symbols(system_map: Path) -> list[Symbol]:
    """Return the symbols with kernel-relative offsets. The map has no sizes, so each extends to the next."""
    rows = [(int(address, 16), kind, name) for address, kind, name in map(str.split, system_map.open())]
    start = next(address for address, _, name in rows if name == "_start")
    symbols = {
        name: Symbol(name, address - start, next_address - address, kind in "tT")
        for (address, kind, name), (next_address, _, _) in itertools.pairwise(rows)
        if address >= start and not _RESERVED_SYMBOLS.fullmatch(name)
    }
    return list(symbols.values())


def _link_elf(config: SoCConfig, boot: BootOptions, image: bytes, files: bytes) -> bytes:
    kernel_bytes = _get_memory_size(image)
    assembly = jinja2.Template((_SOURCE_DIRECTORY / "payload.S.j2").read_text()).render(
        min_memory=_check_fits(config, kernel_bytes, len(files)),
        kernel_bytes=kernel_bytes,
        header_bytes=_HEADER.size,
        messages_to_host=not boot.has_console,
        symbols=[] if boot.kernel else _read_kernel_symbols(get_kernel().symbols),
    )
    init_path = initramfs.INIT if boot.uses_builtin_init else "/init"
    # If `rdinit` fails, Linux tries `init` and then panics. Without `init` it falls back to /bin/sh.
    arguments = [f"rdinit={init_path}"] * boot.uses_builtin_init + [f"init={init_path}"] * boot.for_board
    start = MAIN_RAM_BASE + kernel_bytes
    tree = generate_device_tree(
        config,
        range(start, start + len(files)),
        console=boot.has_console,
        quiet=boot.command is not None,
        arguments=" ".join([*arguments, boot.arguments]),
    )
    with tempfile.TemporaryDirectory(prefix="liteseal-") as name:
        directory = Path(name)
        inputs = {
            "Image": image,
            "initramfs": files,
            "payload.S": assembly.encode(),
            "tree.dts": tree.encode(),
        }
        for file, content in inputs.items():
            (directory / file).write_bytes(content)
        tools.run_command([DTC.require(), "-O", "asm", "-o", "tree.S", "tree.dts"], cwd=directory)
        sources = [
            "-O2",
            str(_SOURCE_DIRECTORY / "start.c"),
            "payload.S",
            "-T",
            str(_SOURCE_DIRECTORY / "payload.ld"),
        ]
        tools.run_command(
            build_gcc_command([*sources, "-Wl,--no-warn-rwx-segments", "-o", "linux"], directory),
            cwd=directory,
        )
        return (directory / "linux").read_bytes()
