"""Traverses the module hierarchy of a SoC."""

from collections.abc import Iterator
from typing import Any


def list_class_names(module: Any) -> Iterator[str]:
    """Yield the names of the classes and base classes of `module` and, recursively, of its submodules."""
    yield from (module_class.__name__ for module_class in type(module).__mro__)
    for _, child in module._submodules:
        yield from list_class_names(child)
