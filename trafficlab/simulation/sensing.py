"""What the lights know about the traffic. It is the same for every controller."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from trafficlab.network.model import Network
from trafficlab.observation import (
    HALTED_MPS,
    SENSING_RANGE_M,
    EmergencyVehicle,
    IncidentReport,
    Passage,
    Vehicles,
    Walkers,
)
from trafficlab.scenarios.inputs import Incident
from trafficlab.simulation.interlocks import Turn

_SPEEDING = 1.5
"""Nobody is expected to pass the highest speed limit by more than this factor."""
_LONGEST_SLEEP_S = 20
"""Rerouting or leaving a car park can put a light ahead of a vehicle that had none."""


def _column(values: Sequence[float], kind: type) -> Any:
    column: Any = np.array(values, kind)
    column.setflags(write=False)
    return column


_NO_INTS, _NO_FLOATS = _column([], np.int64), _column([], np.float64)


class Sensors:
    """Asking SUMO about a vehicle costs a third of moving it, so those far from any light are let sleep."""

    def __init__(self, api: Any, network: Network, incidents: Sequence[Incident], tick_s: float) -> None:
        self._api = api
        self._tick, self._tick_s = 0, tick_s
        self._network = network
        self._first_link = {light.id: light.links.start for light in network.lights}
        self._top_speed_mps = network.top_speed_mps * _SPEEDING
        self._crossing_links: dict[str, list[int]] = defaultdict(list)
        self._turn_links: dict[tuple[str, ...], int] = {}
        for number, link in enumerate(network.links):
            for crossing in link.crossings:
                self._crossing_links[crossing].append(number)
            self._turn_links.update({(m.from_edge, m.to_edge): number for m in link.movements})
        self._incidents = [(incident, self._report(incident)) for incident in incidents]
        self._near: list[tuple[str, Any]] = []
        self._near_tick = -1
        self._present: set[str] = set()
        self._awake: dict[str, None] = {}
        self._asleep: dict[int, list[str]] = defaultdict(list)
        self._with_stops: dict[str, None] = {}
        self._emergencies: dict[str, None] = {}
        self._outside: dict[str, int | None] = {}
        self._waiting_since_s: dict[str, tuple[str, float]] = {}
        self._admit(api.vehicle.getIDList())  # A saved state starts with traffic.

    def _report(self, incident: Incident) -> IncidentReport:
        links = tuple(
            number
            for number, link in enumerate(self._network.links)
            if any(movement.from_lane == incident.lane for movement in link.movements)
        )
        return IncidentReport(incident.lane, incident.street, incident.report_s, links, incident.distance_m)

    def _admit(self, vehicles: Sequence[str]) -> None:
        api = self._api.vehicle
        for vehicle in vehicles:
            self._present.add(vehicle)
            self._awake[vehicle] = None
            if api.getVehicleClass(vehicle) == "emergency":
                self._emergencies[vehicle] = None
            if api.getStops(vehicle, 1):
                self._with_stops[vehicle] = None

    def follow(self) -> None:
        """Keep track of who is in the network. Call it after every advance of the simulation."""
        departed, arrived = self._api.simulation.getDepartedIDList(), self._api.simulation.getArrivedIDList()
        if arrived:
            departed = [vehicle for vehicle in departed if vehicle not in arrived]
            for vehicle in arrived:
                self._present.discard(vehicle)
                for group in (self._awake, self._with_stops, self._emergencies):
                    group.pop(vehicle, None)
        if departed:
            self._admit(departed)
        self._tick += 1
        for vehicle in self._asleep.pop(self._tick, ()):
            if vehicle in self._present:
                self._awake[vehicle] = None

    def vehicles(self, motion: bool) -> Vehicles:
        api, first_link = self._api.vehicle, self._first_link
        awake = list(self._awake)
        for vehicle in self._with_stops:
            if vehicle in self._awake and api.isStopped(vehicle):
                awake.remove(vehicle)
        links, distances_m, near = [], [], []
        for vehicle, ahead in zip(awake, map(api.getNextTLS, awake), strict=True):
            if ahead and ahead[0][0] not in first_link:
                ahead = [signal for signal in ahead if signal[0] in first_link]
            if not ahead:
                self._sleep(vehicle, _LONGEST_SLEEP_S)
                continue
            light, index, distance_m, _ = ahead[0]
            if distance_m > SENSING_RANGE_M:
                self._sleep(vehicle, (distance_m - SENSING_RANGE_M) / self._top_speed_mps)
                continue
            links.append(first_link[light] + index)
            distances_m.append(distance_m)
            near.append((vehicle, ahead))
        self._near, self._near_tick = near, self._tick
        columns = _column(links, np.int64), _column(distances_m, np.float64)
        if not motion:
            return Vehicles(*columns, _NO_FLOATS, _NO_FLOATS, _NO_INTS, _NO_FLOATS)
        speeds_mps, waits_s, then_links, then_distances_m = [], [], [], []
        for vehicle, ahead in near:
            speeds_mps.append(speed_mps := api.getSpeed(vehicle))
            waits_s.append(api.getWaitingTime(vehicle) if speed_mps <= HALTED_MPS else 0.0)
            if len(ahead) > 1 and (then := ahead[1])[0] in first_link:
                then_links.append(first_link[then[0]] + then[1])
                then_distances_m.append(then[2] - ahead[0][2])
            else:
                then_links.append(-1)
                then_distances_m.append(0.0)
        return Vehicles(
            *columns,
            _column(speeds_mps, np.float64),
            _column(waits_s, np.float64),
            _column(then_links, np.int64),
            _column(then_distances_m, np.float64),
        )

    def _sleep(self, vehicle: str, duration_s: float) -> None:
        if (ticks := int(min(duration_s, _LONGEST_SLEEP_S) / self._tick_s)) > 1:
            del self._awake[vehicle]
            self._asleep[self._tick + ticks].append(vehicle)

    def walkers(self, now_s: float) -> tuple[Walkers, ...]:
        if not self._crossing_links:
            return ()
        api = self._api.person
        people = api.getIDList()
        waits_s: dict[str, list[float]] = {}
        known, self._waiting_since_s = self._waiting_since_s, {}
        for person, wait_s in zip(people, map(api.getWaitingTime, people), strict=True):
            if (wait_s or person in known) and (crossing := api.getNextEdge(person)) in self._crossing_links:
                # SUMO restarts a wait at every shuffle in a crowd.
                at, since_s = known.get(person, ("", 0.0))
                if at != crossing:
                    if not wait_s:
                        continue
                    since_s = now_s - wait_s
                self._waiting_since_s[person] = crossing, since_s
                waits_s.setdefault(crossing, []).append(now_s - since_s)
        by_link: dict[int, list[float]] = {}
        for crossing, each in waits_s.items():
            for link in self._crossing_links[crossing]:
                by_link.setdefault(link, []).extend(each)
        links = self._network.links
        return tuple(Walkers(links[n].light, n, len(each), max(each)) for n, each in sorted(by_link.items()))

    def emergencies(self) -> tuple[EmergencyVehicle, ...]:
        if not self._emergencies:
            return ()
        api, found = self._api.vehicle, []
        for vehicle in self._emergencies:
            passages = []
            for light, index, distance_m, _ in () if api.isStopped(vehicle) else api.getNextTLS(vehicle):
                if light in self._first_link:
                    link = self._first_link[light] + index
                    passages.append(Passage(self._network.links[link].light, link, distance_m))
            if passages:
                found.append(EmergencyVehicle(vehicle, api.getSpeed(vehicle), tuple(passages)))
        return tuple(found)

    def incidents(self, now_s: float) -> tuple[IncidentReport, ...]:
        if not self._incidents:
            return ()
        return tuple(report for each, report in self._incidents if each.report_s <= now_s < each.end_s)

    def links_wanted_from_outside(self) -> set[int]:
        """SUMO keeps a fast vehicle out of a short entry while its light is red, where no sensor sees it."""
        known = self._outside
        self._outside = {
            vehicle: known[vehicle]
            if vehicle in known
            else self._turn_links.get(tuple(self._api.vehicle.getRoute(vehicle)[:2]))
            for vehicle in self._api.simulation.getPendingVehicles()
        }
        return {link for link in self._outside.values() if link is not None}

    def turners(self, turn: Turn, within_m: float) -> int:
        """How many vehicles are making a turn, or are that near it, even beyond another light."""
        if self._near_tick != self._tick:
            self.vehicles(motion=False)
        light, index = self._network.lights[turn.light].id, self._network.links[turn.link].index
        coming = sum(
            signal[0] == light and signal[1] == index and signal[2] < within_m
            for _, ahead in self._near
            if ahead[0][2] < within_m
            for signal in ahead[:2]
        )
        return int(coming + sum(map(self._api.lane.getLastStepVehicleNumber, turn.inside_lanes)))

    def is_stuck(self, lanes: Sequence[str]) -> bool:
        return any(map(self._api.lane.getLastStepHaltingNumber, lanes))
