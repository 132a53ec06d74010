"""A number with a confidence interval. Tables print the interval, and plots draw it as an error bar."""

import math
from collections.abc import Callable, Sequence
from typing import Self


class Estimate(float):
    """`value`, whose 95% confidence interval extends `margin` to either side. Operators drop it."""

    # An int keeps its type here, so that it is formatted without a fraction.
    value: float
    margin: float

    def __new__(cls, value: float, margin: float = 0) -> Self:
        estimate = super().__new__(cls, value)
        estimate.value, estimate.margin = value, margin
        return estimate

    def format_with_margin(self, number_format: str) -> str:
        """Return text like `1.25% ± 0.04`. The margin is rounded up to the last digit of the value."""
        text = number_format.format(self.value)
        digit_count = sum(map(str.isdigit, text.partition(".")[2]))
        return f"{text} ± {math.ceil(self.margin * 10**digit_count) / 10**digit_count:,.{digit_count}f}"


def get_margin(value: object) -> float | None:
    return value.margin if isinstance(value, Estimate) else None


def format_number(number_format: str, value: object) -> str:
    """Apply `number_format` to `value`, and append the margin of an `Estimate`."""
    return (
        value.format_with_margin(number_format)
        if isinstance(value, Estimate)
        else number_format.format(value)
    )


def propagate_margins(function: Callable[[list[float]], float], values: Sequence[float]) -> float:
    """Return `function(values)`, as an `Estimate` if any value is one. Errors must be independent."""
    numbers = [value.value if isinstance(value, Estimate) else value for value in values]
    result = function(numbers)
    deviations = [
        function([*numbers[:index], value + value.margin, *numbers[index + 1 :]]) - result
        for index, value in enumerate(values)
        if isinstance(value, Estimate)
    ]
    return Estimate(result, math.hypot(*deviations)) if deviations else result
