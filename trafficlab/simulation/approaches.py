"""Follow vehicles up to their stop lines while asking SUMO as little as possible.

Asking for a vehicle's next lights costs a third of moving it. So that is asked once for each lane that it
takes, its odometer gives the distance in between, and a vehicle far from any light is let sleep. A route
or a stop can change on one lane too, so those who stand are asked again every few seconds.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from trafficlab.detections import Report
from trafficlab.network.model import Network
from trafficlab.observation import HALTED_MPS, NOBODY, SENSING_RANGE_M, Floats, Ints, Vehicles
from trafficlab.safety.rings import Traffic
from trafficlab.simulation.backends import direct

_GETTERS = "getLaneID", "getDistance", "getNextTLS", "getSpeed", "getWaitingTime", "getStops", "getStopState"
_REVIEW_EVERY_S = 10
_AT_THE_LINE_M = 5.0
_STOPPED = 1
_SPEEDING = 1.5
"""Nobody is expected to pass the highest speed limit by more than this factor."""
_LONGEST_SLEEP_S = 20
"""Rerouting or leaving a car park can put a light ahead of a vehicle that had none."""


@dataclass(slots=True)
class _Followed:
    id: str
    kind: str
    line: str
    space_m: float
    lane: str | None = None
    """The one on which the rest was read, or None if it must be read again."""
    link: int = -1
    line_m: float = 0.0
    """What its odometer will show at the line of that link."""
    then_link: int = -1
    then_m: float = 0.0


def _floats(values: Sequence[float]) -> Floats:
    """Read-only, like a `column`, in a third of the time."""
    return np.frombuffer(struct.pack(f"{len(values)}d", *values))


def _ints(values: Sequence[int]) -> Ints:
    return np.frombuffer(struct.pack(f"{len(values)}q", *values), np.int64)


class Approaches:
    def __init__(self, api: Any, network: Network, tick_s: float) -> None:
        self._api = direct(api, "vehicle", *_GETTERS, "getLanePosition", "getLength", "getMinGap", "getLine")
        self._first_link = {light.id: light.links.start for light in network.lights}
        # SUMO leaves a signal inside a junction out of a vehicle's next lights.
        self._inner_lines = {
            movement.from_lane: (number, api.lane.getLength(movement.from_lane))
            for number, link in enumerate(network.links)
            for movement in link.movements
            if movement.from_lane.startswith(":")
        }
        # SUMO splits a way through a junction where those who give way wait.
        self._waiting_places = {
            movement.inside_lanes[0]: number
            for number, link in enumerate(network.links)
            for movement in link.movements
            if len(movement.inside_lanes) > 1
        }
        self._entered: dict[str, int] = {}
        """Those of them that may not be empty."""
        self._lanes = direct(api, "lane", "getLastStepHaltingNumber", "getLastStepVehicleNumber")
        self._tick, self._longest_sleep = 0, int(_LONGEST_SLEEP_S / tick_s)
        self._review_ticks = round(_REVIEW_EVERY_S / tick_s) or 1
        self._tick_m = network.top_speed_mps * _SPEEDING * tick_s
        self._awake: dict[str, _Followed] = {}
        self._asleep: dict[str, _Followed] = {}
        self._alarms: dict[int, list[str]] = defaultdict(list)
        self._with_stops: dict[str, None] = {}
        self._near: list[_Followed] = []
        self._read: Vehicles | None = None
        self.stood_s: dict[int, float] = {}
        """The longest wait at the line of each link, as of the last review."""

    def add(self, vehicle: str, kind: str) -> None:
        api = self._api
        space_m = api.getLength(vehicle) + api.getMinGap(vehicle)
        self._awake[vehicle] = _Followed(vehicle, kind, api.getLine(vehicle), space_m)
        if api.getStops(vehicle, 1):
            self._with_stops[vehicle] = None

    def remove(self, vehicle: str) -> None:
        for known in (self._awake, self._asleep, self._with_stops):
            known.pop(vehicle, None)

    def next_tick(self) -> None:
        self._tick += 1
        self._read = None
        for vehicle in self._alarms.pop(self._tick, ()):
            if each := self._asleep.pop(vehicle, None):
                self._awake[vehicle], each.lane = each, None
        if not self._tick % self._review_ticks:
            self._review()

    def _review(self) -> None:
        api = self._api
        self.stood_s = {}
        for each in self._near:
            if (vehicle := each.id) in self._awake and api.getSpeed(vehicle) <= HALTED_MPS:
                is_known = each.lane is not None and each.link >= 0
                if is_known and each.line_m - api.getDistance(vehicle) < _AT_THE_LINE_M:
                    self.stood_s[each.link] = max(
                        self.stood_s.get(each.link, 0.0), api.getWaitingTime(vehicle)
                    )
                each.lane = None
                if api.getStopState(vehicle) & _STOPPED:  # A taxi's or a car park's, added on the way.
                    self._with_stops[vehicle] = None

    def vehicles(self, motion: bool) -> Vehicles:
        self._read = read = self._read or self._locate()
        if not motion:
            return read
        near = self._near
        speeds_mps, waits_s = self._motion(near)
        thens = _ints([each.then_link for each in near]), _floats([each.then_m for each in near])
        return Vehicles(read.link, read.distance_m, _floats(speeds_mps), _floats(waits_s), *thens)

    def labels(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The classes and lines of the vehicles last read."""
        return tuple([each.kind for each in self._near]), tuple([each.line for each in self._near])

    def reports(self, connected: Callable[[str], bool]) -> list[Report]:
        near, distances_m = self._in_range(
            {name: each for name, each in self._awake.items() if connected(name)}
        )
        return [
            Report(
                v.id,
                v.lane or "",
                v.link,
                distance_m,
                speed_mps,
                wait_s,
                v.then_link,
                v.then_m,
                v.kind,
                v.line,
            )
            for v, distance_m, speed_mps, wait_s in zip(near, distances_m, *self._motion(near), strict=True)
        ]

    def traffic(self) -> Traffic:
        read = self.vehicles(motion=False)
        return read.link, read.distance_m, _floats([each.space_m for each in self._near])

    def giving_way(self) -> list[tuple[int, str]]:
        """The links, and their lanes inside the junction, on which a turner stands."""
        self.vehicles(motion=False)
        lanes, entered = self._lanes, self._entered
        self._entered = {lane: entered[lane] for lane in filter(lanes.getLastStepVehicleNumber, entered)}
        return sorted((entered[lane], lane) for lane in filter(lanes.getLastStepHaltingNumber, self._entered))

    def bound_for(self, link: int, within_m: float) -> int:
        """How many vehicles are that near a link's line, even with another light in between."""
        count = 0
        for distance_m, each in zip(self.vehicles(False).distance_m.tolist(), self._near, strict=True):
            if distance_m < within_m:
                count += each.link == link or (each.then_link == link and distance_m + each.then_m < within_m)
        return count

    def _motion(self, vehicles: Sequence[_Followed]) -> tuple[list[float], list[float]]:
        """Their speeds and waits."""
        speed_of, wait_of = self._api.getSpeed, self._api.getWaitingTime
        speeds_mps = [speed_of(each.id) for each in vehicles]
        pairs = zip(vehicles, speeds_mps, strict=True)
        return speeds_mps, [wait_of(each.id) if speed_mps <= HALTED_MPS else 0.0 for each, speed_mps in pairs]

    def _locate(self) -> Vehicles:
        self._near, distances_m = self._in_range(self._awake)
        return Vehicles(_ints([each.link for each in self._near]), _floats(distances_m), *NOBODY[2:])

    def _in_range(self, vehicles: dict[str, _Followed]) -> tuple[list[_Followed], list[float]]:
        """Those of them, and their distances. The far ones fall asleep."""
        api = self._api
        if stopped := [v for v in self._with_stops if v in vehicles and api.getStopState(v) & _STOPPED]:
            vehicles = vehicles.copy()
            for vehicle in stopped:
                del vehicles[vehicle]
        near, distances_m, far = [], [], []
        readings = map(api.getLaneID, vehicles), map(api.getDistance, vehicles)
        for each, lane, odometer_m in zip(vehicles.values(), *readings, strict=True):
            if lane != each.lane:
                self._read_way(each, lane, odometer_m)
            distance_m = each.line_m - odometer_m
            if distance_m <= SENSING_RANGE_M:
                near.append(each)
                distances_m.append(distance_m)
            elif (ticks := (distance_m - SENSING_RANGE_M) / self._tick_m) >= 3:
                far.append((each.id, ticks))
        for vehicle, ticks in far:
            self._asleep[vehicle] = self._awake.pop(vehicle)
            self._alarms[self._tick + int(min(ticks, self._longest_sleep))].append(vehicle)
        return near, distances_m

    def _read_way(self, vehicle: _Followed, lane: str, odometer_m: float) -> None:
        first_link, link, line_m = self._first_link, -1, np.inf
        vehicle.then_link, vehicle.then_m = -1, 0.0
        if lane in self._waiting_places:
            self._entered[lane] = self._waiting_places[lane]
        if lane in self._inner_lines:
            link, length_m = self._inner_lines[lane]
            line_m = length_m - self._api.getLanePosition(vehicle.id)
        for light, index, distance_m, _ in self._api.getNextTLS(vehicle.id):
            if light in first_link:
                if link >= 0:
                    vehicle.then_link, vehicle.then_m = first_link[light] + index, distance_m - line_m
                    break
                link, line_m = first_link[light] + index, distance_m
        vehicle.lane, vehicle.link, vehicle.line_m = lane, link, odometer_m + line_m
