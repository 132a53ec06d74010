"""SoC configuration options.

The flags are generated from the table in `liteseal.soc.config`, so a new option appears in every command.
Their values remain strings here, because a study may parse one as a list to sweep.
"""

import argparse
import re
from collections.abc import Collection, Iterable

from liteseal.soc.config import OPTIONS, SoCConfig
from liteseal.soc.inactive_fields import find_inactive_fields
from liteseal.support.notices import print_stderr

CONFIG_FLAGS = tuple(f"--{option.name}" for option in OPTIONS.values())
# The fields that a program can observe in Renode, which models no timing and no encryption.
_RENODE_FIELDS = (
    "protection",
    "cache_bytes",
    "tag_bits",
    "dram_bytes",
    "protected_bytes",
    "accelerators",
    "cpu",
)
_MAX_COUNT = 10**18


def add_config_options(parser: argparse.ArgumentParser, *, without: Collection[str] = ()) -> None:
    """Adds a flag for each field of `SoCConfig` that users set, except the fields in `without`."""
    group = parser.add_argument_group("SoC configuration")
    default = SoCConfig()
    for field, option in OPTIONS.items():
        if field not in without:
            show_choices = 0 < len(option.choices) <= 4
            group.add_argument(
                f"--{option.name}",
                dest=f"config_{field}",
                metavar="|".join(map(option.format_value, option.choices)) if show_choices else "VALUE",
                help=f"{option.help} (default: {option.format_value(getattr(default, field))})",
            )


def get_config_options(arguments: argparse.Namespace) -> dict[str, str]:
    """Returns the unparsed configuration options that are set in `arguments`."""
    raw_options = {
        option.name: getattr(arguments, f"config_{field}", None) for field, option in OPTIONS.items()
    }
    return {name: text for name, text in raw_options.items() if text is not None}


def build_config(arguments: argparse.Namespace, *, renode: bool = False) -> SoCConfig:
    """Builds the configuration, and warns of options that have no effect on it or, if `renode`, in Renode."""
    config = SoCConfig().with_options(get_config_options(arguments))
    if renode:
        _warn_fields(arguments, {field: "in Renode" for field in OPTIONS if field not in _RENODE_FIELDS})
    else:
        warn_inactive_options(arguments, [config])
    return config


def warn_inactive_options(arguments: argparse.Namespace, configs: Iterable[SoCConfig]) -> None:
    """Warns of each specified option that configures hardware which none of `configs` has.

    That is not an error, so that one set of options can describe a SoC and its unprotected baseline.
    """
    first, *others = map(find_inactive_fields, configs)
    _warn_fields(
        arguments, {field: first[field] for field in first if all(field in other for other in others)}
    )


def _warn_fields(arguments: argparse.Namespace, conditions: dict[str, str]) -> None:
    for field, condition in conditions.items():
        if getattr(arguments, f"config_{field}", None) is not None:
            print_stderr(f"warning: --{OPTIONS[field].name} has no effect {condition}")


def parse_cycle_count(text: str) -> int:
    """Parses `--max-cycles`: 2000000, 2,000,000 or 2e6."""
    return _parse_count(text, "cycles", minimum=1)


def parse_instruction_count(text: str) -> int:
    """Parses `--instructions`."""
    return _parse_count(text, "instructions", minimum=1)


def parse_skip_count(text: str) -> int:
    """Parses `--skip`."""
    return _parse_count(text, "instructions", minimum=0)


def _parse_count(text: str, unit: str, minimum: int) -> int:
    number = re.fullmatch(r"(\d{1,19})(?:[eE](\d\d?))?", re.sub("[_,]", "", text.strip()))
    count = int(number[1]) * 10 ** int(number[2] or 0) if number else -1
    if not minimum <= count <= _MAX_COUNT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of {unit} from {minimum} to 1e18")
    return count
