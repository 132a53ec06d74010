"""`liteseal cache` shows the size of the build cache, or clears it."""

from liteseal.cli import CommandParser
from liteseal.options.usage import allow_only_options
from liteseal.support import cache
from liteseal.support.sizes import MIB
from liteseal.support.text import escape_single_line


def main(argv: list[str]) -> int:
    parser = CommandParser("cache")
    parser.epilog = "Everything in the cache is built again when it is next needed. LITESEAL_CACHE moves it."
    parser.add_argument("action", nargs="?", choices=["show", "clear"], help="default: show")
    parser.add_argument("--clear", action="store_true", help="the same as clear")
    arguments = parser.parse_args(argv)
    if arguments.action == "show":
        allow_only_options(arguments, [], "cannot be used with show")
    cache_directory, initial_usage = escape_single_line(cache.get_cache_root()), cache.get_usage()
    if arguments.clear or arguments.action == "clear":
        cache.clear_entries()
        remaining_usage = cache.get_usage()
        removed_bytes = _sum_usage(initial_usage).size_bytes - _sum_usage(remaining_usage).size_bytes
        print(f"Removed {removed_bytes / MIB:,.1f} MiB from {cache_directory}")
        if remaining_usage:
            print(f"Another process is still building: {', '.join(map(escape_single_line, remaining_usage))}")
        return 0
    print(f"{cache_directory}\n\n{'Kind':20}{'Entries':>8}{'Size':>14}")
    by_size = sorted(initial_usage.items(), key=lambda item: -item[1].size_bytes)
    for kind, usage in [*by_size, ("total", _sum_usage(initial_usage))]:
        print(f"{escape_single_line(kind):20}{usage.entry_count:8,}{usage.size_bytes / MIB:10,.1f} MiB")
    return 0


def _sum_usage(usage_by_kind: dict[str, cache.CacheUsage]) -> cache.CacheUsage:
    return cache.CacheUsage(
        sum(usage.entry_count for usage in usage_by_kind.values()),
        sum(usage.size_bytes for usage in usage_by_kind.values()),
    )
