"""Image validation in the boot ROM. The images are built with Python, OpenSSL and `cryptography`."""

import binascii
import random

import pytest

from liteseal.firmware.boot.image import build_flash_image, find_image_error
from liteseal.firmware.boot.manifest import MANIFEST_BYTES
from liteseal.firmware.boot.owner import Owner
from liteseal.soc.config import MAIN_RAM_BASE
from liteseal.support.errors import InputError
from tests.boot_keys import BOOT_KEY, SMALL_LAYOUT, create_owner, get_private_key
from tests.firmware.boot.host import RAM_BYTES, open_host_board
from tests.firmware.boot.images import (
    FIELDS,
    build_signed_image,
    corrupt_field,
    flip_bit,
    forge_manifest,
    generate_payload,
    resign_manifest,
)

pytestmark = pytest.mark.slow

PAYLOAD = generate_payload(1)
SERIAL_BOOT_ACK = b"z6IHG7cYDID6o\n"


@pytest.fixture(scope="module")
def image():
    return build_signed_image(PAYLOAD, version=5, boot_key=BOOT_KEY)


@pytest.fixture
def board():
    with open_host_board(create_owner(min_version=5)) as board:
        yield board


def get_rejection_reason(board, image):
    board.load(image)
    result = board.boot()
    assert not result.started and result.memory == b""
    return result.output.decode().removeprefix("boot: slot A refused: ").strip()


@pytest.mark.parametrize("size", [4, 64, 4092, 4096, 4100, RAM_BYTES])
@pytest.mark.parametrize("boot_key", [None, BOOT_KEY], ids=["plain", "encrypted"])
def test_signed_image_loads(board, size, boot_key):
    board.load(build_signed_image(generate_payload(size, size), version=7, boot_key=boot_key))
    result = board.boot()
    assert (result.started, result.on_trial, result.slot, result.version) == (True, False, "A", 7)
    assert (result.memory, result.output) == (generate_payload(size, size), b"")


def test_any_bit_flip_is_rejected(board, image):
    for offset in range(MANIFEST_BYTES):
        for bit in range(8):
            assert get_rejection_reason(board, flip_bit(image, offset, bit))
    for offset in range(MANIFEST_BYTES, len(image)):
        assert "does not match its digest" in get_rejection_reason(board, flip_bit(image, offset, offset % 8))


@pytest.mark.parametrize("name", FIELDS)
def test_modified_field_with_valid_checksum_is_rejected(board, image, name):
    reasons = {"magic": "not an image", "format": "unknown format", "signer": "another key"}
    assert reasons.get(name, "signature is not valid") in get_rejection_reason(
        board, corrupt_field(image, name)
    )


def test_truncated_image_is_rejected(board, image):
    # A cut within trailing bytes of 0xff would leave the flash as it was.
    for length in range(len(image.rstrip(b"\xff"))):
        board.write(SMALL_LAYOUT.first_slot, b"\xff" * len(image))
        assert get_rejection_reason(board, image[:length])


@pytest.mark.parametrize(
    ("build_invalid", "reason"),
    [
        (lambda image: build_flash_image(PAYLOAD, version=5), "not signed"),
        (lambda image: forge_manifest(image, flags=0), "not signed"),
        (lambda image: build_flash_image(PAYLOAD, version=5, key=get_private_key("other")), "another key"),
        (lambda image: forge_manifest(image, signature=bytes(64)), "signature is not valid"),
        (lambda image: build_signed_image(PAYLOAD, version=4), "too old"),
        (lambda image: build_signed_image(PAYLOAD, version=5, boot_key=bytes(range(16))), "another boot key"),
        (lambda image: resign_manifest(image, flags=7), "unknown format"),
        (lambda image: resign_manifest(image, reserved=1), "unknown format"),
        (lambda image: resign_manifest(image, payload_bytes=0), "manifest is damaged"),
        (lambda image: resign_manifest(image, payload_bytes=599), "manifest is damaged"),
        (lambda image: resign_manifest(image, trial_ms=1 << 24), "manifest is damaged"),
    ],
)
def test_rom_and_python_report_same_reason(board, image, build_invalid, reason):
    invalid_image = build_invalid(image)
    assert reason in get_rejection_reason(board, invalid_image) and reason in find_image_error(
        invalid_image, create_owner(min_version=5)
    )


@pytest.mark.parametrize("length", [RAM_BYTES + 4, SMALL_LAYOUT.slot_bytes, 2**32 - 256, 2**32 - 4])
def test_oversized_signed_payload_is_rejected(board, image, length):
    assert "too large" in get_rejection_reason(board, resign_manifest(image, payload_bytes=length))


def test_encrypted_image_requires_boot_key(image):
    for keyless_owner in (create_owner(boot_key=None), Owner(layout=SMALL_LAYOUT)):
        with open_host_board(keyless_owner) as board:
            assert "has no boot key" in get_rejection_reason(board, image)


def test_development_soc_runs_intact_images():
    with open_host_board(Owner(layout=SMALL_LAYOUT)) as board:
        for image in (build_flash_image(PAYLOAD), build_signed_image(PAYLOAD)):
            board.load(image)
            assert board.boot().memory == PAYLOAD
            assert all(get_rejection_reason(board, flip_bit(image, offset)) for offset in range(len(image)))


def test_flash_bytes_are_read_only_once(board, image):
    board.load(image)
    for offset in range(0, len(image), 3):
        board.power_on(unstable=SMALL_LAYOUT.first_slot + offset, first_wrong=True)
        assert not board.boot().started
        board.power_on(unstable=SMALL_LAYOUT.first_slot + offset, first_wrong=False)
        assert board.boot().memory == PAYLOAD


def _mutate(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 6)):
        start = rng.randrange(len(content) if rng.random() < 0.3 else min(len(content), 40))
        word = rng.choice([0, 1, 3, 4, 255, 256, RAM_BYTES, RAM_BYTES + 4, 2**31, 2**32 - 4, 2**32 - 1])
        use_boundary_value = rng.random() < 0.6
        start -= start % 4 * use_boundary_value
        content[start : start + 4] = (
            word.to_bytes(4, "little") if use_boundary_value else rng.randbytes(rng.randint(1, 8))
        )
    return bytes(content).ljust(MANIFEST_BYTES, b"\xff")


@pytest.mark.parametrize("signed_boot", [True, False], ids=["signed", "development"])
def test_fuzzed_images_match_python_validation(signed_boot):
    """The checksum is recomputed after mutation. Without signed boot, the fuzzer reaches every field."""
    board_owner = create_owner() if signed_boot else Owner(layout=SMALL_LAYOUT)
    valid_image, rng, reasons = (
        build_signed_image(PAYLOAD) if signed_boot else build_flash_image(PAYLOAD),
        random.Random(2),
        set(),
    )
    with open_host_board(board_owner) as board:
        for _ in range(3000):
            image = forge_manifest(_mutate(rng, valid_image))
            board.load(image)
            result = board.boot()
            reasons.add(result.output)
            assert result.memory == (PAYLOAD if result.started else b"")
            if signed_boot:
                assert result.started == image.startswith(valid_image)
            elif not result.started and image[12] & 3 == 0:
                try:
                    assert find_image_error(image, board_owner)
                except InputError:
                    assert b"not an image" in result.output or b"unknown format" in result.output
    assert len(reasons) >= 6


def test_fuzzed_slot_states_boot_only_installed_image(board, image):
    rng, boot_count = random.Random(3), 0
    board.load(image)
    for _ in range(500):
        for sector in (0, 4096):
            generation = rng.choice([0, 1, 2, 2**31, 2**32 - 1])
            words = [generation, generation ^ rng.choice([0, 2**32 - 1, 2**32 - 1])]
            words += [rng.choice([0, 2**32 - 1, rng.getrandbits(32)]) for _ in range(7)]
            board.write(
                SMALL_LAYOUT.state_offset + sector, b"".join(word.to_bytes(4, "little") for word in words)
            )
            if sector == 0:
                installed = words[0] != words[1]
        result = board.boot()
        assert (result.started, result.memory) == (installed, PAYLOAD if installed else b"")
        boot_count += result.started
    assert 100 < boot_count < 450


def build_frame(command, address, data=b""):
    body = bytes([command]) + (address % 2**32).to_bytes(4) + data
    return bytes([len(body) - 1]) + binascii.crc_hqx(body, 0).to_bytes(2) + body


def build_upload(image, extra=b""):
    loads = (
        build_frame(1, MAIN_RAM_BASE + start, image[start : start + 60]) for start in range(0, len(image), 60)
    )
    return b"noise" + SERIAL_BOOT_ACK + b"".join(loads) + extra + build_frame(2, MAIN_RAM_BASE)


def test_serial_boot_accepts_only_signed_image(board, image):
    result = board.boot(build_upload(image))
    assert (result.started, result.slot, result.version, result.memory) == (True, "-", 5, PAYLOAD)
    extra_frame = build_frame(1, MAIN_RAM_BASE + len(image) + 100, b"code")
    for sent, reason in [
        (build_upload(PAYLOAD), b"not an image"),
        (build_upload(build_flash_image(PAYLOAD, version=5)), b"not signed"),
        (build_upload(build_signed_image(PAYLOAD, version=4)), b"too old"),
        (build_upload(flip_bit(image, 400)), b"digest"),
        (build_upload(image[:-4]), b"digest"),
        (build_upload(image, extra_frame), b"digest"),
        (build_upload(image)[:-20], b"KKK"),
    ]:
        result = board.boot(sent)
        assert (result.started, result.memory) == (False, b"") and reason in result.output


def test_fuzzed_frames_write_only_main_ram(board, image):
    rng, replies = random.Random(4), set()
    boundary_offsets = [
        -MAIN_RAM_BASE,
        -0x3000_0000,
        -4,
        0,
        MANIFEST_BYTES,
        MANIFEST_BYTES + RAM_BYTES,
        2**31,
    ]
    for _ in range(1500):
        extra = b""
        for _ in range(rng.randint(1, 4)):
            address = MAIN_RAM_BASE + rng.choice(boundary_offsets) + rng.randint(-260, 8)
            valid_frame = build_frame(
                rng.choice([1] * 8 + [0, 2, 3]), address, rng.randbytes(rng.choice([0, 1, 8, 251]))
            )
            extra += valid_frame if rng.random() < 0.9 else _mutate(rng, valid_frame)[: rng.randrange(300)]
        result = board.boot(build_upload(image, extra))
        assert result.memory == (PAYLOAD if result.started else b"")
        replies |= set(result.output[14:].partition(b"boot:")[0])
    assert replies == set(b"KCUE")
