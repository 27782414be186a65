"""Max-Pressure (Varaiya, 2013): serve the phase whose movements have most to gain by going."""

from typing import ClassVar

import numpy as np

from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.controllers.leaders import AT_THE_LINE_M, Leaders
from trafficlab.controllers.sums import Downstream, Greens
from trafficlab.errors import InputError
from trafficlab.observation import SENSING_RANGE_M, Floats, Observation

_YIELDING_WEIGHT = 0.9
"""Prefers the phase that protects a turn to one that only permits it."""
_LEAST_SHARE = 0.1
"""A lone vehicle must not wait at an empty junction for a queue further on."""
_TIE_BREAK = 0.05


class MaxPressure(ScoringController):
    """A movement's pressure is its sensed vehicles, moving or not, less those at the next stop line.

    The theory has changes cost nothing. Here they waste green, so the present phase gets a lead for the
    pressure of its greens that are in use, and nothing for a green whose lead vehicle stands still,
    unless it is only slow to start.

    Args:
        lead: The lead for each unit of that pressure.
        lead_growth: The lead for its square, which lengthens greens near saturation.
        downstream_weight: What each vehicle on the average movement of the next stop line subtracts.
        far_weight: What a vehicle at the edge of the sensing range counts for. Below 1 this is no longer
            plain Max-Pressure, but weighted by position.
    """

    senses_motion = False
    search_space: ClassVar = {
        "lead": (0.0, 10.0),
        "lead_growth": {"low": 0.02, "high": 4.0, "log": True},
        "downstream_weight": (0.0, 2.0),
        "far_weight": (0.0, 1.0),
    }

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
        self._leaders = Leaders(network)
        self._greens = Greens(network, _YIELDING_WEIGHT)
        self._downstream = Downstream(network)

    def scores(self, observation: Observation) -> Floats:
        vehicles, leaders, greens = observation.vehicles, self._leaders, self._greens
        leaders.update(observation)
        greens.shown.update(observation.signals)
        fade = 1 - self.far_weight
        counts = 1 - fade * vehicles.distance_m / SENSING_RANGE_M if fade else None
        upstream = np.bincount(vehicles.link, counts, len(self.setup.network.links)).astype(float)
        downstream = self.downstream_weight * self._downstream.mean(upstream)
        pressure = np.maximum(upstream - downstream, _LEAST_SHARE * upstream)
        scores = greens.by_phase(pressure)

        usable = pressure * (leaders.moved | leaders.starting)
        in_use = greens.by_light(usable * (leaders.distance_m <= AT_THE_LINE_M))
        lead = in_use * (self.lead + self.lead_growth * in_use) + _TIE_BREAK
        scores.put(greens.shown.cells, greens.by_light(usable) + lead)
        return scores
