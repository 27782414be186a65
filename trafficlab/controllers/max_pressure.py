"""Max-Pressure (Varaiya, 2013): serve the phase whose movements have most to gain by going."""

import numpy as np

from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.errors import InputError
from trafficlab.network.model import PRIORITY
from trafficlab.observation import SENSING_RANGE_M, Floats, Observation

_IN_USE_M = 55.0
"""A green is in use while its lead vehicle moves within this distance of the line."""
_YIELDING_WEIGHT = 0.9
"""Prefers the phase that protects a turn to one that only permits it."""
_LEAST_SHARE = 0.1
"""A lone vehicle must not wait at an empty junction for a queue further on."""
_TIE_BREAK = 0.05


class MaxPressure(ScoringController):
    """A movement's pressure is its sensed vehicles, moving or not, less those at the next stop line.

    The theory has changes cost nothing. Here they waste green, so the present phase gets a lead for the
    pressure of its greens that are in use, and nothing for a green whose lead vehicle stands still.

    Args:
        lead: The lead for each unit of that pressure.
        lead_growth: The lead for its square, which lengthens greens near saturation.
        downstream_weight: What each vehicle on the average movement of the next stop line subtracts.
        far_weight: What a vehicle at the edge of the sensing range counts for. Below 1 this is no longer
            plain Max-Pressure, but weighted by position.
    """

    senses_motion = False

    def __init__(
        self,
        lead: float = 3.0,
        lead_growth: float = 0.4,
        downstream_weight: float = 1.0,
        far_weight: float = 1.0,
    ) -> None:
        if min(lead, lead_growth, downstream_weight, far_weight) < 0:
            raise InputError("The settings of Max-Pressure must be 0 or more")
        self.lead = lead
        self.lead_growth = lead_growth
        self.downstream_weight = downstream_weight
        self.far_weight = far_weight

    def start(self, setup: Setup) -> None:
        super().start(setup)
        network = setup.network
        width = self._width = network.most_phases
        feeds = [
            (number, after, self.downstream_weight / len(link.downstream))
            for number, link in enumerate(network.links)
            for after in link.downstream
        ]
        serves = [
            (
                row * width + n,
                link,
                1.0 if phase.state[link - light.links.start] in PRIORITY else _YIELDING_WEIGHT,
            )
            for row, light in enumerate(network.lights)
            for n, phase in enumerate(light.phases)
            for link in sorted(phase.links)
        ]
        self._feeds = _Sparse(feeds, len(network.links))
        self._serves = _Sparse(serves, len(network.lights) * width)
        self._missing = np.array(
            [0.0 if n < len(light.phases) else -np.inf for light in network.lights for n in range(width)]
        )
        self._lead_m = self._out_of_range_m = np.full(len(network.links), np.inf)

    def scores(self, observation: Observation) -> Floats:
        link, distance_m = observation.vehicles[:2]
        weights = None if self.far_weight == 1 else 1 - (1 - self.far_weight) / SENSING_RANGE_M * distance_m
        upstream = np.bincount(link, weights, len(self._lead_m)).astype(np.float64)
        pressure = np.maximum(upstream - self._feeds.times(upstream), _LEAST_SHARE * upstream)
        scores = self._serves.times(pressure) + self._missing

        lead_m = self._out_of_range_m.copy()
        np.minimum.at(lead_m, link, distance_m)
        pressure[lead_m == self._lead_m] = 0
        self._lead_m = lead_m
        flowing = self._serves.times(pressure).tolist()
        pressure[lead_m > _IN_USE_M] = 0
        in_use = self._serves.times(pressure).tolist()
        for light, signal in enumerate(observation.signals):
            n = light * self._width + signal.phase
            scores[n] = flowing[n] + in_use[n] * (self.lead + self.lead_growth * in_use[n]) + _TIE_BREAK
        return scores.reshape(-1, self._width)


class _Sparse:
    """A matrix from (row, column, weight). At these sizes SciPy's spends longer checking than multiplying."""

    def __init__(self, entries: list[tuple[int, int, float]], rows: int) -> None:
        table = np.array(entries, np.float64).reshape(-1, 3)
        self._row, self._column = table[:, 0].astype(np.intp), table[:, 1].astype(np.intp)
        self._weight, self._rows = table[:, 2].copy(), rows

    def times(self, vector: Floats) -> np.ndarray:
        return np.bincount(self._row, vector[self._column] * self._weight, self._rows)
