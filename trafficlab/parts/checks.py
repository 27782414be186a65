"""Checks of settings that name the key at fault and the valid choices."""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from trafficlab.errors import InputError


def not_one_of(what: str, word: str, choices: Iterable[str]) -> InputError:
    choices = list(choices)
    guess = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(word, choices, n=1))
    return InputError(f"{what}.{guess} Valid choices: {', '.join(choices) or 'none'}")


def check_keys(prefix: str, given: Iterable[str], valid: Iterable[str]) -> None:
    valid = list(valid)
    for key in given:
        if key not in valid:
            raise not_one_of(f"There is no setting {prefix}{key}", str(key), valid)


def check_range[Number: float | None](key: str, value: Number, least: float, most: float) -> Number:
    if value is not None and not least <= value <= most:
        raise InputError(f"{key} must be between {least:.15g} and {most:.15g}, not {value:.15g}")
    return value


def checked(adapter: TypeAdapter[Any], value: Any, key: str) -> Any:
    """The value as its declared type."""
    try:
        typed = adapter.validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"].removeprefix("Input ").partition(", unable")[0]
        shown = (
            repr(value) if isinstance(value, str | int | float | list | dict | None) else type(value).__name__
        )
        raise InputError(f"{key} {reason}, not {shown}") from None
    if type(typed) in (int, float) and (
        isinstance(value, bool) or (type(typed) is float and math.isnan(typed))
    ):
        raise InputError(f"{key} should be a valid number, not {value!r}")
    return typed


def to_dataclass[T](schema: type[T], values: Any, prefix: str = "") -> T:
    """Nested dataclasses from nested dictionaries. Each class checks its own values as it is made."""
    if isinstance(values, schema):
        return values
    if not isinstance(values, Mapping):
        raise InputError(
            f"{prefix[:-1]} must hold settings, not {values!r}. In a file, choose it under `defaults`"
        )
    hints = _hints(schema)  # type: ignore[arg-type]
    check_keys(prefix, values, hints)
    return schema(
        **{
            key: checked(hint, value, prefix + key)
            if isinstance(hint := hints[key], TypeAdapter)
            else to_dataclass(hint, value, f"{prefix}{key}.")
            for key, value in values.items()
        }
    )


@cache
def _hints(schema: type) -> dict[str, Any]:
    ids_are_text = ConfigDict(coerce_numbers_to_str=True)
    return {
        name: hint if dataclasses.is_dataclass(hint) else TypeAdapter(hint, config=ids_are_text)
        for name, hint in get_type_hints(schema).items()
    }
