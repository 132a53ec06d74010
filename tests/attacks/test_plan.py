"""Which bytes of DRAM a step touches."""

import pytest

from liteseal.attacks.plan import translate_steps
from liteseal.attacks.targets import StepError, TargetResolver
from liteseal.soc.config import MAIN_RAM_BASE
from tests.attacks.helpers import PROTECTED, UNPROTECTED, make_step

OFFSET = 0xAB040
TARGET = MAIN_RAM_BASE + OFFSET


def build_spans(config, *steps):
    """Returns the spans of the last of `steps`."""
    resolved_steps = TargetResolver(None, config.layout.data_bytes, {}).resolve_steps(steps)
    return translate_steps(resolved_steps, config)[-1].spans


def build_ranges(config, *steps):
    return [(span.offset, span.size) for span in build_spans(config, *steps)]


@pytest.mark.parametrize(
    "address_text",
    [TARGET, "0x400ab040", "0X400AB040", "400aB040", "400a b040", "0x400a_b000 + 64", f"{TARGET}"],
)
def test_address_formats(address_text):
    assert build_ranges(UNPROTECTED, make_step(1, "record", address_text)) == [(OFFSET, 64)]


def test_default_parts_are_all_in_dram():
    layout, record = PROTECTED.layout, make_step(1, "record", TARGET + 5)
    (block,) = layout.get_timestamp_path(OFFSET)
    assert set(build_ranges(PROTECTED, record)) == {
        (OFFSET, 64),
        (layout.get_tag_offset(OFFSET), 16),
        (block, 64),
    }
    onchip = PROTECTED.replace(timestamps="onchip")
    assert build_ranges(onchip, record) == [(OFFSET, 64), (onchip.layout.get_tag_offset(OFFSET), 16)]
    assert build_ranges(UNPROTECTED, record) == [(OFFSET, 64)]


def test_wildcard_covers_dram_once():
    end = 0
    for offset, size in sorted(build_ranges(PROTECTED, make_step(1, "record", "*"))):
        assert offset == end
        end += size
    assert end == PROTECTED.layout.end


def test_spoof_offset_per_part():
    config = PROTECTED.replace(tag_bits=96)
    xor = bytes(range(1, 15))
    data, tag, block = build_spans(
        config, make_step(1, "spoof", TARGET + 5, xor=xor.hex(), parts=["data", "tag", "timestamps"])
    )
    assert (data.offset, data.pattern[: data.size]) == (OFFSET + 5, xor)
    assert (tag.offset, tag.pattern) == (config.layout.get_tag_offset(OFFSET), xor[:12] + bytes(4))
    assert (block.offset, block.pattern.rstrip(b"\0")) == (config.layout.get_timestamp_path(OFFSET)[0], xor)


def test_spoof_wraps_in_short_block():
    config = PROTECTED.replace(tag_bits=64)
    (block,) = build_spans(config, make_step(1, "spoof", TARGET, xor="00" * 63 + "01", parts=["timestamps"]))
    assert block.pattern == bytes(7) + b"\x01" + bytes(48)


def test_target_upper_bound():
    last = MAIN_RAM_BASE + PROTECTED.layout.data_bytes - 1
    assert build_ranges(PROTECTED, make_step(1, "spoof", last, xor="01")) == [(last - MAIN_RAM_BASE, 1)]
    for target, xor in ((last + 1, "01"), (last, "0101")):
        with pytest.raises(StepError, match="outside protected memory"):
            build_spans(PROTECTED, make_step(1, "spoof", target, xor=xor))


def test_replay_requires_record_of_each_line_and_part():
    record = make_step(1, "record", TARGET, parts=["data"])
    with pytest.raises(StepError, match="no record of all of its lines"):
        build_spans(PROTECTED, record, make_step(2, "replay", TARGET, length=65))
    with pytest.raises(StepError, match="no record of its tag"):
        build_spans(PROTECTED, record, make_step(2, "replay", TARGET, parts=["tag"]))
