"""The minimum version and key revocation, on the host build of the ROM and the updater."""

import dataclasses
import itertools
import struct

import pytest

from liteseal.firmware.boot.image import build_flash_image
from liteseal.firmware.boot.owner import Owner
from liteseal.firmware.boot.slots import SECTOR_BYTES
from tests.boot_keys import SMALL_LAYOUT, create_owner, get_private_key
from tests.firmware.boot.host import open_host_board
from tests.firmware.boot.images import generate_payload
from tests.firmware.boot.test_rom import build_upload

pytestmark = pytest.mark.slow

OK = "no error"
POWER_DOWN = b"\xb9"
KEY_NAMES = ("owner", "other", "third")


def build_image(version, key_name="owner", *, revoke=False):
    key = get_private_key(key_name)
    return build_flash_image(generate_payload(version), version=version, key=key, revoke_earlier_keys=revoke)


def create_owner_with_keys(names):
    first, *later = (get_private_key(name).public for name in names)
    return dataclasses.replace(create_owner(), public_key=first, later_keys=tuple(later))


@pytest.fixture
def board():
    with open_host_board(create_owner_with_keys(KEY_NAMES)) as board:
        board.load(build_image(1))
        assert board.boot().version == 1
        yield board


def read_min_version(board):
    """Decode the two entries independently of minimum.c."""
    offsets = (SMALL_LAYOUT.minimum_offset, SMALL_LAYOUT.minimum_offset + SECTOR_BYTES)
    entries = [struct.unpack("<2Q", board.read(offset, 16)) for offset in offsets]
    return max((value % 2**32 for value, complement in entries if value ^ complement == 2**64 - 1), default=0)


def install_and_confirm(board, image):
    assert board.update(image) == OK and board.boot().on_trial and board.confirm() == OK


def test_minimum_rises_only_when_confirmed_image_starts(board):
    assert board.update(build_image(5)) == OK
    assert board.boot().on_trial and read_min_version(board) == 1
    assert board.boot().version == 1
    install_and_confirm(board, build_image(3))
    assert read_min_version(board) == 1
    assert board.boot().version == read_min_version(board) == 3


def test_superseded_image_is_rejected_from_flash_and_serial_port(board):
    install_and_confirm(board, build_image(2))
    board.boot()
    # A program may rewrite both slots and their states.
    board.load(build_image(1))
    for result in (board.boot(), board.boot(build_upload(build_image(1)))):
        assert not result.started and b"too old" in result.output
    assert board.boot(build_upload(build_image(2))).started


def test_serial_image_is_rejected_if_minimum_is_unreadable(board):
    board.exchange(POWER_DOWN)
    result = board.boot(build_upload(build_image(0)))
    assert not result.started and b"no flash answers" in result.output


def test_unchanged_minimum_causes_no_flash_write(board):
    board.power_on(cut_at=0)
    assert board.boot().started


def test_write_protected_flash_still_boots(board):
    install_and_confirm(board, build_image(2))
    board.power_on(protected=True)
    result = board.boot()
    assert result.version == 2 and result.started and b"could not be raised" in result.output


def test_development_soc_stores_no_minimum():
    with open_host_board(Owner(layout=SMALL_LAYOUT)) as board:
        for version in (9, 1):
            board.load(build_image(version))
            assert board.boot().version == version and read_min_version(board) == 0


def test_every_trusted_key_is_accepted_until_revoked(board):
    for version, name in enumerate(("third", "other", "owner"), start=2):
        install_and_confirm(board, build_image(version, name))
        assert board.boot().version == version
    # A revocation that fails its trial has no effect.
    assert board.update(build_image(5, "third", revoke=True)) == OK
    assert [board.boot().version for _ in range(2)] == [5, 4]

    install_and_confirm(board, build_image(4, "other", revoke=True))
    board.boot()
    assert "revoked key" in board.update(build_image(9))
    for version in (5, 6):
        install_and_confirm(board, build_image(version, "third"))
        board.boot()
    board.load(build_image(9))
    for result in (board.boot(), board.boot(build_upload(build_image(9)))):
        assert not result.started and b"revoked key" in result.output
    board.load(build_image(9, "other"))
    assert board.boot().started


def test_revocation_follows_key_into_new_record(board):
    install_and_confirm(board, build_image(2, "other", revoke=True))
    board.boot()
    with open_host_board(create_owner_with_keys(KEY_NAMES[1:])) as reprovisioned:
        offset = SMALL_LAYOUT.minimum_offset
        reprovisioned.write(offset, board.read(offset, 2 * SECTOR_BYTES))
        reprovisioned.load(build_image(2, "other"))
        assert reprovisioned.boot().started


@pytest.mark.parametrize("old_version", [2, 3], ids=["first sector", "second sector"])
def test_power_cuts_never_lower_minimum(board, old_version):
    """Cut the power in every erase and program that raises the minimum, and again during the retry."""
    for version in range(2, old_version + 1):
        install_and_confirm(board, build_image(version, "other", revoke=True))
        board.boot()
    install_and_confirm(board, build_image(7, "third", revoke=True))
    offset, minima = SMALL_LAYOUT.minimum_offset, set()
    before, revoked_upload = board.read(offset, 2 * SECTOR_BYTES), build_upload(build_image(9))
    cuts = list(itertools.product(range(3), (0, 2, 128, 254, 256)))
    for seed, cut_pair in enumerate(itertools.product(cuts, repeat=2)):
        board.write(offset, before)
        minimum = old_version
        for step, progress in cut_pair:
            board.power_on(cut_at=step, progress=progress, seed=seed)
            result = board.boot()
            assert result.started or step < 2
            assert read_min_version(board) in (minimum, 7)
            minimum = read_min_version(board)
            minima.add((result.power_cut, minimum))
            board.power_on()
            assert b"revoked key" in board.boot(revoked_upload).output
        assert (board.boot().memory, read_min_version(board)) == (generate_payload(7), 7)
    assert minima == {(True, old_version), (True, 7), (False, 7)}
