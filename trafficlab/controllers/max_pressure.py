"""Max-Pressure (Varaiya, 2013): serve the phase whose movements have most to gain by going."""

import numpy as np

from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.observation import Floats, Observation


class MaxPressure(ScoringController):
    """A movement's pressure is its sensed vehicles, moving or not, less those at the next stop line.

    Args:
        switch_cost: The lead in vehicles that another phase needs, since a change wastes green.
        switch_share: A further lead, as a share of the present phase's pressure.
        downstream_weight: What one vehicle on the average movement of the next stop line subtracts.
        yielding_weight: What a movement's pressure counts for in a phase where it must give way.
    """

    senses_motion = False

    def __init__(
        self,
        switch_cost: float = 0.05,
        switch_share: float = 1.0,
        downstream_weight: float = 0.5,
        yielding_weight: float = 0.7,
    ) -> None:
        self.switch_cost = switch_cost
        self.switch_share = switch_share
        self.downstream_weight = downstream_weight
        self.yielding_weight = yielding_weight

    def start(self, setup: Setup) -> None:
        super().start(setup)
        network = setup.network
        width = network.most_phases
        self._links = len(network.links)
        feeds = [
            (number, after, self.downstream_weight / len(link.downstream))
            for number, link in enumerate(network.links)
            for after in link.downstream
        ]
        serves = [
            (
                row * width + column,
                link,
                1.0 if phase.state[link - light.links.start] in "GO" else self.yielding_weight,
            )
            for row, light in enumerate(network.lights)
            for column, phase in enumerate(light.phases)
            for link in sorted(phase.links)
        ]
        self._feeds, self._serves = _Sparse(feeds, self._links), _Sparse(serves, len(network.lights) * width)
        self._missing = np.array(
            [[0.0 if n < len(light.phases) else -np.inf for n in range(width)] for light in network.lights]
        ).reshape(-1, width)
        self._rows = np.arange(len(network.lights)) * width

    def scores(self, observation: Observation) -> Floats:
        upstream = np.bincount(observation.vehicles.link, minlength=self._links).astype(np.float64)
        # The floor keeps a lone vehicle from waiting at an empty junction for a queue further on.
        pressure = np.maximum(upstream - self._feeds.times(upstream), 0.1 * upstream)
        scores = self._serves.times(pressure)
        present = self._rows + [signal.phase for signal in observation.signals]
        scores[present] = scores[present] * (1 + self.switch_share) + self.switch_cost
        return scores.reshape(self._missing.shape) + self._missing


class _Sparse:
    """A matrix from (row, column, weight). At these sizes SciPy's spends longer checking than multiplying."""

    def __init__(self, entries: list[tuple[int, int, float]], rows: int) -> None:
        table = np.array(entries, np.float64).reshape(-1, 3)
        self._row, self._column = table[:, 0].astype(np.intp), table[:, 1].astype(np.intp)
        self._weight, self._rows = table[:, 2].copy(), rows

    def times(self, vector: Floats) -> Floats:
        product = np.bincount(self._row, vector[self._column] * self._weight, self._rows)
        return product.astype(np.float64, copy=False)
