"""What happens in an episode, and how much traffic there is."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trafficlab import configs
from trafficlab.errors import InputError
from trafficlab.parts.checks import check_range, not_one_of
from trafficlab.parts.constructors import TARGET, build_part
from trafficlab.scenarios import events
from trafficlab.scenarios.demand import DEMAND_LEVELS
from trafficlab.scenarios.placed import MAX_DURATION_S
from trafficlab.scenarios.stage import Event

DEFAULT_DURATION_S = 3600.0
MAX_EVENTS = 1000
SCENARIOS = ("normal", "emergency", "incident", "pedestrian", "rush_hour", "closure", "dispatch")
"""Those that we ship, in the order in which tables show them."""
_KEYS = {
    "emergency_vehicles": ("emergency", "vehicles", 0, 10_000),
    "incidents": ("blockage", "places", 0, 100),
    "crowd": ("crowd", "people", 0, 100_000),
    "incident_s": ("blockage", "for_s", 1, MAX_DURATION_S),
    "report_delay_s": ("blockage", "report_delay_s", 0, MAX_DURATION_S),
    "crowd_crossings": ("crowd", "crossings", 1, 1000),
}
"""The kind of event and the argument that each key sets, and its range."""
_COUNTS = ("vehicles", "places", "people")
"""These also add the event, or at 0 remove it."""


def check_duration(duration_s: float | None) -> None:
    check_range("duration", duration_s, 1, MAX_DURATION_S)


@dataclass
class ScenarioSettings:
    """`name` alone gives a scenario that we ship. What is left at None follows its file."""

    name: str = "normal"
    emergency_vehicles: int | None = None
    incidents: int | None = None
    incident_s: float | None = None
    report_delay_s: float | None = None
    crowd: int | None = None
    crowd_crossings: int | None = None
    events: list[Any] | None = None
    """Dictionaries of a `kind` or a `_target_`, and its arguments."""
    profile: dict[float, float] | None = None
    """Multiples of the demand, from each second on."""

    def __post_init__(self) -> None:
        is_own = self.name not in SCENARIOS and (self.events, self.profile) != (None, None)
        if None in (self.events, self.profile) and not is_own:
            shipped = configs.choice("scenario", self.name)
            self.events = shipped.get("events") if self.events is None else self.events
            self.profile = shipped.get("profile") if self.profile is None else self.profile
        self.events = list(self.events or ())
        self.profile = {float(at_s): float(factor) for at_s, factor in (self.profile or {}).items()}
        for key, rows in ("events", self.events), ("profile", self.profile):
            if len(rows) > MAX_EVENTS:
                raise InputError(f"scenario.{key} has more than the limit of {MAX_EVENTS} entries")
        for number, row in enumerate(self.events):
            if not isinstance(row, dict):
                raise InputError(
                    f"scenario.events.{number} must be like {{kind: crowd, at_s: 60}}, not {row!r}"
                )
        for at_s, factor in self.profile.items():
            check_range("A time in scenario.profile", at_s, 0, MAX_DURATION_S)
            check_range(f"scenario.profile at {at_s:g} s", factor, 0, 10)
        for key, (_, _, least, most) in _KEYS.items():
            check_range(f"scenario.{key}", getattr(self, key), least, most)

    def parts(self) -> list[Event]:
        """The events, with the keys above written into them."""
        rows = self.events or []
        if self.report_delay_s is not None:
            delay = {"report_delay_s": self.report_delay_s}
            rows = [row | delay if row.get("kind") == "closure" else row for row in rows]
        for key, (kind, argument, _, _) in _KEYS.items():
            if (value := getattr(self, key)) is not None:
                if argument in _COUNTS and all(row.get("kind") != kind for row in rows):
                    rows = [*rows, {"kind": kind} | ({"crossings": 3} if kind == "crowd" else {})]
                rows = [row | {argument: value} if row.get("kind") == kind else row for row in rows]
                rows = [row for row in rows if row.get("kind") != kind or value or argument not in _COUNTS]
        return [_event(row, f"scenario.events.{number}") for number, row in enumerate(rows)]


def _event(row: dict[str, Any], key: str) -> Event:
    if TARGET not in row:
        kind, kinds = str(row.get("kind", "")), [each.name for each in pkgutil.iter_modules(events.__path__)]
        if kind not in kinds:
            raise not_one_of(f"{key} needs a `{TARGET}` or a `kind`, not {kind!r}", kind, kinds)
        row = {name: value for name, value in row.items() if name != "kind"}
        row[TARGET] = f"{events.__name__}.{kind}.{kind.title().replace('_', '')}"
    return build_part(Event, row, key)


@dataclass
class DemandSettings:
    """Generated traffic. A .sumocfg brings its own, unless there are counts."""

    name: str = "medium"
    scale: float = 1.0
    """Multiplies the vehicles of the named level."""
    walkers_per_crossing_ph: float = 15.0
    counts: str | None = None
    """A CSV of turning counts, which the vehicles then follow."""

    def __post_init__(self) -> None:
        if self.name not in DEMAND_LEVELS:
            raise InputError(f"demand.name must be one of {', '.join(DEMAND_LEVELS)}, not {self.name!r}")
        check_range("demand.scale", self.scale, 0.01, 10)
        check_range("demand.walkers_per_crossing_ph", self.walkers_per_crossing_ph, 0, 1000)

    @property
    def files(self) -> list[Path]:
        return [Path(self.counts).expanduser().absolute()] if self.counts else []

    @property
    def factor(self) -> float:
        """Vehicles as a multiple of `medium`."""
        return DEMAND_LEVELS[self.name] * self.scale
