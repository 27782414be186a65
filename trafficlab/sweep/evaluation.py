"""A sweep as one Python call."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, cast

import pandas as pd

from trafficlab import configs
from trafficlab.errors import InputError
from trafficlab.parts.checks import to_dataclass
from trafficlab.parts.constructors import TARGET
from trafficlab.results import frames
from trafficlab.sweep.conductor import Sweep, launch_here
from trafficlab.sweep.plan import Planner
from trafficlab.sweep.processes import Interrupted
from trafficlab.sweep.settings import HANG_S, RunSettings, check_seeds, shown


def evaluate(
    controllers: Any,
    scenarios: Any = "normal",
    seeds: int | Iterable[int] = 0,
    *,
    out: str | Path = "outputs",
    config_dir: str | Path | Iterable[str | Path] = (),
    n_jobs: int = -1,
    force: bool = False,
    hang_s: float = HANG_S,
    quiet: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Run every combination as `pipelines.bench` would, and return a row for each.

    A controller is a name, a class, or a dictionary of `_target_` (either of those) and arguments; a
    dictionary from labels to controllers names them. `settings` are the command's other keys, such as
    `network`, `timing` and `duration`. Each is a choice's name, a dictionary of its keys, or a list to sweep.
    `quiet` prints nothing, and leaves MLflow for the next sweep on `out` to bring up to date.
    """
    folders = configs.users_folders(_several(config_dir or ()))
    is_labelled = isinstance(controllers, Mapping) and TARGET not in controllers
    labelled = controllers.items() if is_labelled else [(None, each) for each in _several(controllers)]
    if misnamed := settings.keys() & {"controller", "scenario", "seed"}:
        raise InputError(f"evaluate takes that as {misnamed.pop()}s=")
    check_seeds(listed := _several(seeds))
    axes = settings | {"scenario": scenarios, "seed": listed}
    grid = [[(key, *_setting(key, each, folders)) for each in _several(axes[key])] for key in axes]
    planner, runs = Planner(Path(out), hang_s), []
    for (label, given), *others in product(labelled, *grid):
        name, controller, changes = _part("controller", given, folders)
        words = [word for _, _, words in others for word in words] + ([] if label else changes)
        run = to_dataclass(RunSettings, {key: value for key, value, _ in others} | {"controller": controller})
        runs.append(planner.plan(run, label or name, shown(words)))
    if not runs:
        raise InputError("There is nothing to run: one of the lists is empty")
    if len({run.identity.settings_key for run in runs}) < len({run.identity.hash for run in runs}):
        raise InputError(
            "Two controllers have one name. Give them as a dictionary from labels to controllers"
        )
    status = Sweep(runs, force=force, quiet=quiet).run(partial(launch_here, n_jobs), "trafficlab.evaluate")
    if status > 128:
        raise Interrupted(status - 128)
    return frames.runs(planner.out, run_dir=[f"runs/{run.identity.name}" for run in runs])


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def _part(key: str, given: Any, folders: list[Path]) -> tuple[str, dict[str, Any], list[str]]:
    """Its name, its config, and the overrides that a command would need for it."""
    changes = dict(given) if isinstance(given, Mapping) else {TARGET: given}
    target = changes.pop(TARGET, None) or changes.pop("name", None)
    if isinstance(target, str) and "." not in target:
        name, config = target, configs.choice(key, target, folders)
    elif isinstance(target, str) or callable(target):
        name, config = (
            (target if isinstance(target, str) else target.__name__).split(".")[-1],
            {TARGET: target},
        )
    else:
        raise InputError(f"A {key} is a name, a class or a dictionary with {TARGET}, not {given!r:.60}")
    return name, merged(config, changes), list(configs.as_overrides(key, changes))


def merged(config: Any, changes: Any) -> Any:
    if not (isinstance(config, Mapping) and isinstance(changes, Mapping)) or TARGET in changes:
        return changes
    return {**config, **{key: merged(config.get(key), value) for key, value in changes.items()}}


def _setting(key: str, given: Any, folders: list[Path]) -> tuple[Any, list[str]]:
    """Its value, and the overrides that a command would need for it."""
    if key == "sensing":
        name, config, words = _part(key, given, folders)
        return {"name": name} | config, words
    if key == "network" and isinstance(given, str | Path) and Path(given).suffix:
        given = {"name": "custom", "path": str(given)}
    if is_dataclass(given):
        defaults = vars(cast(Any, type(given))())
        given = {name: value for name, value in vars(given).items() if value != defaults[name]}
    words = [word.replace(f"{key}.name=", f"{key}=", 1) for word in configs.as_overrides(key, given)]
    if (configs.CONF / key).is_dir() and isinstance(given, str):
        given = configs.choice(key, given, folders)
    return given, words
