"""`load` with a fake openFPGALoader that prints the real tool's messages."""

import json
import os

import pytest

from liteseal.cli import main

NO_FTDI = (
    "unable to open ftdi device: -3 (device not found)\nJTAG init failed with: unable to open ftdi device"
)
NO_DFU = "Open device 1209:5af0 Not found\nDFU init failed with: No DFU compatible device found"
PROTECTED = "unlock blocks\nError: block protection is set\n       can't unlock without --unprotect-flash"


@pytest.fixture
def load(tmp_path, monkeypatch, capsys):
    """A function that runs `load`, and returns its exit status, the loader's calls and stderr.

    The fake loader fails with `error_text` unless its arguments contain `required_option`.
    """
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)

    def run_load(board, *arguments, required_option="--board", error_text="", status=1):
        (tmp_path / "report.json").write_text(json.dumps({"board": board, "timing_met": True}))
        (tmp_path / "liteseal.bit").touch()
        (tmp_path / "error_text").write_text(error_text + "\n")
        (tmp_path / "calls").write_text("")
        script = tmp_path / "openFPGALoader"
        script.write_text(
            f'#!/bin/sh\necho "$*" >> calls\ncase "$*" in *"{required_option}"*) echo Done; exit;; esac\n'
            f"cat error_text >&2\nexit {status}\n"
        )
        script.chmod(0o755)
        result = main(["load", "--out", str(tmp_path), *arguments])
        calls = (tmp_path / "calls").read_text().replace(f" {tmp_path}/liteseal.bit", "").splitlines()
        return result, calls, capsys.readouterr().err

    return run_load


def test_unknown_options_are_forwarded_to_loader(load):
    result = load("ulx3s", "--freq", "1e6", "--flash", "--verify", "--", "--board", "ulx3s_dfu")
    assert result == (0, ["--board ulx3s --write-flash --freq 1e6 --verify --board ulx3s_dfu"], "Done\n")


def test_ecpix5_tries_both_cables(load):
    status, calls, _ = load("ecpix5", required_option="--cable ft4232", error_text=NO_FTDI)
    assert (status, calls) == (0, ["--board ecpix5", "--board ecpix5 --cable ft4232"])
    assert load("ecpix5")[1] == ["--board ecpix5"]


def test_no_fallback_if_cable_is_specified_or_found(load):
    assert len(load("ecpix5", "--cable", "digilent", required_option="never", error_text=NO_FTDI)[1]) == 1
    assert len(load("ecpix5", required_option="never", error_text="mismatch between target's idcode")[1]) == 1


def test_colorlight_flash_is_unprotected_only_for_writing(load):
    assert load("colorlight-i5", "--flash", required_option="--unprotect-flash", error_text=PROTECTED)[0] == 0
    assert load("colorlight-i5")[1] == ["--board colorlight-i5"]


@pytest.mark.parametrize(
    "board, error_text, loader_status, status, expected_suffix",
    [
        ("ulx3s", NO_FTDI, 1, 1, "unable to open ftdi device. Is it plugged in?"),
        ("orangecrab", NO_DFU, 1, 1, "hold its button down while you plug it in"),
        ("ulx3s", PROTECTED, 0, 1, "is set. Its flash is write-protected: add --unprotect-flash"),
        ("ulx3s", "unable to open ftdi device: -4 (usb_open() failed)", 1, 1, "udev rules may be missing"),
        ("ulx3s", "Error: preamble not found", 1, 1, "ulx3s: Error: preamble not found"),
        ("orangecrab", "Error: download is not supported by the device", 0, 1, "by the device"),
        ("orangecrab", "Loading: Fails to send packet LIBUSB_ERROR_PIPE\nFail", 0, 1, "LIBUSB_ERROR_PIPE"),
        ("orangecrab", "Loading: Done\nError: dfuERROR state", 0, 1, "Error: dfuERROR state"),
        ("ulx3s", "", 3, 1, "it exited with status 3"),
        ("ulx3s", "Error parsing options: no 'flsh'\nError in parse arg step", 1, 2, "no 'flsh'"),
    ],
)
def test_failure_quotes_loader_output(load, board, error_text, loader_status, status, expected_suffix):
    result, _, stderr_text = load(
        board, "--flash", required_option="never", error_text=error_text, status=loader_status
    )
    assert result == status and error_text in stderr_text and stderr_text.endswith(f"{expected_suffix}\n")
