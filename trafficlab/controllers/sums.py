"""The two sums that pressures are made of. Each takes a value for every link of the network."""

from collections.abc import Sequence

import numpy as np

from trafficlab.network.model import PRIORITY, Network
from trafficlab.observation import Floats, Signal


class Shown:
    """Keeps, from a table of phases by links, the entries of the phase that each light shows."""

    def __init__(self, network: Network, table: Floats) -> None:
        self._table = table
        self._links = [slice(light.links.start, light.links.stop) for light in network.lights]
        self._phases = [0] * len(network.lights)
        self.by_link = table[0].copy()
        self.cells = np.arange(len(network.lights)) * len(table)
        """Where those phases are in a table of lights by phases, for its `take` and `put`."""

    def update(self, signals: Sequence[Signal]) -> None:
        for light, signal in enumerate(signals):
            if signal.phase != self._phases[light]:
                self._phases[light], links = signal.phase, self._links[light]
                self.by_link[links] = self._table[signal.phase, links]
                self.cells[light] = light * len(self._table) + signal.phase


class Greens:
    """Adds up the links that each phase releases. One that must give way counts for `yielding_weight`."""

    def __init__(self, network: Network, yielding_weight: float = 1.0) -> None:
        self._blank = np.full((len(network.lights), network.most_phases), -np.inf)
        weights = np.zeros((network.most_phases, len(network.links)))
        for row, light in enumerate(network.lights):
            self._blank[row, : len(light.phases)] = 0.0
            for number, phase in enumerate(light.phases):
                for link in phase.links:
                    has_priority = phase.state[link - light.links.start] in PRIORITY
                    weights[number, link] = 1 if has_priority else yielding_weight
        self._lights = np.array([link.light for link in network.links], np.int64)
        phases, self._links = map(np.ascontiguousarray, weights.nonzero())
        self._cells = self._lights[self._links] * network.most_phases + phases
        self._weights = weights[phases, self._links]
        self.shown = Shown(network, weights)

    def by_phase(self, values: Floats) -> Floats:
        """Lights by phases, with -inf where there is no such phase."""
        sums = np.bincount(self._cells, self._weights * values[self._links], self._blank.size)
        return self._blank + sums.reshape(self._blank.shape)

    def by_light(self, values: Floats) -> Floats:
        """The same for the phases that are `shown` alone."""
        return np.asarray(np.bincount(self._lights, self.shown.by_link * values, len(self._blank)), float)


class Downstream:
    def __init__(self, network: Network) -> None:
        pairs = [(number, after) for number, link in enumerate(network.links) for after in link.downstream]
        self._links, self._after = np.array(pairs, np.int64).reshape(-1, 2).T
        self._shares = 1 / np.bincount(self._links)[self._links]

    def mean(self, values: Floats) -> Floats:
        """For each link, the mean over the links of the next stop line, or 0 if there is none."""
        return np.asarray(np.bincount(self._links, self._shares * values[self._after], len(values)), float)
