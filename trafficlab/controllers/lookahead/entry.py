"""Where Python calls the compiled planner."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from trafficlab.compiling.cached import compiled
from trafficlab.controllers.lookahead.search import plan_all
from trafficlab.controllers.lookahead.tables import Tables, Tuning, build_tables
from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import Floats, Ints, Vehicles, column

_TUNINGS = len(Tuning._fields)


def plan(
    links: np.ndarray,
    foes: Ints,
    phases: Ints,
    mode: Ints,
    start_s: Floats,
    change_s: Floats,
    min_green_s: float,
    between_s: Floats,
    loads: np.ndarray,
    light_loads: Floats,
    tuning: Floats,
    lights: Floats,
    link: Ints,
    distance_m: Floats,
    speed_mps: Floats,
    wait_s: Floats,
    then_link: Ints,
    then_distance_m: Floats,
    waiting: Floats,
    weights: Floats,
    leader_m: Floats,
    starting: np.ndarray,
    moved: np.ndarray,
) -> tuple[Floats, np.ndarray]:
    """Takes bare arrays, because Numba is slow to unpack named tuples that come from Python."""
    tables = Tables(links, foes, phases, mode, start_s, change_s, min_green_s, between_s, loads, light_loads)
    # A long wait at a green marks a vehicle as held up, which one that is slow to start is not.
    held_s = wait_s.copy()
    for n, own in enumerate(link):
        if (starting[own] or moved[own]) and distance_m[n] == leader_m[own]:
            held_s[n] = 0.0
    vehicles = Vehicles(link, distance_m, speed_mps, held_s, then_link, then_distance_m)
    values: tuple[float, ...] = to_fixed_tuple(tuning, _TUNINGS)  # type: ignore[call-arg]
    return plan_all(tables, Tuning(*values), lights, vehicles, waiting, weights)


@cache
def planner(folder: Path) -> Callable[..., tuple[Floats, np.ndarray]]:
    whole, real, table = column([], np.int64), column([], np.float64), np.empty((0, 3))
    tables = build_tables(Network((), (), {}, 0), Timing())
    example = (*tables, np.array(Tuning()), table, whole, real, real, real, whole, real, table, real)
    return compiled(plan, (*example, np.empty(0), np.empty(0, np.bool_), np.empty(0, np.bool_)), folder)
