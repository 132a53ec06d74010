"""The debugger's port. It listens on loopback only, because a debugger can read all of a program's memory."""

import os
import socket

from liteseal.support.errors import InputError

LOOPBACK = "127.0.0.1"


def check_port(port: int) -> None:
    """Raise `InputError` if `port` cannot be bound. Call it before the build, to fail early."""
    if not 0 < port < 1 << 16:
        raise InputError(f"--gdb {port} is not a port: choose from 1 to 65535")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise InputError(f"--gdb {port}: {os.strerror(error.errno or 0)}") from None
