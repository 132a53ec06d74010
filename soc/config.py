"""The SoC configuration, from which simulators, boards, firmware headers and reports are derived."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from liteseal.cores.memory.layout import MINOR_BITS, SIZE_STEP, Layout, compute_usable_bytes
from liteseal.cores.memory.parameters import MemoryParameters
from liteseal.cores.memory.schemes import SCHEMES, SEALED
from liteseal.soc.processor import DEFAULT_PROCESSOR, PROCESSORS, Processor
from liteseal.support.errors import InputError
from liteseal.support.sizes import GIB, KIB, MIB, format_size, parse_size
from liteseal.support.text import format_suggestion, split_comma_list

MAIN_RAM_BASE = 0x4000_0000
ACCELERATORS = ("sm2", "sm3", "sm4", "ascon")


@dataclass(frozen=True)
class Option:
    """The command-line name, help text, parser and valid values of one configuration field."""

    name: str
    help: str
    parse: Callable[[str], Any]
    choices: tuple[Any, ...] = ()

    def format_value(self, value: Any) -> str:
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, tuple):
            return "+".join(value) or "none"
        return format_size(value) if self.parse is parse_size and isinstance(value, int) else str(value)

    def parse_value(self, text: object) -> Any:
        try:
            return self.parse(str(text).strip())
        except ValueError as error:
            raise InputError(f"--{self.name}: {error}") from None

    def validate_value(self, value: Any) -> None:
        if self.choices and value not in self.choices:
            choices = ", ".join(map(self.format_value, self.choices))
            message = f"invalid --{self.name} {self.format_value(value)}: must be one of {choices}"
            if isinstance(value, int) and isinstance(self.choices[0], int):
                nearest = min(self.choices, key=lambda choice: abs(choice - value))
                message += f" (nearest: {self.format_value(nearest)})"
            raise InputError(message)


def _parse_switch(text: str) -> bool:
    if text.lower() not in ("on", "off", "true", "false"):
        raise ValueError(f"{text!r} is neither on nor off")
    return text.lower() in ("on", "true")


def _parse_integer(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(f"{text!r} is not a non-negative integer")
    return int(text)


def _parse_accelerators(text: str) -> tuple[str, ...]:
    aliases = {"all": ACCELERATORS, "none": ()}
    return aliases.get(text.lower(), tuple(split_comma_list(text.lower().replace("+", ","))))


def _list_powers_of_two(low: int, high: int) -> tuple[int, ...]:
    return tuple(1 << bit for bit in range(low.bit_length() - 1, high.bit_length()))


def _define_option(default: Any, name: str, help: str, parse: Callable[[str], Any], *choices: Any) -> Any:
    return dataclasses.field(default=default, metadata={"option": Option(name, help, parse, choices)})


_TIMESTAMP_SIZES = sorted([*_list_powers_of_two(KIB, 32 * KIB), 20 * KIB])


@dataclass(frozen=True, kw_only=True)
class SoCConfig:
    """A validated SoC configuration: invalid values raise `InputError`. The default is the ULX3S design."""

    # --- CPU and clock ---
    cpu: str = _define_option(
        DEFAULT_PROCESSOR.variant, "cpu", "the VexRiscv variant, like imac", str.lower, *PROCESSORS
    )
    clock_hz: int = 50_000_000

    # --- Protection ---
    protection: bool = _define_option(
        True, "protection", "seal every line in DRAM", _parse_switch, True, False
    )
    scheme: str = _define_option(
        SEALED, "scheme", "the weaker two are for simulation only", str.lower, *SCHEMES
    )
    correction: bool = _define_option(
        False, "correction", "correct single-byte errors", _parse_switch, True, False
    )
    scrub: bool = _define_option(
        False, "scrub", "verify written lines in the background", _parse_switch, True, False
    )

    # --- Cache ---
    cache_bytes: int = _define_option(
        8 * KIB, "cache", "write-back cache size", parse_size, *_list_powers_of_two(2 * KIB, 128 * KIB)
    )
    ways: int = _define_option(4, "ways", "cache associativity", _parse_integer, 1, 2, 4)

    # --- AES-GCM ---
    lanes: int = _define_option(4, "lanes", "AES lanes", _parse_integer, 1, 2, 4)
    multipliers: int = _define_option(1, "multipliers", "GHASH multipliers", _parse_integer, 1, 2, 4)
    digit_bits: int = _define_option(
        128, "digit-bits", "maximum multiplier bits per cycle", _parse_integer, *_list_powers_of_two(8, 128)
    )

    # --- Tags and timestamps ---
    tag_bits: int = _define_option(128, "tag-bits", "tag width", _parse_integer, 64, 96, 128)
    tag_cache_bytes: int = _define_option(
        8 * KIB, "tag-cache", "tag cache", parse_size, 0, *_list_powers_of_two(512, 8 * KIB)
    )
    timestamps: str = _define_option("tree", "timestamps", "timestamp storage", str.lower, "onchip", "tree")
    timestamp_bytes: int = _define_option(
        20 * KIB, "timestamp-storage", "on-chip limit for the tree", parse_size, *_TIMESTAMP_SIZES
    )
    minor_bits: int = _define_option(
        10, "minor-bits", "width of a minor counter", _parse_integer, *range(2, 15)
    )
    major_bits: int = _define_option(
        50, "major-bits", "width of a major counter", _parse_integer, *range(1, 51)
    )

    # --- DRAM ---
    dram_bytes: int = _define_option(
        32 * MIB, "dram", "size of the DRAM", parse_size, *_list_powers_of_two(2 * MIB, GIB)
    )
    sdram_module: str = "MT48LC16M16"
    port_bits: int = 16
    protected_bytes: int = _define_option(
        0, "protected-size", "memory for programs; 0 is all that fits", parse_size
    )
    # Size of the unprotected region at the top of DRAM, for bulk data such as a frame buffer.
    plain_window_bytes: int = 0

    # --- Accelerators and TRNG ---
    accelerators: tuple[str, ...] = _define_option(
        ACCELERATORS, "accelerators", "cores on the CSR bus, like sm3+sm4, all or none", _parse_accelerators
    )
    sm2: str = _define_option("compact", "sm2", "configuration of the SM2 core", str.lower, "compact", "fast")
    sm4_rounds: int = _define_option(2, "sm4-rounds", "SM4 rounds per cycle", _parse_integer, 1, 2, 4)
    ascon_rounds: int = _define_option(1, "ascon-rounds", "Ascon rounds per cycle", _parse_integer, 1, 2, 4)
    assessment: bool = _define_option(
        False, "assessment", "expose the TRNG's first window", _parse_switch, True, False
    )

    # --- Boot ---
    # Boot from SPI flash. With `signed_boot`, there is no console and only images signed by the owner run.
    flash: bool = False
    signed_boot: bool = False

    # --- Baselines ---
    # Baseline: unmodified, unprotected LiteX with its own L2 cache of `cache_bytes`.
    stock: bool = False
    # Unprotected, with a cache that fetches the critical word first and responds as soon as it arrives.
    early_restart: bool = False

    def __post_init__(self) -> None:
        for field, option in OPTIONS.items():
            option.validate_value(getattr(self, field))
        for name in self.accelerators:
            if name not in ACCELERATORS:
                raise InputError(f"--accelerators: no core {name!r}; choose from {', '.join(ACCELERATORS)}")
        object.__setattr__(
            self, "accelerators", tuple(name for name in ACCELERATORS if name in self.accelerators)
        )
        if self.stock and self.protection:
            raise InputError("the stock SoC has no engine: it needs --protection off")
        if self.signed_boot and not self.flash:
            raise InputError("signed_boot=True needs flash=True")
        if self.signed_boot and not self.protection:
            raise InputError(
                "signed boot (--trust) needs --protection on, and not the stock SoC: "
                "in unprotected DRAM, an image can be read and replaced after it was verified"
            )
        if self.signed_boot and self.assessment:
            raise InputError(
                "signed boot (--trust) needs --assessment off: it exposes the noise next to the memory key's"
            )
        if self.signed_boot and self.processor.debug:
            raise InputError(
                f"this SoC has a CPU with a debug port ({self.cpu}), through which anyone with a cable "
                "reads its memory and runs any code: signed boot (--trust) needs another --cpu"
            )
        self._check_plain_window()
        self._check_protected_size()
        self._check_ecc_options()
        if self.early_restart and (self.protection or self.stock):
            raise InputError("early restart responds before a line is verified: it needs --protection off")

    def _check_ecc_options(self) -> None:
        if not self.protection:
            return
        if self.correction and self.tag_bits != 128:
            raise InputError(
                f"--correction on needs --tag-bits 128, not {self.tag_bits}: each correctable error "
                "raises the forgery probability, and a shorter tag has no margin for that"
            )
        if (self.correction or self.scrub) and self.scheme != SEALED:
            raise InputError(f"--correction and --scrub need --scheme {SEALED}, not {self.scheme}")

    def _check_plain_window(self) -> None:
        if self.plain_window_bytes not in (0, *_list_powers_of_two(SIZE_STEP, self.dram_bytes // 2)):
            raise InputError(
                f"invalid plain_window_bytes {format_size(self.plain_window_bytes)}: must be a power of "
                f"two, from {format_size(SIZE_STEP)} to half of the DRAM's {format_size(self.dram_bytes)}"
            )
        if self.plain_window_bytes and self.stock:
            raise InputError("the stock SoC has no plain window: all of its DRAM is plain")

    def _check_protected_size(self) -> None:
        max_bytes = compute_usable_bytes(self.plain_window.start, self.tag_bits)
        if self.protected_bytes > max_bytes or self.protected_bytes % SIZE_STEP:
            nearest = min(max_bytes, max(round(self.protected_bytes / SIZE_STEP), 1) * SIZE_STEP)
            raise InputError(
                f"invalid --protected-size {format_size(self.protected_bytes)}: must be a multiple of "
                f"{format_size(SIZE_STEP)}, and {format_size(self.plain_window.start)} of DRAM holds "
                f"{format_size(max_bytes)} beside tags and timestamps (nearest: {format_size(nearest)})"
            )

    @property
    def plain_window(self) -> range:
        """The DRAM offsets of the plain window. Data, timestamps and tags are below it."""
        return range(self.dram_bytes - self.plain_window_bytes, self.dram_bytes)

    @property
    def layout(self) -> Layout:
        """The DRAM map. Programs get the same memory with either kind of timestamps, or no protection."""
        data_bytes = self.protected_bytes or compute_usable_bytes(self.plain_window.start, self.tag_bits)
        # The remaining storage is for the caches of the tree levels in DRAM. Without a tree, there is only
        # one level.
        root_bytes = self.timestamp_bytes * 7 // 10 if SCHEMES[self.scheme].tree else self.dram_bytes
        return Layout(
            data_bytes, self.tag_bits, self.timestamps == "tree", root_bytes, self.minor_bits > MINOR_BITS
        )

    @property
    def processor(self) -> Processor:
        return PROCESSORS[self.cpu]

    @property
    def memory(self) -> MemoryParameters:
        names = (field.name for field in dataclasses.fields(MemoryParameters))
        return MemoryParameters(**{name: getattr(self, name) for name in names})

    def replace(self, **changes: Any) -> SoCConfig:
        return dataclasses.replace(self, **changes)

    def with_options(self, options: Mapping[str, object]) -> SoCConfig:
        """Return a copy with command-line `options` applied, such as `{"cache": "4K", "tag-bits": 64}`."""
        fields = {get_option_field(name): text for name, text in options.items()}
        return self.replace(**{field: OPTIONS[field].parse_value(text) for field, text in fields.items()})

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"accelerators": list(self.accelerators)}


OPTIONS: dict[str, Option] = {
    field.name: field.metadata["option"] for field in dataclasses.fields(SoCConfig) if field.metadata
}


def reject_weak_scheme(scheme: str) -> None:
    """Raise `InputError` unless `scheme` is sealed. Called by everything that generates real hardware."""
    if scheme != SEALED:
        raise InputError(
            f"--scheme {scheme} does not detect all attacks, so it is for comparisons in simulation only: "
            f"real hardware is always {SEALED}"
        )


def get_option_field(name: str) -> str:
    """Return the `SoCConfig` field that the option `name` sets, or raise `InputError`."""
    fields = {option.name: field for field, option in OPTIONS.items()}
    normalized_name = name.strip().lower().replace("_", "-")
    if normalized_name not in fields:
        raise InputError(f"no option {name!r}{format_suggestion(normalized_name, fields)}")
    return fields[normalized_name]
