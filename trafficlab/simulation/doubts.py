"""Signs that an episode's numbers do not measure its controller.

This is a net under the faults that nobody has met yet, so it asks SUMO itself who stands and behind whom,
and trusts neither the sensors nor the shield.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from trafficlab.network.model import Network
from trafficlab.network.roads import read_roads
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import top_elements
from trafficlab.observation import HALTED_MPS

MOST_PLACES = 3
"""For each sign."""
MANY = 5
MANY_SHARE = 0.01
"""Teleported or removed vehicles are many when they reach both."""
_WORTH_A_LOOK_S = 30.0
_AHEAD_M = 50.0
_NEXT_IN_LINE_M = 3.0


def _many(count: int, vehicles: int) -> bool:
    return count >= max(MANY, MANY_SHARE * vehicles)


def _street(edge: str, name: str) -> str:
    return f"{name} (edge {edge})" if name else f"edge {edge}"


def removals(removed: int, vehicles: int, tripinfo: Path, net_file: Path) -> list[str]:
    if not _many(removed, vehicles):
        return []
    trips = (trip for trip in top_elements(tripinfo) if trip.get("vaporized", "") not in ("", "end"))
    lanes = Counter(trip.get("arrivalLane", "").rpartition("_")[0] for trip in trips)
    edges = read_roads(net_file).edges
    places = [_street(edge, edges[edge].street) for edge, _ in lanes.most_common() if edge in edges]
    where = f", most of all on {places[0]}" if places else ""
    return [f"SUMO removed {removed} of {vehicles} vehicles before they arrived{where}."]


class Watch:
    """Looks at those who have stood for long. In plain heavy traffic they wait for somebody who moves."""

    def __init__(self, network: Network, timing: Timing) -> None:
        self._max_red_s = timing.max_red_s
        self._too_long_s = max(2 * timing.max_red_s, timing.max_red_s + 120)
        self._light_after: dict[str, str] = {}
        """The light that an edge leads to, or that a lane inside a junction belongs to."""
        for link in network.links:
            light = network.lights[link.light].id
            self._light_after |= dict.fromkeys(link.crossings, light)
            for movement in link.movements:
                inside = (lane.rpartition("_")[0] for lane in movement.inside_lanes)
                self._light_after |= dict.fromkeys((movement.from_edge, *inside), light)
        self._free_since_s: dict[tuple[str, str], float] = {}
        self._worst: dict[str, tuple[float, str, str]] = {}
        """For each light, the longest that somebody stood with a free way, who it was and where."""
        self._stood_s: dict[str, float] = {}
        self._behind: dict[str, list[str]] = {}
        self._teleports: Counter[str] = Counter()

    def note_teleports(self, api: Any, vehicles: Iterable[str]) -> None:
        gone = api.simulation.getArrivedIDList()
        for vehicle in vehicles:
            if vehicle not in gone:  # It is already on the edge after the one where it was stuck.
                route, at = api.vehicle.getRoute(vehicle), api.vehicle.getRouteIndex(vehicle)
                self._teleports[route[max(at - 1, 0)]] += 1

    def look(
        self, api: Any, now_s: float, halted: Iterable[str], outside: Mapping[str, Sequence[str]]
    ) -> None:
        waits_s = ((vehicle, api.vehicle.getWaitingTime(vehicle)) for vehicle in halted)
        self._stood_s = {vehicle: wait_s for vehicle, wait_s in waits_s if wait_s >= _WORTH_A_LOOK_S}
        self._behind = {vehicle: self._in_the_way(api.vehicle, vehicle) for vehicle in self._stood_s}
        known, self._free_since_s = self._free_since_s, {}
        for who, name, edge, light, wait_s in self._with_a_free_way(api, outside):
            since_s = known.get((who, name), now_s - min(wait_s, _WORTH_A_LOOK_S))
            self._free_since_s[who, name] = since_s
            if (free_s := min(now_s - since_s, wait_s)) >= self._too_long_s:
                self._worst[light] = max(self._worst.get(light, (0.0, "", "")), (free_s, who, edge))

    def _in_the_way(self, api: Any, vehicle: str) -> list[str]:
        """Those who stand right ahead of it, on its way out of the junction, or across its path."""
        leader, gap_m = api.getLeader(vehicle, _AHEAD_M) or ("", 0.0)
        ahead = [leader] if leader and gap_m < _AHEAD_M and api.getSpeed(leader) <= HALTED_MPS else []
        if ahead and gap_m < _NEXT_IN_LINE_M:
            return ahead
        foes = api.getJunctionFoes(vehicle, _AHEAD_M)
        inside = (foe for foe, *_ in foes if api.getRoadID(foe).startswith(":"))
        return ahead + [foe for foe in inside if api.getSpeed(foe) <= HALTED_MPS]

    def _with_a_free_way(
        self, api: Any, outside: Mapping[str, Sequence[str]]
    ) -> Iterator[tuple[str, str, str, str, float]]:
        """Who, their id, edge and light, and how long they have stood."""
        lights = self._light_after
        for vehicle, wait_s in self._stood_s.items():
            if not self._behind[vehicle] and (edge := api.vehicle.getRoadID(vehicle)) in lights:
                yield "A vehicle stood", vehicle, edge, lights[edge], wait_s
        for person in api.person.getIDList():
            wait_s = api.person.getWaitingTime(person)
            if wait_s >= _WORTH_A_LOOK_S and (onto := api.person.getNextEdge(person)) in lights:
                yield "A walker stood", person, "", lights[onto], wait_s
        for edge, (vehicle, *_) in outside.items():
            if not api.edge.getLastStepVehicleNumber(edge):
                route = api.vehicle.getRoute(vehicle)
                near = route[route.index(edge) :][:3] if edge in route else ()
                if light := next((lights[each] for each in near if each in lights), None):
                    yield (
                        "A vehicle waited to enter",
                        vehicle,
                        edge,
                        light,
                        api.vehicle.getDepartDelay(vehicle),
                    )

    def doubts(self, api: Any) -> list[str]:
        def street(edge: str) -> str:
            return _street(edge, api.edge.getStreetName(edge))

        found = []
        for light in sorted(self._worst, key=self._worst.__getitem__, reverse=True)[:MOST_PLACES]:
            free_s, who, edge = self._worst[light]
            where = " inside the junction" if edge.startswith(":") else edge and f" on {street(edge)}"
            found.append(
                f"{who}{where} at light {light} for {free_s:.0f} s with no queue ahead, "
                f"though the longest red is {self._max_red_s:g} s."
            )
        for ring, held in self._locks(api)[:MOST_PLACES]:
            vehicle = max(ring, key=self._stood_s.__getitem__)
            edge = api.vehicle.getRoute(vehicle)[api.vehicle.getRouteIndex(vehicle)]
            light = f" at light {self._light_after[edge]}" if edge in self._light_after else ""
            found.append(
                f"Traffic locked for good on {street(edge)}{light}: it had not moved for "
                f"{min(map(self._stood_s.__getitem__, ring)):.0f} s at the end, and held {held} vehicles."
            )
        teleports = int(api.simulation.getParameter("", "stats.teleports.total"))
        if _many(teleports, int(api.simulation.getParameter("", "stats.vehicles.inserted"))):
            where = "".join(
                f", most of all from {street(edge)}" for edge, _ in self._teleports.most_common(1)
            )
            found.append(f"SUMO teleported {teleports} vehicles{where}.")
        return found

    def _locks(self, api: Any) -> list[tuple[list[str], int]]:
        """Rings of vehicles that still stand in each other's way at the end, each with how many it holds."""
        present = set(api.vehicle.getIDList())
        stuck = {
            vehicle: None
            for vehicle, stood_s in self._stood_s.items()
            # A ring that has stood for less than the longest red may only be waiting for a green.
            if vehicle in present and api.vehicle.getWaitingTime(vehicle) >= stood_s > self._max_red_s
        }
        waits_for = {v: [other for other in self._behind[v] if other in stuck] for v in stuck}
        for vehicle in stuck:  # SUMO does not always say whom one waits for inside a junction.
            unexplained = not self._behind[vehicle] and self._stood_s[vehicle] >= self._too_long_s
            if unexplained and api.vehicle.getRoadID(vehicle).startswith(":"):
                waits_for[vehicle] = [vehicle]
        # Peel off those who wait for nobody, and then those who wait only for them.
        followers = defaultdict(list)
        for vehicle, others in waits_for.items():
            for other in others:
                followers[other].append(vehicle)
        loose = [vehicle for vehicle, others in waits_for.items() if not others]
        for vehicle in loose:
            del waits_for[vehicle]
            for follower in followers[vehicle]:
                waits_for[follower].remove(vehicle)
                if not waits_for[follower]:
                    loose.append(follower)
        rings: list[list[str]] = []
        ring_of: dict[str, int] = {}
        for vehicle in waits_for:
            path: dict[str, int] = {}
            while vehicle not in ring_of and vehicle not in path:
                path[vehicle] = len(path)
                vehicle = waits_for[vehicle][0]
            if vehicle in path:
                rings.append(list(path)[path[vehicle] :])
            ring_of |= dict.fromkeys(path, ring_of.get(vehicle, len(rings) - 1))
        return [(rings[number], held) for number, held in Counter(ring_of.values()).most_common()]
