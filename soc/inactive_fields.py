"""Finds the fields of a `SoCConfig` that configure hardware which that SoC does not have."""

from liteseal.soc.config import SoCConfig

_ENGINE_FIELDS = (
    *("scheme", "timestamps", "lanes", "multipliers", "digit_bits", "tag_cache_bytes"),
    *("timestamp_bytes", "minor_bits", "major_bits", "correction", "scrub"),
)
_TAG_FIELDS = ("multipliers", "digit_bits", "tag_cache_bytes")
_ACCELERATOR_FIELDS = {"sm2": "sm2", "sm4": "sm4_rounds", "ascon": "ascon_rounds"}


def find_inactive_fields(config: SoCConfig) -> dict[str, str]:
    """Map each field that has no effect on `config` to the condition that disables it."""
    inactive_fields = {
        field: f"without the {core} core"
        for core, field in _ACCELERATOR_FIELDS.items()
        if core not in config.accelerators
    }
    if not config.protection:
        inactive_fields |= dict.fromkeys(_ENGINE_FIELDS, "with --protection off")
    elif not config.memory.line_tags:
        inactive_fields |= dict.fromkeys(_TAG_FIELDS, f"with --scheme {config.scheme}, which has no tags")
    if config.stock:
        inactive_fields["ways"] = "on the stock SoC"
    return inactive_fields
