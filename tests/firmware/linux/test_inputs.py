"""Inputs that cannot boot are rejected before anything is built."""

import stat
import struct

import pytest

from liteseal.firmware.linux import initramfs
from liteseal.firmware.toolchain.debian import to_source_mirrors
from liteseal.support.sizes import MIB


def build_kernel_header(first_instruction=0x6F, offset=4 * MIB, size=MIB):
    return struct.pack("<I4xQQ32x4s4x", first_instruction, offset, size, b"RSC\x05")


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (b"", ["--kernel", "x"], "not a RISC-V kernel"),
        (b"\x7fELF" + bytes(100), ["--kernel", "x"], "not a RISC-V kernel"),
        (build_kernel_header(offset=2 * MIB), ["--kernel", "x"], "not a kernel for RV32"),
        (build_kernel_header(first_instruction=0xA0F1), ["--kernel", "x"], "compressed instructions"),
        (build_kernel_header(size=30 * MIB), ["--kernel", "x"], "too big for memory"),
        (b"", ["--kernel", "absent"], "no such file"),
        (b"", ["--initramfs", "x"], "not an initramfs"),
        (b"070701" + bytes(3 * MIB), ["--initramfs", "x", "--dram", "8M"], "too big for memory"),
        (bytes(7 * MIB), ["--file", "x", "--dram", "8M"], "do not fit"),
        (b"", ["--file", "."], "is not a file"),
        (b"", ["--file", "x", "--file", "x.c"], "would both be 'x'"),
        (b"", ["--cpu", "imac"], "has no MMU"),
        (b"", ["--file", "x", "--stats", "x"], "it is one of the inputs"),
        (b"", ["--out", "y", "--seed", "1"], "runs nothing"),
        (b"", ["--out", "y"], "or --shell"),
        (b"070701", ["--out", "y", "--initramfs", "x", "--file", "x"], "or --shell"),
        (b"", ["--out", "y", "--shell", "--command", "true"], "cannot be used with --command"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_reports_single_error(cli, tmp_path, content, arguments, cause):
    (tmp_path / "x").write_bytes(content)
    (tmp_path / "x.c").touch()
    result = cli("linux", *arguments, env={"LITESEAL_CACHE": str(tmp_path / "cache")})
    (message,) = result.stderr.decode().splitlines()
    assert result.returncode == 2 and cause in message and not (tmp_path / "cache").exists()


def test_missing_tool_reports_single_error(cli, tmp_path):
    result = cli("linux", "--out", "linux", env={"PATH": str(tmp_path)})
    (message,) = result.stderr.decode().splitlines()
    assert result.returncode == 2 and "dtc is not installed" in message


def test_archive_uses_newc_format():
    link = initramfs.Entry(b"busybox", stat.S_IFLNK | 0o777)
    header = b"070701" + b"".join(b"%08x" % n for n in (1, 0o120777, 0, 0, 1, 0, 7, 0, 0, 0, 0, 7, 0))
    packed = initramfs.build_archive([("/bin/sh", link)])
    assert packed.startswith(header + b"bin/sh\0" + bytes(3) + b"busybox\0" + b"070701")
    assert packed.endswith(b"TRAILER!!!" + bytes(4))


def test_source_mirror_conversion_handles_both_formats():
    assert to_source_mirrors("deb [arch=x] m s main\n# deb no\ndeb-src m s\n") == (
        "deb-src [arch=x] m s main\n# deb no\ndeb-src m s\n"
    )
    assert to_source_mirrors("Types: deb deb-src\nURIs: m\n") == "Types: deb-src\nURIs: m\n"
