"""Builds the initramfs, the guest's only file system.

Linux accepts concatenated archives. So the session archive, with the user's files and command, can follow
either the BusyBox archive or a custom initramfs.
"""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from liteseal.firmware.linux import musl
from liteseal.firmware.linux.busybox import get_busybox
from liteseal.firmware.toolchain.program import require_file
from liteseal.firmware.toolchain.secret_check import reject_secret
from liteseal.support.errors import InputError
from liteseal.support.sizes import format_size

# As in guest/init.c.
INIT = "/liteseal/init"
HOME = "/root"
_COMMAND = "/liteseal/command"
_SHELL_MARKER = "/liteseal/shell"
_BUSYBOX_NAMES = "/etc/busybox.names"
_CONSOLE_DEVICE = (5, 1)
# The password hash "!" matches no password, which locks the account.
_USERS = b"root:!:0:0:root:/root:/bin/sh\nuser:!:1000:1000:user:/tmp:/bin/sh\n"
_GROUPS = b"root:!:0:\nuser:!:1000:\n"


@dataclass(frozen=True)
class Entry:
    """An archive member whose type is given by `mode`. The `content` of a symlink is its target."""

    content: bytes = b""
    mode: int = stat.S_IFREG | 0o644
    device: tuple[int, int] = (0, 0)


def _create_directory_entry(permissions: int = 0o755) -> Entry:
    return Entry(mode=stat.S_IFDIR | permissions)


def create_executable_entry(content: bytes) -> Entry:
    return Entry(content, stat.S_IFREG | 0o755)


def pad_to_word(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


def build_archive(entries: Iterable[tuple[str, Entry]]) -> bytes:
    """Return `entries` as a `newc` cpio archive, owned by root. A directory must precede its contents."""
    parts = []
    for inode, (path, entry) in enumerate([*entries, ("TRAILER!!!", Entry(mode=0))], start=1):
        name = os.fsencode(path.lstrip("/")) + b"\0"
        fields = (inode, entry.mode, 0, 0, 1, 0, len(entry.content), 0, 0, *entry.device, len(name), 0)
        parts += [
            pad_to_word(b"070701" + b"".join(b"%08x" % field for field in fields) + name),
            pad_to_word(entry.content),
        ]
    return b"".join(parts)


def iter_base_entries() -> Iterator[tuple[str, Entry]]:
    """Yield the entries for BusyBox and two locked user accounts."""
    busybox_build = get_busybox()
    yield from (
        ("/bin", _create_directory_entry()),
        ("/etc", _create_directory_entry()),
        ("/tmp", _create_directory_entry(0o1777)),
    )
    yield from (("/etc/passwd", Entry(_USERS)), ("/etc/group", Entry(_GROUPS)))
    yield "/bin/busybox", create_executable_entry(busybox_build.program.read_bytes())
    yield _BUSYBOX_NAMES, Entry("".join(f"{name}\n" for name in busybox_build.commands).encode())


def iter_session_entries(command: str | None, files: Mapping[str, Entry]) -> Iterator[tuple[str, Entry]]:
    """Yield the entries for LiteSeal's init, which runs `command` or a shell in a directory with `files`."""
    yield from ((directory, _create_directory_entry()) for directory in ("/liteseal", "/dev", "/proc", HOME))
    yield "/dev/console", Entry(mode=stat.S_IFCHR | 0o600, device=_CONSOLE_DEVICE)
    yield INIT, create_executable_entry(musl.compile_program(musl.GUEST_DIRECTORY / "init.c").read_bytes())
    yield (_SHELL_MARKER, Entry()) if command is None else (_COMMAND, Entry(os.fsencode(command)))
    yield from ((f"{HOME}/{name}", entry) for name, entry in files.items())


def collect_guest_files(
    paths: Sequence[Path], max_bytes: int, cflags: Sequence[str] = ()
) -> dict[str, Entry]:
    """Return entries for `paths`, keyed by guest file name. `x.c` is compiled to the program `x`."""
    paths_by_name: dict[str, Path] = {}
    for path in paths:
        require_file(path)
        name = path.stem if path.suffix == ".c" else path.name
        if not paths_by_name.setdefault(name, path).samefile(path):
            raise InputError(f"{paths_by_name[name]} and {path} would both be {name!r} in the guest")
    if sum(path.stat().st_size for path in paths_by_name.values()) > max_bytes:
        raise InputError(
            f"the files do not fit: this SoC has {format_size(max_bytes)} of memory (see --dram)"
        )
    return {name: _create_guest_entry(path, cflags) for name, path in paths_by_name.items()}


def _create_guest_entry(path: Path, cflags: Sequence[str]) -> Entry:
    if path.suffix == ".c":
        return create_executable_entry(musl.compile_program(path, cflags).read_bytes())
    content = path.read_bytes()
    reject_secret(content, path)
    return create_executable_entry(content) if path.stat().st_mode & stat.S_IXUSR else Entry(content)
