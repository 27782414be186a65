"""Run a finished episode again from its inputs and its signal log, with no controller and no model."""

import gzip
import math
import re
import tempfile
from array import array
from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from trafficlab.controllers.native import Native
from trafficlab.network.store import readable_by_sumo
from trafficlab.network.xmlfiles import top_elements
from trafficlab.report.geometry import input_files
from trafficlab.results.run_folder import SIGNALS, SUMO_CONFIG, TRIPINFO, Run
from trafficlab.scenarios.inputs import Inputs
from trafficlab.simulation.episode import Simulation
from trafficlab.simulation.roster import Roster

MOST_POSITIONS = 3_000_000
"""About how many a page holds. A longer or busier run is sampled less often than each second."""
_LOG_ROUNDING_S = 0.0051
_SWITCH = re.compile(
    r'<tlsState time="(?P<time>[^"]*)" id="(?P<light>.*)" programID=".* state="(?P<state>\w*)"'
)
"""SUMO does not escape a light's id in this file, so it is not always XML."""

SignalLog = Mapping[str, list[tuple[float, str]]]
"""For each light's id, its states with the time at which each began."""


class Traveller(NamedTuple):
    id: str
    kind: str
    """car, ev, incident, walker, or event for an event's own vehicle."""
    length_m: float
    width_m: float


@dataclass
class Tracks:
    """Where everybody was in each frame."""

    stand_in_type: str
    times_s: list[float] = field(default_factory=list)
    travellers: list[Traveller] = field(default_factory=list)
    _numbers: tuple[dict[str, int], dict[str, int]] = field(default_factory=lambda: ({}, {}))
    _counts: list[int] = field(default_factory=list)
    _who: array[int] = field(default_factory=lambda: array("i"))
    _points_m: array[float] = field(default_factory=lambda: array("d"))
    _headings_deg: array[float] = field(default_factory=lambda: array("f"))

    def sample(self, api: Any, time_s: float) -> None:
        before = len(self._who)
        for domain, numbers in zip((api.vehicle, api.person), self._numbers, strict=True):
            names = domain.getIDList()
            for name in names:
                if name not in numbers:
                    numbers[name] = len(self.travellers)
                    self.travellers.append(_traveller(api, domain, name, self.stand_in_type))
            self._who.extend(map(numbers.__getitem__, names))
            self._points_m.extend(chain.from_iterable(map(domain.getPosition, names)))
            self._headings_deg.extend(map(domain.getAngle, names))
        self.times_s.append(time_s)
        self._counts.append(len(self._who) - before)

    def columns(self) -> np.ndarray:
        """Traveller, frame, x and y in decimetres, and heading in degrees, sorted by traveller and frame."""
        frames = np.repeat(np.arange(len(self._counts)), self._counts)
        x_dm, y_dm = np.array(self._points_m).reshape(-1, 2).T * 10
        columns = np.array([self._who, frames, x_dm, y_dm, self._headings_deg])
        columns = columns[:, np.abs(x_dm) < 2**30]  # SUMO's mark for somebody who is not on the road.
        return np.rint(columns[:, np.argsort(columns[0], kind="stable")]).astype("<i4")


def _traveller(api: Any, domain: Any, name: str, stand_in_type: str) -> Traveller:
    if domain is api.person:
        kind = "walker"
    elif domain.getTypeID(name) == stand_in_type:
        kind = "incident"
    else:
        kind = "ev" if domain.getVehicleClass(name) == "emergency" else "car"
    return Traveller(name, kind, domain.getLength(name), domain.getWidth(name))


def vehicle_seconds(run: Run) -> float:
    return (run.result.metrics.get("vehicles") or 0) * (run.result.metrics.get("travel_time_s") or 0)


def read_signals(run: Run) -> SignalLog:
    log: dict[str, list[tuple[float, str]]] = defaultdict(list)
    with gzip.open(run.file(SIGNALS), "rt", encoding="utf-8") as file:
        for switch in filter(None, map(_SWITCH.search, file)):
            log[switch["light"]].append((float(switch["time"]), switch["state"]))
    return log


def stored_inputs(run: Run) -> Inputs:
    episode, out = run.episode(), run.folder.resolve().parents[1]

    def for_sumo(path: Path) -> Path:
        return readable_by_sumo(out) / path.relative_to(out) if path.is_relative_to(out) else path

    return Inputs(
        for_sumo((run.folder / SUMO_CONFIG).resolve()),
        input_files(run, "net-file")[0],
        input_files(run, "route-files"),
        tuple(map(for_sumo, input_files(run, "additional-files"))),
        run.identity.seed,
        episode["begin_s"],
        episode["end_s"],
        leave_alone=tuple(run.result.settings["network"]["leave_alone"]),
    )


def rebuild(run: Run, inputs: Inputs, signals: SignalLog) -> tuple[Tracks, str]:
    """The tracks, and a sentence on how their trips differ from the stored ones, if they do."""
    untouched = run.result.settings["controller"]["_target_"] == f"{Native.__module__}.{Native.__name__}"
    lights = [] if untouched else run.episode()["lights"]
    switches = deque(
        sorted(((t, light, state) for light in lights for t, state in signals[light]), key=lambda row: row[0])
    )
    stride = max(1, math.ceil(vehicle_seconds(run) / MOST_POSITIONS))
    tracks, ticks = Tracks(Roster.of_episode(run.episode()).stand_in_type), 0
    with tempfile.TemporaryDirectory(prefix="trafficlab-") as scratch:
        with Simulation(inputs, Path(scratch), take_over=lights) as simulation:
            tracks.sample(simulation.api, simulation.time_s)
            while not simulation.done:
                _switch_until(simulation, switches)
                simulation.step()
                ticks += 1
                if ticks % stride == 0 or simulation.done:
                    tracks.sample(simulation.api, simulation.time_s)
        return tracks, _difference(run.folder / TRIPINFO, Path(scratch) / TRIPINFO)


def _switch_until(simulation: Simulation, switches: deque[tuple[float, str, str]]) -> None:
    """Apply the coming tick's switches. With short steps, a program that SUMO ran may switch within one."""
    while switches and switches[0][0] < simulation.time_s + simulation.tick_s - _LOG_ROUNDING_S:
        time_s, light, state = switches.popleft()
        while simulation.api.simulation.getTime() < time_s - _LOG_ROUNDING_S:
            simulation.api.simulationStep()
        simulation.show(light, state)


def _movement(trip: Element) -> list[dict[str, str]]:
    """The rebuild spares itself the emission model, which moves nobody."""
    return [part.attrib | {"devices": ""} for part in trip.iter() if part.tag != "emissions"]


def _difference(stored: Path, rebuilt: Path) -> str:
    was, now = (
        {(trip.tag, trip.get("id")): _movement(trip) for trip in top_elements(path)}
        for path in (stored, rebuilt)
    )
    everybody = was.keys() | now.keys()
    if not (differing := sum(was.get(key) != now.get(key) for key in everybody)):
        return ""
    return (
        f"This is not the traffic that was scored: {differing:,} of {len(everybody):,} rebuilt trips differ "
        "from the stored ones. The run's inputs were edited, or SUMO is another version or build. "
        "The signals, directives and calls are the recorded ones."
    )
