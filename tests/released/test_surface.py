"""The CSRs, and the flags and Python names that the user manual shows, stay backward compatible."""

import inspect
import re
from importlib import import_module

import pytest

from tests.released import surface


def read_entries(file_name):
    lines = (surface.DIRECTORY / file_name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@pytest.mark.parametrize(
    ("file_name", "iter_entries"),
    [("flags.txt", surface.iter_flags), ("registers.txt", surface.iter_registers)],
    ids=["flags", "registers"],
)
def test_released_entries_exist(file_name, iter_entries):
    assert set(read_entries(file_name)) - set(iter_entries()) == set()


@pytest.mark.parametrize("entry", read_entries("python.txt"), ids=lambda entry: entry.partition("(")[0])
def test_documented_python_name_is_compatible(entry):
    module, name, member, call = re.fullmatch(r"([\w.]+):(\w+)(?:\.(\w+))?(\(.*\))?", entry).groups()
    value = getattr(import_module(f"liteseal.{module}"), name)
    if member and member not in getattr(value, "__dataclass_fields__", ()):
        value = getattr(value, member)
    if call:
        arguments = re.findall(r"\w+=?", call)
        positional = [argument for argument in arguments if not argument.endswith("=")]
        keywords = [argument.removesuffix("=") for argument in arguments if argument.endswith("=")]
        if inspect.isclass(value):
            # Amaranth's `__new__(*args, **kwargs)` would hide the signature of `__init__`.
            value, positional = value.__init__, ["self", *positional]
        inspect.signature(value).bind(*positional, **dict.fromkeys(keywords))
