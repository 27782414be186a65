"""Compile the planner once, and keep the result in the user's cache folder."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from filelock import FileLock
from numba.np.unsafe.ndarray import to_fixed_tuple

from trafficlab import observation
from trafficlab.controllers.lookahead.search import plan_all
from trafficlab.controllers.lookahead.tables import Tables, Tuning
from trafficlab.observation import Floats, Ints, Vehicles
from trafficlab.tools import cache_dir

_TUNINGS = len(Tuning._fields)


def _plan(
    links: np.ndarray,
    foes: Ints,
    first_links: Ints,
    phases: Ints,
    mode: Ints,
    start_s: Floats,
    change_s: Floats,
    min_green_s: float,
    between_s: Floats,
    tuning: Floats,
    lights: Floats,
    link: Ints,
    distance_m: Floats,
    speed_mps: Floats,
    wait_s: Floats,
    then_link: Ints,
    then_distance_m: Floats,
    walkers: Floats,
) -> tuple[Floats, np.ndarray]:
    """Takes bare arrays, because Numba is slow to unpack named tuples that come from Python."""
    tables = Tables(links, foes, first_links, phases, mode, start_s, change_s, min_green_s, between_s)
    vehicles = Vehicles(link, distance_m, speed_mps, wait_s, then_link, then_distance_m)
    return plan_all(tables, Tuning(*to_fixed_tuple(tuning, _TUNINGS)), lights, vehicles, walkers)


def compile_planner(*example: Any) -> Callable[..., tuple[Floats, np.ndarray]]:
    # Numba notices edits to this file alone, so the folder is named after all that is compiled.
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(observation.__file__)]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    folder = cache_dir() / f"lookahead-{digest}"
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)  # type: ignore[attr-defined,unused-ignore]
    try:
        planner = numba.njit(cache=True, error_model="numpy")(_plan)
    finally:
        numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined,unused-ignore]
    with FileLock(folder.with_suffix(".lock")):  # The first worker compiles, and the others load.
        return planner.compile(tuple(map(numba.typeof, example)))
