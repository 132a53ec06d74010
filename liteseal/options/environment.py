"""The `--env NAME=VALUE` option. A program's environment is otherwise empty, so runs are reproducible."""

import argparse
from collections.abc import Callable
from typing import Any, override


def add_environment_option(add: Callable[..., object]) -> None:
    """`add` is an `add_argument`. `dict(arguments.env or ())` is then the environment."""
    add(
        "--env",
        type=_parse_variable,
        action=_AppendVariable,
        metavar="NAME=VALUE",
        help="a variable for getenv",
    )


class _AppendVariable(argparse._AppendAction):  # noqa: SLF001 (CommandParser lets this class repeat)
    @override
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        name, value = values
        if dict(namespace.env or ()).get(name, value) != value:
            raise argparse.ArgumentError(self, f"{name} is repeated with another value")
        super().__call__(parser, namespace, values, option_string)


def _parse_variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value
