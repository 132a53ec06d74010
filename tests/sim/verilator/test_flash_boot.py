"""The boot ROM on the RTL, from the flash's pins. tests/firmware/boot/ has the exhaustive cases."""

import re

import pytest

from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.manifest import MANIFEST_BYTES
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.toolchain.image import build_board_image
from liteseal.firmware.toolchain.program import Program
from liteseal.sim.runs import Ending
from liteseal.sim.verilator import flash_boot
from liteseal.sim.verilator.flash_boot import NO_IMAGE_EXIT_STATUS, FlashFaults, FlashRun, write_flash_file
from liteseal.soc.address_map import ROM_BASE, SRAM_BASE
from liteseal.support.cache import get_cache_root
from liteseal.support.sizes import KIB
from tests.boot_keys import BOOT_KEY, SMALL_LAYOUT, create_owner, get_private_key, write_keys
from tests.firmware.boot.images import build_signed_image, corrupt_field, flip_bit
from tests.sim.helpers import EXAMPLES, PROTECTED, compile_source, run_source

pytestmark = pytest.mark.boot

# Small, because each byte costs simulated time. argv[1] is the update's path; on trial, "h..." makes it hang.
UPDATER_SOURCE = """#include <liteseal/update.h>
#include <fcntl.h>
#include <unistd.h>
int main(int argc, char **argv) {
    static char piece[1000];
    liteseal_update update;
    liteseal_print(liteseal_on_trial() ? "trial " : "old ");
    if (liteseal_on_trial() && argv[1][0] == 'h') for (;;) {}
    if (liteseal_on_trial()) return liteseal_confirm() + 10 * liteseal_boot_version();
    int file = open(argv[1], O_RDONLY);
    if (file < 0 || read(0, piece, 1) != 1) return 10 * liteseal_boot_version();
    liteseal_update_begin(&update);
    for (int length; (length = read(file, piece, sizeof piece)) > 0;)
        liteseal_update_write(&update, piece, length);
    if (liteseal_update_finish(&update) == LITESEAL_BOOT_OK) liteseal_reboot();
    return 1;
}"""
HELLO_SOURCE = 'int main(void) { liteseal_print("hello\\n"); return 3; }'
# Runs before the start-up code, and reports status 0 only if the ROM has erased all its secrets.
RESIDUE_CHECK_SOURCE = f"""
static void __attribute__((used)) check(uint32_t registers, uint32_t sram) {{
    uint32_t key = 0;
    CSR(CSR_BOOT_CLOSE) = 0;
    for (int index = 256; index < 260; index++) {{
        CSR(CSR_BOOT_RECORD_INDEX) = index;
        key |= CSR(CSR_BOOT_RECORD_WORD) | CSR(CSR_BOOT_RECORD_WORD);
    }}
    CSR(CSR_BOOT_RECORD_INDEX) = 4;
    uint32_t public = CSR(CSR_BOOT_RECORD_WORD) | CSR(CSR_BOOT_RECORD_WORD);
    uint32_t loaded = CSR(CSR_SM4_STATUS) & CSR_SM4_STATUS_LOADED;
    int left = registers || sram || key || loaded || !public;
    left |= (CSR(CSR_BOOT_STATE) & CSR_BOOT_STATE_SLOT) != 1;
    for (const char *text = left ? "\\n[exit 1]\\n" : "\\n[exit 0]\\n"; *text; text++)
        CSR(CSR_UART_RXTX) = *text;
    for (;;) {{}}
}}
__asm__(".text\\n.option norelax\\n.globl snoop\\nsnoop:\\n"
        ".irp n,1,2,3,4,6,7,8,9,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\\n"
        "or a0, a0, x\\\\n\\n.endr\\n"
        "li t0, {SRAM_BASE}\\nli sp, {SRAM_BASE + 8 * KIB}\\n"
        "1: lw t1, 0(t0)\\nor a1, a1, t1\\naddi t0, t0, 4\\nbltu t0, sp, 1b\\nj check");
int main(void) {{ return 9; }}"""


def build_payload(source, *args, **options):
    return build_board_image(Program.read(compile_source(source)), args, **options)


def redirect_entry(program, symbol):
    """Return the payload of `program`, with its first instruction replaced by `jal x0, symbol`."""
    jump = program.find_symbol(symbol).address - program.entry
    jump_instruction = (jump >> 1 & 0x3FF) << 21 | (jump >> 11 & 1) << 20 | (jump & 0xFF000) | 0x6F
    return jump_instruction.to_bytes(4, "little") + build_board_image(program)[4:]


def boot_image(image, device_owner=None, **options):
    options = {"seed": 1, "max_cycles": 5_000_000} | options
    return flash_boot.run(PROTECTED, FlashRun(image, device_owner or create_owner(), **options))


@pytest.fixture(scope="module")
def image():
    return build_signed_image(build_payload(HELLO_SOURCE), version=5, boot_key=BOOT_KEY)


def test_cli_signs_encrypts_and_boots_without_leaking_keys(cli, tmp_path):
    keys = write_keys(tmp_path)
    (tmp_path / "echo.c").write_text(
        "#include <unistd.h>\nint main(int argc, char **argv) {\n"
        'char line[9]; write(1, "\\n[exit 7]\\n", 10);\n'
        "read(0, line, 9); return write(1, argv[1], 3) + read(0, line, 9); }"
    )
    image_result = cli(
        "image", "echo.c", "--sign", keys.private, "--boot-key", keys.boot, "--version", 3, "--", "arg"
    )
    assert (image_result.returncode, image_result.stdout) == (0, b"echo.bin\n")
    assert b"[exit 7]" not in (tmp_path / "echo.bin").read_bytes()
    run_arguments = ("run", "--flash", "echo.bin", "--trust", keys.public, "--boot-key", keys.boot)
    run_result = cli(*run_arguments, "--min-version", 3, "--stats", "stats.json", stdin=b"typed\n")
    assert (run_result.returncode, run_result.stdout) == (3, b"\n[exit 7]\ntyped\narg")
    assert run_result.stderr.endswith(b"boot: starting version 3 from slot A\n")

    rejected = cli(*run_arguments, "--min-version", 4)
    assert (rejected.returncode, rejected.stdout) == (NO_IMAGE_EXIT_STATUS, b"")
    assert (
        rejected.stderr
        == b"boot: slot A refused: the image's version is too old\nboot: no image was accepted\n"
    )
    cached_roms = [
        path for kind in ("boot-rom", "gateware") for path in (get_cache_root() / kind).glob("*/rom.*")
    ]
    for content in (
        run_result.stderr,
        *(path.read_bytes() for path in (tmp_path / "stats.json", *cached_roms)),
    ):
        assert BOOT_KEY not in content and BOOT_KEY.hex().encode() not in content


def test_unsigned_image_boots_without_trusted_key():
    result = boot_image(build_flash_image(build_payload(HELLO_SOURCE)), Owner())
    assert (result.ending, result.exit, result.stdout) == (Ending.EXIT, 3, b"hello\n")


def test_update_fails_without_flash_controller_or_chip():
    source = """#include <liteseal/update.h>
    int main(void) {
        liteseal_update update;
        return liteseal_confirm() || liteseal_update_begin(&update) != LITESEAL_BOOT_NO_FLASH;
    }"""
    assert run_source(source, PROTECTED.replace(flash=True)).exit == run_source(source).exit == 0


CORRUPTIONS = {
    "length": (lambda image: corrupt_field(image, "payload_bytes"), "signature is not valid"),
    "checksum": (lambda image: flip_bit(image, MANIFEST_BYTES - 1), "manifest is damaged"),
    "payload": (lambda image: flip_bit(image, len(image) - 1), "does not match its digest"),
    "truncated": (lambda image: image[:-64], "truncated"),
    "unsigned": (lambda image: build_flash_image(build_payload(HELLO_SOURCE)), "not signed"),
    "key": (
        lambda image: build_flash_image(build_payload(HELLO_SOURCE), key=get_private_key("other")),
        "another key",
    ),
    "boot key": (
        lambda image: build_signed_image(build_payload(HELLO_SOURCE), boot_key=bytes(range(16))),
        "another boot key",
    ),
}


def assert_rejected(result, reason):
    assert (result.exit, result.stdout) == (NO_IMAGE_EXIT_STATUS, b"") and reason in result.stderr.decode()
    # The CPU has fetched nothing from main RAM.
    assert result.instructions > 0 == result.instruction_misses and ROM_BASE <= result.pc < SRAM_BASE


@pytest.mark.parametrize("case", CORRUPTIONS)
def test_corrupt_image_is_rejected_before_execution(image, case):
    corrupt, reason = CORRUPTIONS[case]
    assert_rejected(boot_image(corrupt(image)), reason)


def test_unstable_flash_read_cannot_bypass_verification(image):
    offset = SMALL_LAYOUT.first_slot + MANIFEST_BYTES
    assert_rejected(
        boot_image(image, faults=FlashFaults(unstable_offset=offset)), "does not match its digest"
    )
    assert (
        boot_image(image, faults=FlashFaults(unstable_offset=offset, first_read_is_wrong=False)).stdout
        == b"hello\n"
    )


def test_rom_erases_keys_before_starting_program():
    program = Program.read(compile_source(RESIDUE_CHECK_SOURCE))
    assert boot_image(build_signed_image(redirect_entry(program, "snoop"), boot_key=BOOT_KEY)).exit == 0


def test_signed_256_kib_image_boots_within_5_million_cycles():
    content = build_payload(EXAMPLES / "boot_time.c")
    cycles = re.fullmatch(
        rb"(\d+) cycles from reset to main\n", boot_image(build_signed_image(content)).stdout
    )
    assert len(content) >= 256 * KIB and int(cycles[1]) <= 5_000_000


def create_flash_with_update(directory, update):
    """Return a flash file with version 1, which installs `update` if a byte arrives on the UART."""
    (directory / "next").write_bytes(update)
    first = build_signed_image(
        build_payload(UPDATER_SOURCE, str(directory / "next"), files=[directory / "next"]), version=1
    )
    return write_flash_file(directory / "chip", first, SMALL_LAYOUT)


def test_confirmed_update_persists(tmp_path):
    chip = create_flash_with_update(
        tmp_path, build_signed_image(build_payload(UPDATER_SOURCE, "confirm"), version=2, boot_key=BOOT_KEY)
    )
    updated = boot_image(chip, stdin=b"u", max_cycles=10_000_000)
    assert (updated.stdout, updated.exit) == (b"old utrial ", 20)
    assert (
        updated.stderr.endswith(b"starting version 2 from slot B, on trial\n") and len(set(updated.keys)) == 2
    )
    rebooted = boot_image(chip)
    assert (rebooted.stdout, rebooted.exit) == (b"old ", 20)


# j .
INFINITE_LOOP = bytes.fromhex("6f000000")


def test_hung_update_times_out_and_rolls_back(tmp_path):
    result = boot_image(
        create_flash_with_update(tmp_path, build_signed_image(INFINITE_LOOP, version=2, trial_ms=2)),
        stdin=b"u",
    )
    assert (result.stdout, result.exit) == (b"old uold ", 10)
    assert b"slot B refused: the image was tried and has not confirmed itself" in result.stderr


def test_old_image_boots_after_power_cut_during_update(tmp_path):
    """The ROM's two writes raise the minimum. The updater's fifth installs the new image."""
    chip = create_flash_with_update(tmp_path, build_signed_image(INFINITE_LOOP, version=2))
    assert boot_image(chip, stdin=b"u", faults=FlashFaults(cut_at=6)).ending is Ending.LIMIT
    generation = chip.read_bytes()[SMALL_LAYOUT.first_slot - 4096 :][:8]
    assert generation not in (b"\xff" * 8, bytes.fromhex("02000000 fdffffff"))
    result = boot_image(chip)
    assert (result.exit, result.stderr) == (10, b"boot: starting version 1 from slot A\n")
