"""The `--cpu` option of the commands that compile for a CPU and take no other SoC option.

`cc` and `make` forward their arguments to another program, so they extract this one first. The selection
then propagates through the environment to every compiler that a build starts.
"""

import os
from collections.abc import Sequence

from liteseal.firmware.toolchain.shims import CPU_VARIABLE
from liteseal.soc.config import SoCConfig
from liteseal.soc.processor import DEFAULT_PROCESSOR, Processor
from liteseal.support.errors import InputError


def resolve_processor(name: str | None) -> Processor:
    """Returns the processor `name`. If `name` is None, uses LITESEAL_CPU, or else the default."""
    variant = name if name is not None else os.environ.get(CPU_VARIABLE) or DEFAULT_PROCESSOR.variant
    return SoCConfig().with_options({"cpu": variant}).processor


def extract_cpu_option(argv: Sequence[str]) -> tuple[Processor, list[str]]:
    """Returns the processor that `--cpu` in `argv` selects, and the remaining arguments."""
    names, remaining_arguments = set(), []
    arguments = iter(argv)
    for argument in arguments:
        if argument == "--cpu":
            if (name := next(arguments, None)) is None:
                raise InputError("--cpu needs a name, such as imac")
            names.add(name)
        elif argument.startswith("--cpu="):
            names.add(argument.removeprefix("--cpu="))
        else:
            remaining_arguments.append(argument)
    if len(names) > 1:
        raise InputError("--cpu is repeated with another value, but can be specified only once")
    return resolve_processor(next(iter(names), None)), remaining_arguments
