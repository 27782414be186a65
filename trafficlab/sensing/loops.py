"""Induction loops. They are worked out from the vehicles' positions, so that they cost SUMO nothing."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from trafficlab.detections import Detections, Devices, Loop
from trafficlab.errors import InputError
from trafficlab.observation import SENSING_RANGE_M
from trafficlab.parts.checks import check_range
from trafficlab.sensing.base import Truth
from trafficlab.sensing.detecting import Detecting
from trafficlab.sensing.streets import Approach, Streets

_STOP_LINE_M, _STOP_LINE_LENGTH_M = 4.0, 3.0
"""Where it begins before the line. A waiting car or bicycle covers it."""
_ADVANCE_LENGTH_M = 3.0
"""Longer than the gap in a standing queue."""
_NEAREST_ADVANCE_M = 15.0
_SAME_TRAFFIC = 0.7
_FURTHEST_IN_A_SECOND_M = 80.0


class Loops(Detecting):
    """Each lane has a loop at the stop line and one further back, which tell presence and passage.

    Args:
        advance_m: How far back the second lies, or at the start of a shorter road.
        own_detectors: Use the detectors of the network's additional files in place of both.
    """

    def __init__(
        self,
        advance_m: float = 100.0,
        own_detectors: bool = False,
        miss_rate: float = 0.0,
        delay_s: float = 0.0,
    ) -> None:
        super().__init__(miss_rate, delay_s)
        self.advance_m = check_range("sensing.advance_m", advance_m, _NEAREST_ADVANCE_M, SENSING_RANGE_M)
        self.own_detectors = own_detectors

    def install(self, truth: Truth, streets: Streets) -> Devices:
        self._lanes = streets.lanes
        self._loops = tuple(self._own(truth, streets) if self.own_detectors else self._standard(streets))
        self._on_lane: dict[str, list[tuple[int, float, float]]] = {}
        for number, loop in enumerate(self._loops):
            self._on_lane.setdefault(loop.lane, []).append((number, loop.begin_m, loop.end_m))
        self._lane_of: dict[str, str] = {}
        self._position_m: dict[str, float] = {}
        self._over: dict[tuple[int, str], float] = {}
        """For a loop and a vehicle over it, the odometer at which the vehicle will have cleared it."""
        self._between: dict[tuple[str, str], list[tuple[int, float, float]]] = {}
        return Devices(self._loops)

    def _own(self, truth: Truth, streets: Streets) -> list[Loop]:
        if loops := [loop for loop in truth.own_loops() if loop.lane in streets.zones]:
            return loops
        raise InputError(
            "sensing.own_detectors needs an inductionLoop or laneAreaDetector on a road that leads to a "
            "controlled light, and the network's additional files have none. Leave it out for standard loops"
        )

    def _standard(self, streets: Streets) -> Iterator[Loop]:
        places, flows_vph = defaultdict(list), self.setup.turning_flows_vph()
        leaving_vph: dict[str, float] = defaultdict(float)
        for (edge, _), flow_vph in flows_vph.items():
            leaving_vph[edge] += flow_vph

        def same_traffic_m(approach: Approach) -> float:
            """How far back the road goes before a junction at which much of its traffic joins or leaves."""
            for edge, before in pairwise(approach.road):
                start_m = max(streets.zones[n].start_m for n in streets.lanes_of[edge] if n in streets.zones)
                most_vph = max(leaving_vph[edge], leaving_vph[before])
                if (
                    start_m > _NEAREST_ADVANCE_M + 6
                    and flows_vph.get((before, edge), 0) < _SAME_TRAFFIC * most_vph
                ):
                    return start_m
            return approach.length_m

        for number, approach in enumerate(streets.approaches):
            places[number].append((min(_STOP_LINE_M, approach.length_m), _STOP_LINE_LENGTH_M))
            if (back_m := min(self.advance_m, same_traffic_m(approach) - 6)) >= _NEAREST_ADVANCE_M:
                places[number].append((back_m, _ADVANCE_LENGTH_M))
        ends_m = {lane: zone.start_m - streets.lanes[lane].length_m for lane, zone in streets.zones.items()}
        on_street = defaultdict(list)
        for lane, zone in streets.zones.items():
            if not lane.startswith(":") or lane in streets.approaches[zone.approach].lanes:
                on_street[zone.approach].append(lane)
        for number, lanes in on_street.items():
            for back_m, length_m in places[number]:
                # One that would lie inside a junction moves to the start of the street after it.
                end_m = max(ends_m[lane] for lane in lanes if ends_m[lane] < back_m)
                for lane in (lane for lane in lanes if abs(ends_m[lane] - end_m) < 0.01):
                    begin_m = max(streets.zones[lane].start_m - back_m, 0.0)
                    yield Loop(lane, begin_m, begin_m + length_m)

    def detect(self, truth: Truth, nothing: Detections) -> Detections:
        was_on, was_at_m, on_lane = self._lane_of, self._position_m, self._on_lane
        self._lane_of = lane_of = dict(truth.whereabouts())
        self._position_m = positions_m = {
            v: truth.position_m(v) for v, lane in lane_of.items() if lane in on_lane
        }
        reached: list[tuple[int, str, float]] = []  # Loop, vehicle, and how far its front is past the end.
        for vehicle, lane in lane_of.items() - was_on.items():
            if lane:
                reached += self._on_a_new_lane(
                    truth, vehicle, was_on.get(vehicle, ""), was_at_m.pop(vehicle, 0)
                )
        for vehicle, at_m in positions_m.items():
            if (before_m := was_at_m.get(vehicle, at_m)) < at_m:
                for loop, begin_m, end_m in on_lane[lane_of[vehicle]]:
                    if before_m < begin_m <= at_m:
                        reached.append((loop, vehicle, at_m - end_m))
        over, odometer_m = self._over, truth.odometer_m
        for loop, vehicle, past_m in reached:
            over[loop, vehicle] = odometer_m(vehicle) + truth.length_m(vehicle) - past_m
        self._over = {
            key: clear_m
            for key, clear_m in over.items()
            if lane_of.get(key[1]) and odometer_m(key[1]) < clear_m
        }
        occupied, passages = {loop for loop, _ in self._over}, sorted(loop for loop, _, _ in reached)
        if faulty := self.faulty(nothing.time_s):
            occupied = occupied.difference(faulty).union(filter(faulty.get, faulty))
            passages = [loop for loop in passages if loop not in faulty]
        return nothing._replace(
            occupied=self.not_missed(sorted(occupied)), passages=self.not_missed(passages)
        )

    def _on_a_new_lane(
        self, truth: Truth, vehicle: str, old: str, old_m: float
    ) -> Iterator[tuple[int, str, float]]:
        lane = self._lane_of[vehicle]
        drove_on = bool(old) and self._lanes[old].edge != self._lanes[lane].edge
        if drove_on:
            if (old, lane) not in self._between:
                self._between[old, lane] = self._loops_between(old, self._lanes[lane].edge)
            for loop, begin_m, to_start_m in self._between[old, lane]:
                if old_m < begin_m:
                    yield loop, vehicle, to_start_m + truth.position_m(vehicle)
        else:
            for loop, _, _ in self._on_lane.get(old, ()):
                self._over.pop((loop, vehicle), None)
        for loop, begin_m, end_m in self._on_lane.get(lane, ()):
            at_m = self._position_m[vehicle]
            passed = drove_on or (old in self._on_lane and old_m < begin_m)
            if begin_m <= at_m and (passed or at_m - truth.length_m(vehicle) < end_m):
                yield loop, vehicle, at_m - end_m

    def _loops_between(self, lane: str, edge: str) -> list[tuple[int, float, float]]:
        """The loops on the way from a lane to an edge: each with its beginning if it is on that lane, and
        the distance from its end to the edge. None, if only a teleport leads there."""
        ways = [([lane], 0.0)]
        for way, metres in ways:
            for onto, _ in self._lanes[way[-1]].onward:
                if self._lanes[onto].edge == edge:
                    found, left_m = [], metres + self._lanes[lane].length_m
                    for each in way:
                        for loop, begin_m, end_m in self._on_lane.get(each, ()):
                            found.append((loop, begin_m if each == lane else math.inf, left_m - end_m))
                        left_m -= self._lanes[each].length_m
                    return found
                further_m = metres + self._lanes[onto].length_m
                if further_m < _FURTHEST_IN_A_SECOND_M and onto not in way:
                    ways.append(([*way, onto], further_m))
        return []
