from dataclasses import replace

import pytest

from liteseal.cores.memory.layout import Layout
from liteseal.cores.memory.parameters import MemoryParameters

VALID_PARAMETERS = MemoryParameters(Layout(1 << 20))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("port_bits", 24),
        ("cache_bytes", 3000),
        ("cache_bytes", 128),
        ("ways", 3),
        ("lanes", 0),
        ("multipliers", 3),
        ("digit_bits", 12),
        ("tag_cache_bytes", 48),
        ("timestamp_bytes", 64),
        ("minor_bits", 1),
        ("minor_bits", 15),
        ("major_bits", 51),
        ("early_restart", True),
    ],
)
def test_invalid_parameter_is_rejected_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        replace(VALID_PARAMETERS, **{name: value})


@pytest.mark.parametrize(("layout", "name"), [(Layout(100), "data_bytes"), (Layout(4096, 32), "tag_bits")])
def test_invalid_layout_is_rejected_by_name(layout, name):
    with pytest.raises(ValueError, match=name):
        MemoryParameters(layout)


def test_wide_minors_enlarge_blocks():
    assert (
        VALID_PARAMETERS.layout.counter_bytes,
        replace(VALID_PARAMETERS, minor_bits=11).layout.counter_bytes,
    ) == (48, 64)
