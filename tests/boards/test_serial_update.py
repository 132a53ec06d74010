"""`liteseal send` and examples/serial_update.c, through the simulated board's pseudo-terminal."""

import contextlib
import os
import threading
import tty

import pytest
import serial

from liteseal.boards.serial_update import MAX_CHUNK_BYTES, encode_frame, send_image
from liteseal.commands import send
from liteseal.firmware.boot.image import build_flash_image
from liteseal.sim.verilator.board import SimulatedBoard
from liteseal.support.errors import InputError, LiteSealError
from tests.boot_keys import create_owner, get_private_key
from tests.firmware.boot.images import build_signed_image, flip_bit
from tests.sim.helpers import EXAMPLES, PROTECTED
from tests.sim.verilator.terminal import TIMEOUT_SECONDS, Terminal
from tests.sim.verilator.test_flash_boot import INFINITE_LOOP, build_payload

# Sends "!" to the UART, and is followed by every byte value, line endings and a frame.
PAYLOAD = bytes.fromhex("b71200f0 13031002 23a06200") + INFINITE_LOOP
PAYLOAD += bytes(range(256)) * 3 + b"\r\n\n\r" + encode_frame(0, b"")


def format_response(frame, text):
    return b"update %s: %s" % (frame[:-5:-1].hex().encode(), text)


@contextlib.contextmanager
def open_pseudo_terminal():
    """Yield the device's descriptor and the port's path."""
    device_fd, port_fd = os.openpty()
    tty.setraw(port_fd)
    try:
        yield device_fd, os.ttyname(port_fd)
    finally:
        os.close(device_fd)
        os.close(port_fd)


@pytest.mark.boot
def test_device_survives_bad_frames_rejects_foreign_image_and_starts_update(tmp_path):
    receiver = build_signed_image(build_payload(EXAMPLES / "serial_update.c"), version=1)
    update = build_signed_image(PAYLOAD, version=2)
    (tmp_path / "update.bin").write_bytes(update)
    (tmp_path / "foreign.bin").write_bytes(build_flash_image(INFINITE_LOOP, key=get_private_key("other")))
    with (
        SimulatedBoard(PROTECTED, seed=1, flash=receiver, owner=create_owner()) as board,
        serial.Serial(str(board.port)) as port,
    ):
        board.power_on()
        terminal = Terminal(port.fileno(), port.fileno())
        terminal.expect(b"version 1\n")

        def exchange(frames):
            terminal.send(frames)
            terminal.expect(format_response(frames, b""))
            return terminal.expect(b"\n")

        assert exchange(encode_frame(0, b"ab")) == b"error no update is under way\n"
        assert exchange(b"noise" + encode_frame(0, b"")) == b"next 0\n"
        corrupt, oversized = flip_bit(encode_frame(0, b"abc"), 12), encode_frame(0, bytes(1025))[:12]
        assert exchange(corrupt + oversized + encode_frame(0, b"ab")) == b"next 2\n"
        assert exchange(encode_frame(0, b"ab")) == exchange(encode_frame(7, b"c")) == b"next 2\n"

        options = ["--port", str(board.port), "--timeout", str(TIMEOUT_SECONDS)]
        with pytest.raises(LiteSealError, match=r"did not install the image: .*signed with another key"):
            send.main([str(tmp_path / "foreign.bin"), *options])
        assert send.main([str(tmp_path / "update.bin"), *options]) == 0
        terminal.expect(b"starting version 2 from slot B, on trial\n!")


def test_sender_retransmits_and_ignores_other_output():
    image = bytes(MAX_CHUNK_BYTES + 4)
    begin, finish = encode_frame(0, b""), encode_frame(len(image), b"")
    first, second = encode_frame(0, image[:-4]), encode_frame(MAX_CHUNK_BYTES, image[-4:])
    stale_error = format_response(first, b"error of an earlier transfer\r\n")
    script = [
        (begin, stale_error + b"version 1\r\n\xff" + format_response(begin, b"next 0\r\n")),
        (first, format_response(begin, b"next 0\r\n")),
        (first, format_response(first, b"next 1024\r\n")),
        (second, format_response(second, b"next 1028\r\n")),
        (finish, format_response(finish, b"installed\r\n")),
    ]
    progress = []
    with open_pseudo_terminal() as (device_fd, port_path):

        def run_device():
            received = b""
            for frame, response in script:
                while frame not in received:
                    received += os.read(device_fd, 4096)
                received = received.partition(frame)[2]
                os.write(device_fd, response)

        threading.Thread(target=run_device, daemon=True).start()
        send_image(port_path, image, baud_rate=115_200, timeout_seconds=60, report_progress=progress.append)
    assert progress == [1024, 1028]


def test_invalid_image_port_and_timeout_are_input_errors(tmp_path):
    image = build_flash_image(PAYLOAD)
    (tmp_path / "valid.bin").write_bytes(image)
    (tmp_path / "short.bin").write_bytes(image[:-4])
    (tmp_path / "raw.bin").write_bytes(PAYLOAD)
    with open_pseudo_terminal() as (_, silent_port):
        for name, port, timeout, message in (
            ("short.bin", silent_port, "1", "truncated"),
            ("raw.bin", silent_port, "1", "not an image for flash"),
            ("valid.bin", tmp_path / "missing", "1", "No such file"),
            ("valid.bin", tmp_path / "raw.bin", "1", "cannot use the serial port"),
            ("valid.bin", silent_port, "nan", "--timeout: must be seconds"),
            ("valid.bin", silent_port, "0.2", "no response 'next 0'"),
        ):
            with pytest.raises(InputError, match=message):
                send.main([str(tmp_path / name), "--port", str(port), "--timeout", timeout])
    assert (tmp_path / "raw.bin").read_bytes() == PAYLOAD
