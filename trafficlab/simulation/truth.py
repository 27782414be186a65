"""What a kind of sensing may ask of a running SUMO. `sensing.base.Truth` says what each call means."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from trafficlab.detections import Loop, Report
from trafficlab.errors import TrafficlabError
from trafficlab.network.xmlfiles import scan
from trafficlab.observation import NOBODY, Observation, Signal, Vehicles
from trafficlab.scenarios.inputs import Fault, Inputs
from trafficlab.sensing.base import Lane
from trafficlab.simulation.backends import direct
from trafficlab.simulation.sensing import Sensors

_GETTERS = "getIDList", "getLaneID", "getLanePosition", "getSpeed", "getLength", "getDistance"


class SumoTruth:
    def __init__(self, api: Any, inputs: Inputs, sensors: Sensors, signals: Sequence[Signal]) -> None:
        """`signals` is kept up to date by its owner."""
        self._api, self._inputs, self._sensors, self._signals = api, inputs, sensors, signals
        self._vehicles = vehicles = direct(api, "vehicle", *_GETTERS)
        self.position_m, self.speed_mps = vehicles.getLanePosition, vehicles.getSpeed
        self.length_m, self.odometer_m = vehicles.getLength, vehicles.getDistance
        self.faults: Sequence[Fault] = inputs.faults

    def bare(self) -> Observation:
        return self._observation(NOBODY)

    def exact(self, motion: bool = True) -> Observation:
        sensors = self._sensors
        vehicles, turning = sensors.vehicles(motion), sensors.turning() if motion else ()
        read_motion = None if motion else partial(self._motion_at, sensors.now_s)
        return self._observation(vehicles, turning, *sensors.labels(), None, read_motion)

    def _observation(self, vehicles: Vehicles, *sensed: Any) -> Observation:
        """`sensed` has the fields from `turning` on."""
        sensors, now_s = self._sensors, self._sensors.now_s
        reported = sensors.waiting, sensors.emergencies(), sensors.incidents()
        messages = self._inputs.messages_by(now_s)
        return Observation(now_s, tuple(self._signals), vehicles, *reported, *sensed, messages=messages)  # type: ignore[misc]

    def _motion_at(self, time_s: float) -> Vehicles:
        if time_s != self._sensors.now_s:
            raise TrafficlabError("with_motion() works only in the second of its observation")
        return self._sensors.vehicles(motion=True)

    def reports(self, connected: Callable[[str], bool]) -> list[Report]:
        return self._sensors.reports(connected)

    def whereabouts(self) -> Iterable[tuple[str, str]]:
        vehicles = self._vehicles.getIDList()
        return zip(vehicles, map(self._vehicles.getLaneID, vehicles), strict=True)

    def lanes(self) -> dict[str, Lane]:
        api = self._api.lane
        return {
            lane: Lane(
                api.getEdgeID(lane),
                api.getLength(lane),
                tuple(api.getAllowed(lane)) != ("pedestrian",),
                tuple((via or onto, turn) for onto, _, _, _, via, _, turn, _ in api.getLinks(lane)),
            )
            for lane in api.getIDList()
        }

    def own_loops(self) -> list[Loop]:
        """SUMO's own list has those that it builds for actuated programs, too."""
        loops: list[Loop] = []

        def visit(file: Path, tag: str, attributes: dict[str, str]) -> None:
            if tag == "include":
                scan(included := file.parent / attributes["href"], partial(visit, included))
            elif tag in ("inductionLoop", "e1Detector", "laneAreaDetector", "e2Detector"):
                name, is_area = attributes["id"], tag in ("laneAreaDetector", "e2Detector")
                api = self._api.lanearea if is_area else self._api.inductionloop
                length_m = api.getLength(name) if is_area else float(attributes.get("length", 0))
                # Of an area over several lanes, SUMO gives the last lane and the position on the first.
                lane = (attributes.get("lanes") or api.getLaneID(name)).split()[0]
                loops.append(Loop(lane, api.getPosition(name), api.getPosition(name) + length_m))

        for file in self._inputs.additional_files:
            scan(file, partial(visit, file))
        return list(dict.fromkeys(loops))
