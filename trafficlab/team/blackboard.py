"""What the roles know in common: the network, recent traffic and the live directives."""

from collections import deque
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import HALTED_MPS, Floats, Ints, Observation, Signal
from trafficlab.team.directive import Directive

MEMORY_S = 240
SAMPLE_EVERY_S = 10
"""Reading the vehicles' motion every second would slow the episode."""
_A_MINUTE = 60 // SAMPLE_EVERY_S
_AT_THE_LINE_M = 20.0


class _Sample(NamedTuple):
    link: Ints
    halted: np.ndarray
    wait_s: Floats


class Blackboard:
    """It only keeps what it is shown. Nothing is worked out until a role asks."""

    def __init__(self, network: Network, timing: Timing, begin_s: float, live: Sequence[Directive]) -> None:
        self.network, self.timing, self.begin_s = network, timing, begin_s
        self._live = live
        self._samples: deque[_Sample] = deque(maxlen=MEMORY_S // SAMPLE_EVERY_S)
        self._seconds: deque[tuple[Sequence[Signal], Ints, Floats]] = deque(maxlen=MEMORY_S)
        self._ticks = 0

    def note(self, observation: Observation) -> None:
        vehicles = observation.vehicles
        self._seconds.append((observation.signals, vehicles.link, vehicles.distance_m))
        if self._ticks % SAMPLE_EVERY_S == 0:
            vehicles = observation.with_motion()
            self._samples.appendleft(
                _Sample(vehicles.link, vehicles.speed_mps <= HALTED_MPS, vehicles.wait_s)
            )
        self._ticks += 1

    def live[D: Directive](self, kind: type[D]) -> list[D]:
        """The directives of a kind that are in force. They are not to be altered."""
        return [each for each in self._live if type(each) is kind]

    def vehicles(self) -> Floats:
        """Mean sensed vehicles on each link, over the last minute."""
        return self._mean([each.link for each in self._minute(0)])

    def queues(self, minutes_ago: int = 0) -> Floats:
        """Mean stopped vehicles on each link, over a minute."""
        return self._mean([each.link[each.halted] for each in self._minute(minutes_ago)])

    def longest_waits_s(self) -> Floats:
        """On each link, over the last minute."""
        waits_s = np.zeros(len(self.network.links))
        for each in self._minute(0):
            np.maximum.at(waits_s, each.link, each.wait_s)
        return waits_s

    def green_shares(self, light: int) -> Floats:
        """The share of the last `MEMORY_S` that each phase had, with the change to it."""
        shown = [signals[light].phase for signals, _, _ in self._seconds]
        return np.bincount(shown, minlength=len(self.network.lights[light].phases)) / len(shown)

    def discharge_vpm(self) -> Floats:
        """Vehicles a minute over each link's line: its lead vehicle was at the line, and is gone."""
        passed, before_m = np.zeros(len(self.network.links)), np.full(len(self.network.links), np.inf)
        for _, link, distance_m in self._seconds:
            lead_m = np.full(len(passed), np.inf)
            np.minimum.at(lead_m, link, distance_m)
            passed += (before_m < _AT_THE_LINE_M) & (lead_m > before_m + 1)
            before_m = lead_m
        return passed * 60 / len(self._seconds)

    def _minute(self, minutes_ago: int) -> Iterable[_Sample]:
        return islice(self._samples, minutes_ago * _A_MINUTE, (minutes_ago + 1) * _A_MINUTE)

    def _mean(self, samples: Sequence[Ints]) -> Floats:
        links = np.concatenate([np.zeros(0, np.int64), *samples])
        return np.bincount(links, minlength=len(self.network.links)) / max(len(samples), 1)
