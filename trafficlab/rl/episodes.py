"""The SUMO input of one episode after another."""

import os
import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

from trafficlab.errors import InputError
from trafficlab.network.source import NETWORKS, NetworkSettings
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.inputs import Inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings

FIRST_DRAWN_SEED = 10_000
"""Seeds that are drawn at random start here, clear of those for benchmarks and validation."""


def _settings_of(network: str | Path) -> NetworkSettings:
    if isinstance(network, str) and network in NETWORKS:
        return NetworkSettings(network)
    path = Path(network).expanduser().absolute()  # Tuning libraries change the working directory.
    if not path.exists():
        names = ", ".join(name for name in NETWORKS if name != "custom")
        raise InputError(f"{path} does not exist. A network is a file, or one of {names}")
    return NetworkSettings("custom", str(path))


def _remove(folder: Path, owner_pid: int) -> None:
    if os.getpid() == owner_pid:  # A forked process inherits the duty, but not the folder.
        shutil.rmtree(folder, ignore_errors=True)


class Episodes:
    """Builds inputs in a temporary folder that does not grow, however long the training.

    A copy, whether pickled or forked, makes a folder of its own: each deletes what the others would read.
    """

    _owner_pid: int | None = None

    def __init__(
        self,
        network: NetworkSettings | str | Path,
        scenario: ScenarioSettings | str,
        demand: DemandSettings | str,
        duration_s: float | None,
    ) -> None:
        if not isinstance(network, NetworkSettings):
            network = _settings_of(network)
        self._network = network
        self._scenario = ScenarioSettings(scenario) if isinstance(scenario, str) else scenario
        self._demand = DemandSettings(demand) if isinstance(demand, str) else demand
        self._duration_s = duration_s
        self.network = self._open().read_network()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_owner_pid": None, "_cleanup": None}

    def close(self) -> None:
        """Delete the folder. The next episode, if there is one, makes another."""
        if self._owner_pid:
            self._owner_pid = None
            self._cleanup()

    def inputs(self, seed: int, demand_scale: float = 1.0) -> Inputs:
        """The files of the episode before are deleted."""
        if self._owner_pid != os.getpid():
            self._open()
        for folder in set(self._store.iterdir()) - self._shared:
            shutil.rmtree(folder)
        return self._build(seed, replace(self._demand, scale=self._demand.scale * demand_scale))

    def _open(self) -> Inputs:
        self._store = Path(tempfile.mkdtemp(prefix="trafficlab-"))
        self._cleanup = weakref.finalize(self, _remove, self._store, os.getpid())
        inputs = self._build(0, self._demand)
        self._shared = set(self._store.glob("[!.]*"))  # Not the hidden locks, which each episode adds to.
        self._owner_pid = os.getpid()
        return inputs

    def _build(self, seed: int, demand: DemandSettings) -> Inputs:
        return build_inputs(self._network, self._scenario, demand, seed, self._duration_s, self._store)
