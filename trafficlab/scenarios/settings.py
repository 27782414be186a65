"""What happens in an episode, and how much traffic there is."""

from dataclasses import dataclass

from trafficlab.errors import InputError

SCENARIOS = ("normal", "emergency", "incident", "pedestrian")
DEMAND_LEVELS = {"medium": 1.0, "low": 0.5, "high": 1.4}
DEFAULT_DURATION_S = 3600.0
MAX_DURATION_S = 7 * 86400.0
EVS_AN_HOUR = 12


def _check_range(key: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise InputError(f"{key} must be between {least:g} and {most:g}, not {value}")


def check_duration(duration_s: float | None) -> None:
    _check_range("duration", duration_s, 1, MAX_DURATION_S)


@dataclass
class ScenarioSettings:
    """`name` alone gives a whole scenario. A count left at None follows the name; set, it mixes them."""

    name: str = "normal"
    emergency_vehicles: int | None = None
    """How many in the episode. `emergency` has 12 an hour, and at least 3."""
    incidents: int | None = None
    """How many lanes are blocked at once. `incident` has 1."""
    incident_s: float = 600.0
    """How long a lane stays blocked. At most half of the episode is used."""
    report_delay_s: float = 60.0
    crowd: int | None = None
    """How many more people cross in the episode. `pedestrian` has 900 an hour."""
    crowd_crossings: int = 3

    def __post_init__(self) -> None:
        if self.name not in SCENARIOS:
            raise InputError(f"scenario.name must be one of {', '.join(SCENARIOS)}, not {self.name!r}")
        _check_range("scenario.emergency_vehicles", self.emergency_vehicles, 0, 10_000)
        _check_range("scenario.incidents", self.incidents, 0, 100)
        _check_range("scenario.incident_s", self.incident_s, 1, MAX_DURATION_S)
        _check_range("scenario.report_delay_s", self.report_delay_s, 0, MAX_DURATION_S)
        _check_range("scenario.crowd", self.crowd, 0, 100_000)
        _check_range("scenario.crowd_crossings", self.crowd_crossings, 1, 1000)

    def ev_count(self, span_s: float) -> int:
        return self._count(self.emergency_vehicles, "emergency", max(3, round(EVS_AN_HOUR * span_s / 3600)))

    def incident_count(self) -> int:
        return self._count(self.incidents, "incident", 1)

    def crowd_size(self, span_s: float) -> int:
        return self._count(self.crowd, "pedestrian", max(1, round(900 * span_s / 3600)))

    def _count(self, chosen: int | None, scenario: str, preset: int) -> int:
        if chosen is not None:
            return chosen
        return preset if self.name == scenario else 0


@dataclass
class DemandSettings:
    """Generated traffic. A .sumocfg brings its own."""

    name: str = "medium"
    scale: float = 1.0
    """Multiplies the vehicles of the named level."""
    walkers_per_crossing_ph: float = 15.0

    def __post_init__(self) -> None:
        if self.name not in DEMAND_LEVELS:
            raise InputError(f"demand.name must be one of {', '.join(DEMAND_LEVELS)}, not {self.name!r}")
        _check_range("demand.scale", self.scale, 0.01, 10)
        _check_range("demand.walkers_per_crossing_ph", self.walkers_per_crossing_ph, 0, 1000)

    @property
    def factor(self) -> float:
        """Vehicles as a multiple of `medium`."""
        return DEMAND_LEVELS[self.name] * self.scale
