"""Vehicles, delay and queues on each approach to each light, those left alone too.

SUMO's own edge output would add about 8% to its time. So each vehicle's lost time, which SUMO adds up anyway,
is read every few seconds and put down to the approach that the vehicle was on.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from trafficlab.simulation.backends import Turnover, direct

LOOK_EVERY_S = 10.0
REACH_M = 400.0
"""A road counts toward an approach if it ends this near the stop line, and its traffic yields to nobody."""
_INNER_M = 50.0
"""A shorter road between two stop lines of one light lies inside its junction."""
_RAIL = (1, 2)
"""SUMO's numbers for the logic of a rail signal and of a level crossing."""
_ELSEWHERE = -1
_GETTERS = "getRouteIndex", "getTimeLoss", "getRouteID", "getRoute", "getTypeID", "getRoadID"


@dataclass
class Approach:
    light: str
    edge: str
    """The one that ends at the stop line."""
    street: str
    heading_deg: float
    onto: list[str]
    """The streets that it leads to."""
    vehicles: int = 0
    """Those that came onto it, whether or not they had passed by the end."""
    lost_s: float = 0.0
    queue_p95_m: float = 0.0


class _Course(NamedTuple):
    """For each edge of a route: its approach, and how far its end is from the stop line."""

    approaches: list[int]
    to_line_m: list[float]
    entries: list[tuple[int, int]]
    """The index in the route at which each approach begins, and its number."""


class JunctionMeter:
    def __init__(self, api: Any, stand_in_type: str, begin_s: float) -> None:
        self._api, self._stand_in_type = api, stand_in_type
        self._vehicle = direct(api, "vehicle", *_GETTERS, "getLanePosition", "getLength")
        self._length_m = cache(lambda edge: api.lane.getLength(f"{edge}_0"))
        self._flows_into = cache(self._read_free_turns)
        self._approaches: list[Approach] = []
        self._numbers: dict[str, int] = {}
        self._inner: set[str] = set()
        for light in api.trafficlight.getIDList():
            logics = api.trafficlight.getAllProgramLogics(light)
            if all(logic.type not in _RAIL for logic in logics):
                self._add_light(light)
        self._lost_s = [0.0] * (len(self._approaches) + 1)
        self._queues_m: list[list[float]] = []
        self._courses: dict[tuple[str, ...], _Course] = {}
        # For each vehicle: its route's id and course, its first index, and its index and loss when last seen.
        self._seen: dict[str, list[Any]] = {}
        self._due_s = begin_s + LOOK_EVERY_S
        self._admit(api.vehicle.getIDList())

    def _add_light(self, light: str) -> None:
        api = self._api
        links = [link for signal in api.trafficlight.getControlledLinks(light) for link in signal]
        turns = {(api.lane.getEdgeID(lane), api.lane.getEdgeID(onto)) for lane, onto, _ in links}
        exits = {onto for _, onto in turns}
        for lane in dict.fromkeys(lane for lane, _, _ in links if not lane.startswith(":")):
            edge = api.lane.getEdgeID(lane)
            if edge in exits and self._length_m(edge) < _INNER_M:
                self._inner.add(edge)
            elif edge not in self._numbers and api.lane.getAllowed(lane) != ("pedestrian",):
                self._numbers[edge] = len(self._approaches)
                heading_deg = round(api.lane.getAngle(lane, api.lane.getLength(lane)))
                street, *onto = map(api.edge.getStreetName, [edge, *(b for a, b in turns if a == edge)])
                self._approaches.append(Approach(light, edge, street, heading_deg, sorted(set(onto) - {""})))

    def _read_free_turns(self, edge: str) -> set[str]:
        lanes = (f"{edge}_{index}" for index in range(self._api.edge.getLaneNumber(edge)))
        links = (link for lane in lanes for link in self._api.lane.getLinks(lane))
        return {link[0].rpartition("_")[0] for link in links if link[5] == "M"}

    def _course(self, vehicle: str) -> _Course:
        route = self._vehicle.getRoute(vehicle)
        if course := self._courses.get(route):
            return course
        approaches, to_line_m = [_ELSEWHERE] * len(route), [0.0] * len(route)
        for at in range(len(route) - 2, -1, -1):
            edge, onto = route[at], route[at + 1]
            if edge in self._numbers:
                approaches[at] = self._numbers[edge]
            elif approaches[at + 1] != _ELSEWHERE and onto in self._flows_into(edge):
                to_line_m[at] = to_line_m[at + 1] + self._length_m(onto)
                approaches[at] = approaches[at + 1] if to_line_m[at] < REACH_M else _ELSEWHERE
        entries = []
        for at, edge in enumerate(route):
            if at and edge in self._inner:
                approaches[at], to_line_m[at] = approaches[at - 1], -np.inf
            elif approaches[at] != _ELSEWHERE and (not at or approaches[at] != approaches[at - 1]):
                entries.append((at, approaches[at]))
        if len(self._courses) > 10_000:  # Where every trip has a route of its own, memory stays flat.
            self._courses.clear()
        course = self._courses[route] = _Course(approaches, to_line_m, entries)
        return course

    def _admit(self, vehicles: Iterable[str]) -> None:
        api = self._vehicle
        for vehicle in vehicles:
            if api.getTypeID(vehicle) != self._stand_in_type:
                at = max(0, api.getRouteIndex(vehicle))
                self._seen[vehicle] = [api.getRouteID(vehicle), self._course(vehicle), at, at, 0.0]

    def tick(self, now_s: float, turnover: Turnover) -> None:
        for vehicle in turnover.arrived:
            if state := self._seen.pop(vehicle, None):
                self._count(state[1], state[2], len(state[1].approaches))
        self._admit(turnover.departed)
        if now_s >= self._due_s:
            self._due_s += LOOK_EVERY_S
            self._look()

    def _count(self, course: _Course, first: int, last: int) -> None:
        for at, number in course.entries:
            if at <= last and (at >= first or course.approaches[first] == number):
                self._approaches[number].vehicles += 1

    def _look(self) -> None:
        """What it lost in speeding up just past a line thus counts toward that line, as the HCM has it."""
        api, seen, lost_s = self._vehicle, self._seen, self._lost_s
        readings = zip(seen.items(), map(api.getRouteIndex, seen), map(api.getTimeLoss, seen), strict=True)
        for (vehicle, state), at, loss_s in readings:
            if loss_s > state[4]:
                lost_s[state[1].approaches[state[3]]] += loss_s - state[4]
                state[4] = loss_s
            if at != state[3] and at >= 0:
                state[3] = at
                if (route := api.getRouteID(vehicle)) != state[0]:
                    state[:2] = route, self._course(vehicle)

    def note_queues(self, halted: Iterable[str]) -> None:
        """A queue reaches from the stop line to the back of the farthest vehicle that stands."""
        api, queues_m = self._vehicle, [0.0] * len(self._lost_s)
        for vehicle in filter(self._seen.__contains__, halted):
            at, edge = api.getRouteIndex(vehicle), api.getRoadID(vehicle)
            course = self._seen[vehicle][1]
            if api.getRouteID(vehicle) != self._seen[vehicle][0]:
                course = self._course(vehicle)
            to_end_m = self._length_m(edge) - api.getLanePosition(vehicle)
            back_m = course.to_line_m[at] + api.getLength(vehicle) + (0 if edge[0] == ":" else to_end_m)
            queues_m[course.approaches[at]] = max(queues_m[course.approaches[at]], back_m)
        self._queues_m.append(queues_m)

    def finish(self) -> list[Approach]:
        self._look()
        for _, course, first, at, _ in self._seen.values():
            self._count(course, first, at)
        queues_m = np.percentile(self._queues_m or [[0.0] * len(self._lost_s)], 95, axis=0)
        for approach, lost_s, queue_m in zip(self._approaches, self._lost_s, queues_m, strict=False):
            approach.lost_s, approach.queue_p95_m = round(lost_s, 1), round(float(queue_m), 1)
        return self._approaches
