"""Builds `guest/kernel.c`, a substitute for Linux that boots quickly and needs no Linux sources."""

from pathlib import Path

from liteseal.firmware.linux import initramfs, musl
from liteseal.firmware.linux.payload import BootOptions
from liteseal.firmware.toolchain.library import find_cross_tool
from liteseal.soc.config import SoCConfig
from liteseal.support import tools

# Linux boots in fewer cycles with this cache, and its tests share the model.
SOC_OPTIONS = {"accelerators": "none", "cache": "32K"}
LINUX_CONFIG = SoCConfig(cpu="linux").with_options(SOC_OPTIONS)
OPTIONS = tuple(f"--{name}={value}" for name, value in SOC_OPTIONS.items())
_LINKER_SCRIPT = (
    "SECTIONS { . = 0x40000000; .text : { *(.init) *(.text*) } .data : { *(.*rodata* .*data* .*bss*) } }"
)


def build_small_kernel(directory, test_name):
    (directory / "kernel.ld").write_text(_LINKER_SCRIPT)
    source = Path(__file__).with_name("guest") / "kernel.c"
    flags = [
        *LINUX_CONFIG.processor.compiler_flags,
        "-O1",
        "-ffreestanding",
        "-nostdlib",
        "-mno-relax",
        "-Tkernel.ld",
    ]
    tools.run_command(
        [
            tools.CROSS_GCC.require(),
            *flags,
            f"-DTEST={test_name}",
            "-I",
            musl.GUEST_DIRECTORY,
            source,
            "-lgcc",
        ],
        cwd=directory,
    )
    tools.run_command([find_cross_tool("objcopy"), "-O", "binary", "a.out", "Image"], cwd=directory)
    (directory / "files.cpio").write_bytes(initramfs.build_archive([]))
    return BootOptions(kernel=directory / "Image", initramfs=directory / "files.cpio")
