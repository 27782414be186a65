"""The truth about the traffic at the lights, which the shield and each kind of sensing read."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import Any

from trafficlab.network.model import Network
from trafficlab.observation import (
    EmergencyVehicle,
    IncidentReport,
    Passage,
    Walkers,
)
from trafficlab.safety.interlocks import Turn
from trafficlab.scenarios.inputs import Incident
from trafficlab.simulation.approaches import Approaches
from trafficlab.simulation.backends import Turnover, direct
from trafficlab.simulation.incident_reports import incident_report
from trafficlab.simulation.unseen import Unseen


class Sensors:
    def __init__(
        self, api: Any, network: Network, incidents: Sequence[Incident], now_s: float, tick_s: float
    ) -> None:
        self._api = api
        self._approaches = Approaches(api, network, tick_s)
        self.vehicles, self.traffic = self._approaches.vehicles, self._approaches.traffic
        self.labels, self.reports = self._approaches.labels, self._approaches.reports
        self._people = direct(api, "person", "getIDList", "getWaitingTime", "getNextEdge")
        self._class_of = direct(api, "vehicle", "getVehicleClass").getVehicleClass
        self._vehicles_on = direct(api, "lane", "getLastStepVehicleIDs").getLastStepVehicleIDs
        self._network = network
        self._first_link = {light.id: light.links.start for light in network.lights}
        self._crossing_links: dict[str, list[int]] = defaultdict(list)
        for number, link in enumerate(network.links):
            for crossing in link.crossings:
                self._crossing_links[crossing].append(number)
        self._incidents = [(incident, incident_report(api, network, incident)) for incident in incidents]
        self._emergencies: dict[str, None] = {}
        self._unseen = Unseen(api, network)
        self._waiting_since_s: dict[str, tuple[str, float]] = {}
        self._admit(api.vehicle.getIDList())  # A saved state starts with traffic.
        self.now_s, self.waiting = now_s, self.walkers(now_s)

    def _admit(self, vehicles: Sequence[str]) -> None:
        for vehicle in vehicles:
            self._approaches.add(vehicle, kind := self._class_of(vehicle))
            if kind == "emergency":
                self._emergencies[vehicle] = None

    def follow(self, now_s: float, turnover: Turnover) -> None:
        """Keep track of who is in the network. Call it after every advance of the simulation."""
        for vehicle in turnover.arrived:
            self._approaches.remove(vehicle)
            self._emergencies.pop(vehicle, None)
        self._admit(turnover.departed)
        self._approaches.next_tick()
        self.now_s, self.waiting = now_s, self.walkers(now_s)

    def walkers(self, now_s: float) -> tuple[Walkers, ...]:
        if not self._crossing_links:
            return ()
        api = self._people
        people = api.getIDList()
        standing_s = list(map(api.getWaitingTime, people))
        if not self._waiting_since_s and not any(standing_s):
            return ()
        waits_s: dict[str, list[float]] = {}
        known, self._waiting_since_s = self._waiting_since_s, {}
        for person, wait_s in zip(people, standing_s, strict=True):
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

    def incidents(self) -> tuple[IncidentReport, ...]:
        if not self._incidents:
            return ()
        return tuple(report for each, report in self._incidents if each.report_s <= self.now_s < each.end_s)

    def wanted_links(self) -> list[int]:
        return sorted(self._unseen.wanted_links().union(self.vehicles(False).link.tolist(), self.turning()))

    def stood_s(self) -> dict[int, float]:
        waits_s = dict(self._approaches.stood_s)
        for link, lane in self._approaches.giving_way():
            vehicles = self._vehicles_on(lane)
            waits_s[link] = max(waits_s.get(link, 0.0), *map(self._api.vehicle.getWaitingTime, vehicles))
        return waits_s

    def turning(self) -> tuple[int, ...]:
        return tuple([link for link, _ in self._approaches.giving_way()])

    def turners(self, turn: Turn, within_m: float) -> int:
        inside = sum(map(self._api.lane.getLastStepVehicleNumber, turn.inside_lanes))
        return int(inside) + self._approaches.bound_for(turn.link, within_m)

    def is_stuck(self, below_mps: float, lanes: Sequence[str]) -> bool:
        vehicles = chain.from_iterable(map(self._vehicles_on, lanes))
        return any(self._api.vehicle.getSpeed(vehicle) < below_mps for vehicle in vehicles)
