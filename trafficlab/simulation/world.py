"""The settings of everything that a controller meets, which benchmarks and trainings share."""

from dataclasses import dataclass, field
from typing import Any

from trafficlab.errors import InputError
from trafficlab.network.source import NetworkSettings
from trafficlab.network.timing import Timing
from trafficlab.parts.checks import check_range, not_one_of
from trafficlab.parts.constructors import TARGET, build_part
from trafficlab.scenarios.build import MAX_SEED
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings, check_duration
from trafficlab.sensing.base import Sensing
from trafficlab.simulation.backends import SIMULATORS

IDEAL = {"name": "ideal", TARGET: "trafficlab.sensing.ideal.Ideal"}


def build_sensing(config: dict[str, Any]) -> Sensing:
    return build_part(Sensing, {key: value for key, value in config.items() if key != "name"}, "sensing")


@dataclass(kw_only=True)
class World:
    network: NetworkSettings = field(default_factory=NetworkSettings)
    scenario: ScenarioSettings = field(default_factory=ScenarioSettings)
    demand: DemandSettings = field(default_factory=DemandSettings)
    timing: Timing = field(default_factory=Timing)
    sensing: dict[str, Any] = field(default_factory=IDEAL.copy)
    """Its `name`, its `_target_` and that one's arguments."""
    simulator: str = "libsumo"
    seed: int = 0
    duration: float | None = None
    """Seconds. By default a .sumocfg's own span, else an hour."""

    def __post_init__(self) -> None:
        if self.simulator not in SIMULATORS:
            raise not_one_of(f"There is no simulator={self.simulator}", self.simulator, SIMULATORS)
        check_range("seed", self.seed, 0, MAX_SEED)
        check_duration(self.duration)


@dataclass(kw_only=True)
class StoredWorld(World):
    """Those of a command that stores what it finds."""

    out: str = "outputs"
    force: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.out.strip():
            raise InputError("out must name a folder")
