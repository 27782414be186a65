"""Build a part from its config: `_target_` and the constructor's arguments, which are checked."""

import inspect
import pkgutil
from annotationlib import Format
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, PydanticUserError, TypeAdapter

from trafficlab.errors import InputError, TrafficlabError
from trafficlab.parts import Part
from trafficlab.parts.checks import check_keys, checked

TARGET = "_target_"
_SCALARS = (bool, int, float, str, type(None))


def build_part[P: Part](kind: type[P], config: Mapping[str, Any], key: str) -> P:
    """`_target_` is a class, a factory or the dotted name of either. Arguments may hold further targets."""
    if not isinstance(config, Mapping) or TARGET not in config:
        raise InputError(f"The config of {key} needs `{TARGET}: module.Class`")
    part = _build(config, key)
    if not isinstance(part, kind):
        raise InputError(f"{key}.{TARGET} is {config[TARGET]}, which is no {kind.__module__}.{kind.__name__}")
    return part


def spelled_out(config: Any) -> Any:
    """The config as plain data with its defaults written in, so that one controller has one spelling."""
    if isinstance(config, list | tuple):
        return [spelled_out(item) for item in config]
    if not isinstance(config, Mapping):
        return config
    if TARGET not in config:
        return {key: spelled_out(value) for key, value in config.items()}
    target = _resolve(config[TARGET], "controller")
    values = {name: parameter.default for name, parameter in _parameters(target).items()}
    values = {name: value for name, value in values.items() if isinstance(value, _SCALARS)}
    values |= {name: spelled_out(value) for name, value in config.items() if name != TARGET}
    for name, value in values.items():
        if isinstance(value, _SCALARS) and isinstance(typed := _typed(target, name, value, name), _SCALARS):
            values[name] = typed
    return {TARGET: f"{target.__module__}.{target.__qualname__}", **values}


def targets(config: Any) -> list[Callable[..., Any]]:
    """Every class and factory that the config names."""
    if isinstance(config, Mapping):
        own = [_resolve(config[TARGET], "controller")] if TARGET in config else []
        return own + targets(list(config.values()))
    return [target for item in config for target in targets(item)] if isinstance(config, list | tuple) else []


def _build(config: Any, key: str) -> Any:
    if isinstance(config, list | tuple):
        return [_build(item, f"{key}.{index}") for index, item in enumerate(config)]
    if not isinstance(config, Mapping):
        return config
    given = {name: _build(value, f"{key}.{name}") for name, value in config.items() if name != TARGET}
    if TARGET not in config:
        return given
    target = _resolve(config[TARGET], key)
    parameters = _parameters(target)
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        check_keys(f"{key}.", given, parameters)
    arguments = {name: _typed(target, name, value, f"{key}.{name}") for name, value in given.items()}
    try:
        return target(**arguments)
    except TrafficlabError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot build {key} ({target.__name__}): {type(error).__name__}: {error}"
        ) from error


def _resolve(target: Any, key: str) -> Callable[..., Any]:
    try:
        found = target
        if isinstance(target, str):  # Without the colon, an error inside the module would be hidden.
            found = pkgutil.resolve_name(target if ":" in target else ":".join(target.rsplit(".", 1)))
    except Exception as error:
        raise InputError(
            f"Cannot import {key}.{TARGET}, {target}: {type(error).__name__}: {error}"
        ) from error
    if not callable(found):
        raise InputError(f"{key}.{TARGET} must name a class, as in module.Class, not {target}")
    return found  # type: ignore[no-any-return,unused-ignore]


@cache
def _parameters(target: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(target, annotation_format=Format.FORWARDREF).parameters


@cache
def _adapter(target: Any, name: str) -> TypeAdapter[Any] | None:
    try:
        hint = get_type_hints(
            target.__init__ if inspect.isclass(target) else target, include_extras=True
        ).get(name)
        parameter = _parameters(target).get(name)
        if hint is None and parameter and type(parameter.default) in (bool, int, float):
            hint = bool if isinstance(parameter.default, bool) else int | float
        return TypeAdapter(hint, config=ConfigDict(arbitrary_types_allowed=True)) if hint else None
    except NameError, PydanticUserError:  # A hint that exists for type checkers only.
        return None


def _typed(target: Callable[..., Any], name: str, value: Any, key: str) -> Any:
    adapter = _adapter(target, name)
    parameter = _parameters(target).get(name)
    if adapter is None or (parameter and value is parameter.default):
        return value
    return checked(adapter, value, key)
