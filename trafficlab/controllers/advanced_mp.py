"""Advanced-MP (Zhang et al., 2022, "Expression might be enough"): Max-Pressure that lets a platoon pass."""

from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.controllers.sums import Downstream, Greens
from trafficlab.errors import InputError
from trafficlab.observation import HALTED_MPS, Floats, Observation

_TIE_BREAK = 0.05
_HELD = 5.0
"""The present phase's lead between decisions."""


class AdvancedMaxPressure(ScoringController):
    """A movement's efficient pressure is its halted vehicles a lane, less those a lane on the road it enters.

    At each decision a light keeps its phase if the vehicles running toward that green, weighted, match the
    greatest pressure. Otherwise it takes the phase with that pressure.

    Args:
        interval_s: The green between two decisions. The paper's is 10 s.
        running_weight: What a running vehicle counts for against a halted one: the paper's W.
        range_s: Running vehicles count within this time of the line, at the speed limit. The paper uses
            the interval.
        downstream_weight: What the road that it enters subtracts. The paper's is 1.
    """

    search_space: ClassVar = {
        "interval_s": (1.0, 20.0),
        "running_weight": {"low": 0.3, "high": 30.0, "log": True},
        "range_s": (1.0, 15.0),
        "downstream_weight": (0.0, 1.0),
    }

    def __init__(
        self,
        interval_s: float = 10.0,
        running_weight: float = 1.0,
        range_s: float = 10.0,
        downstream_weight: float = 1.0,
    ) -> None:
        if not all(value >= 0 for value in (interval_s, running_weight, range_s, downstream_weight)):
            raise InputError("The settings of Advanced-MP must be 0 or more")
        self.interval_s = interval_s
        self.running_weight = running_weight
        self.range_s = range_s
        self.downstream_weight = downstream_weight

    def start(self, setup: Setup) -> None:
        super().start(setup)
        network, links = setup.network, setup.network.links
        self._greens, self._downstream = Greens(network), Downstream(network)
        # SUMO gives a signal to each lane of a movement, and the paper takes the mean over those lanes.
        movements = defaultdict(list)
        for number, link in enumerate(links):
            if not all(number in phase.links for phase in network.lights[link.light].phases):
                movements[frozenset((m.from_edge, m.to_edge) for m in link.movements)].append(number)
        self._per_lane, self._per_link, self._exit_per_lane = np.zeros((3, len(links)))

        def lanes(numbers: Sequence[int]) -> int:
            return len({movement.from_lane for n in numbers for movement in links[n].movements}) or 1

        for numbers in movements.values():
            self._per_lane[numbers], self._per_link[numbers] = 1 / lanes(numbers), 1 / len(numbers)
        self._exit_per_lane[:] = [len(link.downstream) / lanes(link.downstream) for link in links]
        limits_mps = [max((m.speed_limit_mps for m in link.movements), default=0.0) for link in links]
        self._range_m = self.range_s * np.array(limits_mps)
        self._decided_s = np.full(len(network.lights), -np.inf)

    def scores(self, observation: Observation) -> Floats:
        vehicles, greens, count = observation.vehicles, self._greens, len(self._range_m)
        halted = vehicles.speed_mps <= HALTED_MPS
        queued = np.bincount(vehicles.link, halted, count).astype(float)
        beyond = self.downstream_weight * self._exit_per_lane * self._downstream.mean(queued)
        scores = greens.by_phase(self._per_lane * queued - self._per_link * beyond)

        greens.shown.update(observation.signals)
        near = ~halted & (vehicles.distance_m <= self._range_m[vehicles.link])
        coming = np.bincount(vehicles.link, near, count).astype(float)
        running = greens.by_light(coming * (self._per_link > 0))
        present = np.maximum(scores.take(greens.shown.cells), self.running_weight * running) + _TIE_BREAK

        green_at_s, most = [signal.green_at_s for signal in observation.signals], scores.max(axis=1)
        due = observation.time_s >= np.maximum(self._decided_s, green_at_s) + self.interval_s
        self._decided_s[due & (present > most)] = observation.time_s
        scores.put(greens.shown.cells, np.where(due, present, np.maximum(present, most + _HELD)))
        return scores
