"""From a command line to the checked runs that it asks for."""

import re
from collections.abc import Iterator
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from pipelines.entry import Command, explained
from trafficlab.configs import as_overrides
from trafficlab.errors import InputError
from trafficlab.sweep.plan import PlannedRun, Planner
from trafficlab.sweep.settings import SweepSettings, check_seeds, shown

MAX_RUNS = 20_000
_ONE_FOR_THE_SWEEP = ("out", "force", "hang_s", "variants", "experiment")


def plan_grid(command: Command[SweepSettings]) -> tuple[DictConfig, bool, list[PlannedRun]]:
    """The config that holds for the whole sweep, its `force`, and its runs."""
    typed = _choices(command, command.overrides)
    for_all = [words[0] for key, words in typed.items() if _is_for_all(key)]
    master = command.compose(for_all)
    experiment: Any = OmegaConf.to_container(master)  # Unresolved, so that a label shows no secret.
    preset = experiment["hydra"]["sweeper"].get("params") or {}
    common = _choices(command, [*map(command.quoted, _words(preset))]) | typed
    variants = [[*map(command.quoted, _words(variant))] for variant in experiment["variants"]]
    grids = [common | _choices(command, variant) for variant in variants] or [common]
    if sum(prod(map(len, grid.values())) for grid in grids) > MAX_RUNS:
        raise InputError(
            f"That is more than {MAX_RUNS:,} runs. Split it into several commands with one `out`."
        )
    asked = [run for grid in grids for run in _settings(command, grid, master, for_all)]
    first = asked[0][0]
    planner = Planner(Path(first.out), first.hang_s)
    return master, first.force, [planner.plan(*run) for run in asked]


def _words(settings: object) -> Iterator[str]:
    """The overrides that an experiment gives as a command line, a list of them, or a mapping."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            is_sweep = isinstance(value, list) and "." not in key  # Such a key takes no list.
            yield from as_overrides(key, ",".join(map(str, value)) if is_sweep else value)
    elif isinstance(settings, list):
        for each in settings:
            yield from _words(each)
    else:  # Split as no shell would: a path may hold an apostrophe, a backslash or a space.
        for word in re.split(r"""\s+(?=['"]?[+~]*[\w./@]+=)""", str(settings).strip()):
            if word:
                yield re.sub(r"""^([\w./@+]+=)?(['"])(.*)\2$""", r"\1\3", word)


def _is_for_all(key: str) -> bool:
    return key in _ONE_FOR_THE_SWEEP or key.startswith("hydra")


def _choices(command: Command[SweepSettings], overrides: list[str]) -> dict[str, list[str]]:
    """For each key, one override for each of its values."""
    with explained():
        parsed = command.parser.parse_overrides(overrides)
    choices = {}
    for override in parsed:
        element = override.get_key_element()
        key = element.lstrip("+")
        if not override.is_sweep_override():
            choices[key] = [str(override.input_line)]
        elif _is_for_all(key):
            raise InputError(f"{key} takes one value for the whole sweep, not {override.input_line}")
        elif not override.is_discrete_sweep():
            raise InputError(f"{override.input_line} must list its values, as in 1,2,3 or range(0,10)")
        else:
            values = islice(override.sweep_string_iterator(), MAX_RUNS + 1)
            choices[key] = [f"{element}={value}" for value in values]
            if not choices[key]:
                raise InputError(f"{override.input_line} has no values")
    return choices


def _settings(
    command: Command[SweepSettings], grid: dict[str, list[str]], master: DictConfig, for_all: list[str]
) -> Iterator[tuple[SweepSettings, str, list[str]]]:
    """Each run's settings, controller name and overrides to show. Composing is slow, so seeds share it."""
    seeds = [override.value() for override in command.parser.parse_overrides(grid.get("seed", []))]
    check_seeds(seeds)
    keys = [key for key in grid if key != "seed" and not _is_for_all(key)]
    for words in product(*(grid[key] for key in keys)):
        config = command.compose([*for_all, *words]) if words else master
        name = config.hydra.runtime.choices.get("controller") or "custom"
        for seed in seeds or [config.seed]:
            config.seed = seed
            yield command.settings(config), name, shown(words)
