"""The planner as a controller."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from trafficlab.compiling.cached import compiled_folder, compiling_note
from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.controllers.leaders import Leaders
from trafficlab.controllers.lookahead.tables import Tuning, build_tables
from trafficlab.errors import InputError
from trafficlab.observation import HALTED_MPS, SENSING_RANGE_M, Floats, Observation, Vehicles
from trafficlab.parts.checks import check_keys, check_range

_NOBODY = np.empty((0, 3))
_MAY_BE_ZERO = "_weight", "_cost", "_vehicle", "_share", "price", "fill_from"
_RANGES = {
    "beam": (1, 16),
    "depth": (1, 16),
    "gap_s": (0.01, 60),
    "fairness": (0, 4),
    "critical_weight": (0, 4),
}
_SEARCHED = {
    "price": (0.5, 8.0),
    "loaded_fill": (0.2, 0.7),
    "memory_s": (10.0, 120.0),
    "exit_share": (0.0, 1.0),
    "fairness": (0.0, 1.2),
    "lost_s": (0.5, 12.0),
    "patience_s": (20.0, 90.0),
    "change_cost_per_vehicle": (0.0, 0.5),
}


@cache
def _folder() -> Path:
    sources = set(Path(__file__).parent.glob("*.py")) - {Path(__file__)}
    return compiled_folder(sources, (HALTED_MPS, SENSING_RANGE_M, Vehicles._fields))


class Lookahead(ScoringController):
    """Each second, plans every light's next phases for the least delay, and asks for the first of them.

    A light whose queues no longer clear plans for the most traffic moved instead.

    Args:
        tuning: Replacements for values of `Tuning`, by name.
    """

    search_space: ClassVar = {
        f"tuning.{name}": {"low": low, "high": high, "start": getattr(Tuning(), name)}
        for name, (low, high) in _SEARCHED.items()
    }
    _plan: ClassVar[Callable[..., tuple[Floats, np.ndarray]]]

    def __init__(self, tuning: dict[str, float] | None = None) -> None:
        check_keys("controller.tuning.", tuning or (), Tuning._fields)
        self.tuning = Tuning(**(tuning or {}))
        for name, value in self.tuning._asdict().items():
            key, least = f"controller.tuning.{name}", 0 if name.endswith(_MAY_BE_ZERO) else 0.01
            check_range(key, value, *_RANGES.get(name, (least, 1000)))
            if name in ("beam", "depth") and value % 1:
                raise InputError(f"{key} must be a whole number, not {value}")
        self._no_walk: frozenset[int] = frozenset()

    @classmethod
    def preload(cls) -> None:
        from trafficlab.controllers.lookahead.entry import planner  # Numba is slow to import.

        cls._plan = staticmethod(planner(_folder()))

    @classmethod
    def slow_start(cls) -> str:
        return compiling_note("lookahead's planner", _folder())

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._facts = (*build_tables(setup.network, setup.timing), np.array(self.tuning, np.float64))
        self.preload()
        self._leaders = Leaders(setup.network)

    def scores(self, observation: Observation) -> Floats:
        now_s = observation.time_s
        lights = [
            x for s in observation.signals for x in (s.phase, s.green_at_s - now_s, s.free_at_s - now_s)
        ]
        rows = [*(row[1:] for row in observation.walkers), *((link, 0, 0) for link in observation.turning)]
        waiting = np.array(rows, np.float64) if rows else _NOBODY
        leaders = self._leaders
        leaders.update(observation)
        seen = *observation.vehicles, waiting, observation.weights
        going = leaders.distance_m, leaders.starting, leaders.moved
        scores, no_walk = self._plan(*self._facts, np.array(lights, np.float64).reshape(-1, 3), *seen, *going)
        self._no_walk = frozenset(no_walk.nonzero()[0].tolist() if observation.walkers else ())
        return scores

    def no_walk(self) -> frozenset[int]:
        return self._no_walk
