"""The SUMO input of one episode after another."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from trafficlab.network.source import NETWORKS, NetworkSettings
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.inputs import Inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings

FIRST_DRAWN_SEED = 10_000
"""Seeds that are drawn at random start here, clear of those for benchmarks and validation."""


class Episodes:
    """Builds inputs in a temporary folder that does not grow, however long the training."""

    def __init__(
        self,
        network: NetworkSettings | str | Path,
        scenario: ScenarioSettings | str,
        demand: DemandSettings | str,
        duration_s: float | None,
    ) -> None:
        if not isinstance(network, NetworkSettings):
            named = isinstance(network, str) and network in NETWORKS
            network = NetworkSettings(str(network)) if named else NetworkSettings("custom", str(network))
        self._network = network
        self._scenario = ScenarioSettings(scenario) if isinstance(scenario, str) else scenario
        self._demand = DemandSettings(demand) if isinstance(demand, str) else demand
        self._duration_s = duration_s
        self._scratch = tempfile.TemporaryDirectory(prefix="trafficlab-")
        self._store = Path(self._scratch.name)
        inputs = self._build(0, self._demand)
        self._shared = set(self._store.iterdir())
        self.network = inputs.read_network()

    def inputs(self, seed: int, demand_scale: float = 1.0) -> Inputs:
        """The files of the episode before are deleted."""
        for folder in set(self._store.iterdir()) - self._shared:
            shutil.rmtree(folder)
        return self._build(seed, replace(self._demand, scale=self._demand.scale * demand_scale))

    def _build(self, seed: int, demand: DemandSettings) -> Inputs:
        return build_inputs(self._network, self._scenario, demand, seed, self._duration_s, self._store)
