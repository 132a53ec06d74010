"""The `--seed` option."""

import argparse
from collections.abc import Callable
from functools import partial

from liteseal.support.text import split_comma_list

_MAX_SEED_COUNT = 100


def add_seed_option(
    add: Callable[..., object],
    purpose: str,
    default: int | None = None,
    *,
    bits: int = 64,
    unset_meaning: str = "random",
) -> None:
    """Adds `--seed N`, an unsigned integer of at most `bits`, through `add`, which is an `add_argument`."""
    add(
        "--seed",
        type=partial(_parse_seed, bits=bits),
        default=default,
        metavar="N",
        help=f"seed of {purpose} (default: {unset_meaning if default is None else default})",
    )


def add_seed_list_option(add: Callable[..., object], purpose: str, default: int) -> None:
    """Adds `--seed N,...`, whose value is a list of distinct seeds."""
    add(
        "--seed",
        type=_parse_seed_list,
        default=[default],
        metavar="N,...",
        help=f"seeds of {purpose} (default: {default})",
    )


def _parse_seed(text: str, bits: int = 64) -> int:
    try:
        seed = int(text)
    except ValueError:
        seed = -1
    if not 0 <= seed < 2**bits:
        raise argparse.ArgumentTypeError(f"invalid seed {text!r:.80}: must be from 0 to 2^{bits} - 1")
    return seed


def _parse_seed_list(text: str) -> list[int]:
    try:
        seeds = list(dict.fromkeys(map(_parse_seed, split_comma_list(text))))
    except argparse.ArgumentTypeError as error:
        raise argparse.ArgumentTypeError(f"{error}; list several like 1,2,3") from None
    if len(seeds) > _MAX_SEED_COUNT:
        raise argparse.ArgumentTypeError(f"{len(seeds)} seeds exceed the limit of {_MAX_SEED_COUNT}")
    return seeds
