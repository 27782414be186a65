"""The arguments that a search may change, as a class declares them or a user replaces them."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from trafficlab.controllers.base import Controller
from trafficlab.errors import InputError
from trafficlab.parts import constructors
from trafficlab.parts.checks import to_dataclass
from trafficlab.sweep.evaluation import merged
from trafficlab.sweep.facts import build_controller

_DIGITS = 3
"""More would only make the tuned file harder to read."""


@dataclass
class _Range:
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    choices: list[bool | int | float | str | None] | None = None
    start: Any = None
    """The untuned value, where no default of the constructor says it."""


class Space:
    def __init__(self, controller: dict[str, Any], given: Mapping[str, Any]) -> None:
        self._controller = controller
        self.distributions: dict[str, BaseDistribution] = {}
        self.start: dict[str, Any] = {}
        """The untuned value of each argument, or None where it is not known."""
        spelled_out = constructors.spelled_out(controller)
        for key, declared in _flat(given or _declared(controller)):
            span = to_dataclass(_Range, declared, f"space.{key}.")
            own = reduce(
                lambda node, name: node.get(name) if isinstance(node, dict) else None,
                key.split("."),
                spelled_out,
            )
            self.start[key] = span.start if own is None else own
            self.distributions[key] = _distribution(key, span, self._is_whole(key, span))
        if not self.distributions:
            raise InputError(
                f"{spelled_out[constructors.TARGET]} declares no search_space. "
                "Name the arguments to tune, as in 'space.NAME=[0,10]'"
            )
        for key, distribution in self.distributions.items():
            self._check(key, distribution)

    def _is_whole(self, key: str, span: _Range) -> bool:
        """Where no default tells, the controller is asked whether it takes a fraction."""
        if type(span.low) is not int or type(span.high) is not int:
            return False
        if self.start[key] is None:
            return self._refusal(key, (span.low + span.high) // 2 + 0.5) is not None
        return not isinstance(self.start[key], float)

    def _refusal(self, key: str, value: Any) -> InputError | None:
        try:
            build_controller(self.configured({key: value}))
        except InputError as error:
            return error
        return None

    def _check(self, key: str, distribution: Any) -> None:
        """A misspelt argument is refused before any run. Some values may be refused: those trials fail."""
        values = (
            distribution.choices
            if isinstance(distribution, CategoricalDistribution)
            else (distribution.low, distribution.high, self.start[key])
        )
        if all(self._refusal(key, value) for value in values):
            raise InputError(f"space.{key} cannot be used: {self._refusal(key, values[0])}")

    def configured(self, values: Mapping[str, Any]) -> dict[str, Any]:
        config = self._controller
        for key, value in values.items():
            config = merged(
                config, reduce(lambda inner, name: {name: inner}, reversed(key.split(".")), value)
            )
        return config


def rounded(values: Mapping[str, Any], distributions: Mapping[str, Any]) -> dict[str, Any]:
    """To a few digits of the range, or of the value on a logarithmic one."""
    short = dict(values)
    for key, value in values.items():
        if isinstance(span := distributions[key], FloatDistribution):
            size = value if span.log else span.high - span.low
            short[key] = min(
                max(round(value, _DIGITS - 1 - math.floor(math.log10(size))), span.low), span.high
            )
    return short


def _declared(config: Mapping[str, Any]) -> dict[str, Any]:
    """A controller's own space, with those of the controllers among its arguments."""
    space = dict(build_controller(dict(config)).search_space)
    for name, inner in config.items():
        owners = (
            constructors.targets(inner)[:1]
            if isinstance(inner, Mapping) and constructors.TARGET in inner
            else []
        )
        if any(isinstance(owner, type) and issubclass(owner, Controller) for owner in owners):
            space |= {f"{name}.{key}": span for key, span in _declared(inner).items()}
    return space


def _flat(space: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """A command line's `space.base.lead=[0,9]` arrives nested."""
    for name, span in space.items():
        if isinstance(span, Mapping):
            is_range = span.keys() & {"low", "high", "choices", "min", "max"}
            yield from [(prefix + name, span)] if is_range else _flat(span, f"{prefix}{name}.")
        elif (
            isinstance(span, list | tuple)
            and len(span) == 2
            and all(type(end) in (int, float) for end in span)
        ):
            yield prefix + name, {"low": span[0], "high": span[1]}
        else:
            raise InputError(
                f"space.{prefix}{name} must be [low,high], {{low: 1, high: 9, log: true}} or "
                f"{{choices: [a,b]}}, not {span!r}"
            )


def _distribution(key: str, span: _Range, is_whole: bool) -> BaseDistribution:
    if span.choices:
        return CategoricalDistribution(span.choices)
    low, high = span.low, span.high
    if low is None or high is None or not (0 if span.log else -math.inf) < low < high < math.inf:
        raise InputError(
            f"space.{key} needs choices, or a low below its high (above 0 for log), not {low} to {high}"
        )
    if is_whole:
        return IntDistribution(int(low), int(high), span.log)
    return FloatDistribution(low, high, span.log)
