"""`liteseal run --flash` with `--symbols`, `--gdb`, `--profile` and `--dump`."""

import json

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Ending
from liteseal.support import tools
from tests.boot_keys import BOOT_KEY, write_keys
from tests.firmware.boot.images import build_signed_image
from tests.sim.helpers import compile_source
from tests.sim.verilator.test_debugger import assert_in_order, build_gdb_command, start_gdb_server
from tests.sim.verilator.test_flash_boot import HELLO_SOURCE, boot_image, build_payload
from tests.sim.verilator.test_recovery import VIOLATING_SOURCE

# With an argument, it reboots once before it crashes.
CRASHING_SOURCE = """#include <liteseal/update.h>
LITESEAL_LINE char secret[] = "decrypted by DMA";
__attribute__((noipa)) void store_word(volatile int *pointer) { *pointer = 1; }
int main(int argc, char **argv) {
    if (argc > 1 && liteseal_boots() == 1) liteseal_reboot();
    store_word((int *)0x30000000);
    for (;;) {}
}"""


def write_image(directory, source, *args, boot_key=BOOT_KEY):
    """Write a signed image of `source`, and return the options of `liteseal run` that boot it."""
    keys, path = write_keys(directory), directory / "image.bin"
    path.write_bytes(build_signed_image(build_payload(source, *args), boot_key=boot_key))
    return "--flash", path, "--trust", keys.public, "--boot-key", keys.boot, "--flash-size", "2M"


@pytest.mark.parametrize("option", [("--gdb", 3333), ("--profile", "profile")])
def test_debugger_and_profiler_need_symbols(cli, tmp_path, option):
    (tmp_path / "image.bin").write_bytes(b"image")
    result = cli("run", "--flash", "image.bin", *option)
    assert result.returncode == 2 and f"{option[0]} needs --symbols" in result.stderr.decode()


@pytest.mark.boot
def test_crash_has_symbols_profile_and_dump(cli, tmp_path):
    elf = compile_source(CRASHING_SOURCE)
    outputs = ("--profile", "profile", "--dump", "dump", "--stats", "stats.json")
    result = cli("run", *write_image(tmp_path, CRASHING_SOURCE), "--symbols", elf, *outputs)
    assert result.returncode == 139 and b"warning" not in result.stderr
    assert_in_order(result.stderr.decode(), "crash: store to 0x30000000", "in store_word at test.c:3")

    stats, profile, dump = (
        json.loads((tmp_path / name).read_bytes())
        for name in ("stats.json", "profile/profile.json", "dump/lines.json")
    )
    assert sum(function["cycles"] for function in profile["functions"]) == stats["cycles"]
    assert {function["name"]: function["calls"] for function in profile["functions"]}["store_word"] == 1

    address = Program.read(elf).find_symbol("secret").address
    (line,) = (line for line in dump["lines"] if line["address"] == address)
    dram = (tmp_path / "dump/dram.bin").read_bytes()
    ciphertext, tag = dram[line["data_offset"] :][:64], dram[line["tag_offset"] :][: dump["tag_bytes"]]
    mode = modes.GCM(bytes.fromhex(line["nonce"]), tag, min_tag_length=len(tag))
    decryptor = Cipher(algorithms.AES(bytes.fromhex(dump["key"])), mode).decryptor()
    assert (decryptor.update(ciphertext) + decryptor.finalize()).startswith(b"decrypted by DMA")


@pytest.mark.boot
def test_gdb_reads_encrypted_image_across_reboot(tmp_path):
    elf = compile_source(CRASHING_SOURCE)
    commands = ["break main", *2 * ["continue", "print secret"], "continue", "backtrace", "continue"]
    options = write_image(tmp_path, CRASHING_SOURCE, "reboot")
    with start_gdb_server(*options, "--symbols", elf) as (port, _, session):
        output = tools.run_command(build_gdb_command(elf, port, commands), check=False).stdout
    assert_in_order(
        output, "_start", *2 * ["Breakpoint 1, main", "decrypted by DMA"], "SIGSEGV", "#0 .*store_word"
    )
    assert session.status == 139


@pytest.mark.boot
def test_violation_is_reported_with_symbols(cli, tmp_path):
    options = write_image(tmp_path, VIOLATING_SOURCE, boot_key=None)
    result = cli("run", *options, "--symbols", compile_source(VIOLATING_SOURCE))
    assert result.returncode == 135 and b"warning" not in result.stderr
    assert_in_order(result.stderr.decode(), "violation: load at .* in balance", "in main at test.c:5")


@pytest.mark.boot
def test_symbols_of_other_program_cause_warning(cli, tmp_path):
    options = write_image(tmp_path, HELLO_SOURCE, boot_key=None)
    result = cli("run", *options, "--symbols", compile_source(CRASHING_SOURCE))
    assert result.returncode == 3 and b"image.bin does not contain" in result.stderr


@pytest.mark.boot
def test_exit_status_139_is_not_reported_as_trap():
    result = boot_image(build_signed_image(build_payload("int main(void) { return 139; }")))
    assert (result.ending, result.exit, result.trap) == (Ending.EXIT, 139, None)
