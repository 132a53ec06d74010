"""Updates, trial boots and power loss, on the host build of the ROM and the updater."""

import itertools

import pytest

from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.manifest import MANIFEST_BYTES
from liteseal.firmware.boot.owner import Owner
from liteseal.support.sizes import MIB
from tests.boot_keys import BOOT_KEY, SMALL_LAYOUT, create_owner, get_private_key
from tests.firmware.boot.host import open_host_board
from tests.firmware.boot.images import build_signed_image, flip_bit, generate_payload

pytestmark = pytest.mark.slow

OK = "no error"
# Each payload extends into a second sector.
PAYLOADS = {version: generate_payload(version, 4400) for version in range(1, 6)}
SLOT_B = SMALL_LAYOUT.first_slot + SMALL_LAYOUT.slot_bytes


@pytest.fixture(scope="module")
def images():
    return {
        version: build_signed_image(content, version=version, boot_key=BOOT_KEY)
        for version, content in PAYLOADS.items()
    }


@pytest.fixture
def board(images):
    """A board that has booted version 1."""
    with open_host_board(create_owner()) as board:
        board.load(images[1])
        board.boot()
        yield board


def reboot(board):
    result = board.boot()
    assert result.started and result.memory == PAYLOADS[result.version]
    return result.version, result.slot, result.on_trial


@pytest.mark.parametrize("chunk_bytes", [1, 7, 255, 256, 257, 4096, 10_000])
def test_updates_alternate_slots(board, images, chunk_bytes):
    for version, slot in zip((2, 3, 4), "BAB", strict=True):
        assert board.update(images[version], chunk_bytes) == OK
        assert reboot(board) == (version, slot, True)
        assert board.confirm() == board.confirm() == OK
        assert reboot(board) == (version, slot, False)


def test_unconfirmed_image_rolls_back_and_is_replaceable(board, images):
    board.update(images[2])
    assert reboot(board) == (2, "B", True)
    assert "has not confirmed" in board.update(images[3])
    assert b"slot B refused: the image was tried" in board.boot().output
    assert reboot(board) == (1, "A", False)
    assert board.update(images[3]) == OK
    assert reboot(board) == (3, "B", True)


def test_corrupt_image_rolls_back_and_clears_memory(board):
    board.update(build_signed_image(generate_payload(9, 9000), version=2))
    board.boot()
    board.confirm()
    board.write(SLOT_B + 8000, b"rot")
    assert reboot(board) == (1, "A", False)


def test_unconfirmed_image_boots_if_fallback_is_corrupt(board, images):
    board.update(images[2])
    reboot(board)
    board.write(SMALL_LAYOUT.first_slot + 1000, b"rot")
    assert reboot(board) == (2, "B", True)


def test_update_with_wrong_boot_key_rolls_back(board):
    assert board.update(build_signed_image(PAYLOADS[2], version=2, boot_key=bytes(range(16)))) == OK
    assert reboot(board) == (1, "A", False)


def test_invalid_manifest_leaves_flash_unchanged(board, images):
    board.update(images[2])
    before = board.read(0, SMALL_LAYOUT.chip_bytes)
    for image, reason in [
        (build_flash_image(PAYLOADS[3], version=3), "not signed"),
        (build_flash_image(PAYLOADS[3], version=3, key=get_private_key("other")), "another key"),
        (build_signed_image(PAYLOADS[3], version=0), "too old"),
        (build_signed_image(bytes(SMALL_LAYOUT.slot_bytes), version=3)[:MANIFEST_BYTES], "too large"),
        (images[3][:100], "truncated"),
        (b"", "truncated"),
    ]:
        assert reason in board.update(image)
    assert board.read(0, SMALL_LAYOUT.chip_bytes) == before


def test_invalid_payload_is_not_installed(board, images):
    for image in (images[2][:-4], images[2] + b"more", flip_bit(images[2], 3000)):
        assert "does not match" in board.update(image)
        assert board.boot().output == b""


def test_write_protected_flash_fails_update_and_trial(board, images):
    board.power_on(protected=True)
    assert "could not be written" in board.update(images[2])
    board.power_on()
    board.update(images[2])
    board.power_on(protected=True)
    assert reboot(board) == (1, "A", False)


def test_undersized_chip_is_not_written():
    with open_host_board(Owner(), chip_bytes=4 * MIB) as board:
        assert "smaller" in board.update(build_flash_image(PAYLOADS[2]))
        assert board.read(0, 4 * MIB) == b"\xff" * 4 * MIB


@pytest.mark.parametrize("other_slot", ["empty", "older", "failed", "waiting"])
def test_power_loss_at_any_step_leaves_bootable_image(board, images, other_slot):
    """Cut the power at five points in every erase and program operation of an update and its confirmation."""
    old_version = 1
    if other_slot != "empty":
        board.update(images[2])
    if other_slot in ("older", "failed"):
        reboot(board)
    if other_slot == "older":
        board.confirm()
        old_version = 2
    if other_slot == "failed":
        reboot(board)
    offsets = (SMALL_LAYOUT.minimum_offset, SMALL_LAYOUT.state_offset, SMALL_LAYOUT.first_slot, SLOT_B)
    before = [(offset, board.read(offset, 8192)) for offset in offsets]
    outcomes = []

    def update_with_power_cut(step, progress):
        """Return the stage that the update reached."""
        board.power_on()
        # Boot the old image, then restore the saved flash contents.
        board.write(*before[0])
        board.load(images[1])
        if old_version == 2:
            board.boot()
            board.update(images[2])
        board.boot()
        for offset, content in before:
            board.write(offset, content)
        board.power_on(cut_at=step, progress=progress, seed=step)
        if board.update(images[3]) != OK:
            return "writing"
        return "starting" if board.boot().power_cut else "done" if board.confirm() == OK else "confirming"

    for step in itertools.count():
        for progress in (0, 2, 128, 254, 256):
            stage = update_with_power_cut(step, progress)
            board.power_on()
            version, _, on_trial = reboot(board)
            outcomes.append((stage, version))
            assert version in (old_version, 3) or (version, on_trial) == (2, True)
            # In every case the device ends up on a confirmed image and accepts the next update.
            assert reboot(board)[::2] == ((old_version if on_trial else version), False)
            assert board.update(images[4]) == OK and reboot(board)[0] == 4
        if stage == "done":
            break
    assert step > 20
    assert {*itertools.product(("writing", "starting", "confirming"), (old_version, 3)), ("done", 3)} <= {
        *outcomes
    }
    assert ("done", old_version) not in outcomes


@pytest.mark.parametrize("boot_key", [BOOT_KEY, bytes(range(16, 32))], ids=["unconfirmed", "rejected"])
def test_failed_update_is_reported_until_next_update(boot_key):
    with open_host_board(create_owner()) as board:
        board.load(build_signed_image(generate_payload(1), version=1))
        board.boot()
        assert board.get_failed_update() is None
        board.update(build_signed_image(generate_payload(2), version=2, boot_key=boot_key))
        assert board.get_failed_update() is None
        board.boot()
        assert (board.boot().version, board.get_failed_update()) == (1, 2)
        board.update(build_signed_image(generate_payload(3), version=3))
        assert (board.boot().version, board.get_failed_update()) == (3, None)
