"""Drives Kbuild, the build system that the kernel and BusyBox share."""

import subprocess
from collections import deque
from pathlib import Path

from liteseal.support import tools
from liteseal.support.errors import LiteSealError
from liteseal.support.notices import print_notice
from liteseal.support.tools import Command, Tool


def _define_tool(name: str, package: str, purpose: str) -> Tool:
    return Tool((name,), purpose, f"get it with `make setup-linux` or `sudo apt-get install {package}`")


# The bare-metal linker cannot link the kernel's vDSO.
LINUX_GCC = _define_tool("riscv64-linux-gnu-gcc", "gcc-riscv64-linux-gnu", "compiles the Linux kernel")
KERNEL_TOOLS = (
    LINUX_GCC,
    *(_define_tool(name, name, "builds the Linux kernel") for name in ("flex", "bison", "bc")),
)
DPKG_SOURCE = _define_tool("dpkg-source", "dpkg-dev", "unpacks BusyBox's sources")

# These make builds of the same sources, and so their cycle counts, identical.
_REPRODUCIBLE_ENVIRONMENT = {
    "KBUILD_BUILD_TIMESTAMP": "@0",
    "KBUILD_BUILD_USER": "liteseal",
    "KBUILD_BUILD_HOST": "liteseal",
    "KCONFIG_NOTIMESTAMP": "1",
    "SOURCE_DATE_EPOCH": "0",
}
_PROGRESS_INTERVAL_FILES = 50
_LOG_TAIL_LINES = 25


def get_cross_prefix() -> str:
    return str(LINUX_GCC.require()).removesuffix("gcc")


def read_config(config_path: Path) -> dict[str, str]:
    """Return the options in the Kconfig file `config_path`. A disabled option is absent or `n`."""
    lines = (line for line in config_path.read_text().splitlines() if line.startswith("CONFIG_"))
    return dict(line.split("=", 1) for line in lines)


def apply_config(source: Path, options: dict[str, str], update_command: Command) -> None:
    """Set `options` in the `.config` of `source`. Raises `LiteSealError` if Kconfig silently drops one."""
    config_path = source / ".config"
    unchanged_lines = [
        line for line in config_path.read_text().splitlines() if _parse_option_name(line) not in options
    ]
    option_lines = [
        f"# {name} is not set" if value == "n" else f"{name}={value}" for name, value in options.items()
    ]
    config_path.write_text("\n".join([*unchanged_lines, *option_lines, ""]))
    # Empty input lines select the default for options that have become visible.
    tools.run_command(["sh", "-c", 'yes "" | "$@"', "sh", *update_command], cwd=source, env=get_environment())
    actual = read_config(config_path)
    if dropped := [f"{name}={value}" for name, value in options.items() if actual.get(name, "n") != value]:
        raise LiteSealError(f"{source.name} does not accept the Kconfig options {', '.join(dropped)}")


def _parse_option_name(line: str) -> str:
    return line.removeprefix("# ").replace(" ", "=").partition("=")[0]


def get_environment() -> dict[str, str]:
    return tools.get_make_environment() | _REPRODUCIBLE_ENVIRONMENT


def run_build(project_name: str, source: Path, make: Command, expected_file_count: int) -> None:
    """Run `make` in `source`, and report progress against `expected_file_count`."""
    tail: deque[str] = deque(maxlen=_LOG_TAIL_LINES)
    file_count = 0
    output = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [*make, f"-j{tools.get_job_count()}"]
    with tools.spawn_process(
        command, cwd=source, env=get_environment(), text=True, errors="replace", **output
    ) as process:
        for line in process.stdout or ():
            tail.append(line)
            if line.startswith("  CC "):
                file_count += 1
                if file_count % _PROGRESS_INTERVAL_FILES == 0:
                    total_count = max(file_count, expected_file_count)
                    print_notice(f"building {project_name}: {file_count} files of about {total_count}")
        if process.wait():
            raise LiteSealError(f"building {project_name} failed:\n{''.join(tail)}")
