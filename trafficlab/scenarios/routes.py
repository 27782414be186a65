"""The routes that traffic takes through a network, and how popular each is."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from trafficlab.network.roads import CAR, Roads

Route = tuple[str, ...]

LONGEST_TRIP_S = 400.0
"""Trips stay local, so that work grows with the network and no faster."""
_TURN_COST_S = {"s": 0.0, "r": 3.0, "R": 1.0, "l": 6.0, "L": 2.0, "t": 60.0}
_YIELD_COST_S = 4.0
_TASTES = 8
"""Sets of slightly different costs, so that equally good routes share the traffic."""


class Streets:
    """The graph of the streets open to some vehicle classes: an edge is a node, and a turn an arc."""

    def __init__(self, roads: Roads, classes: frozenset[str] = CAR) -> None:
        self.roads = roads
        self.turns = roads.turns(classes)
        self.edges = list(dict.fromkeys(edge for turn in self.turns for edge in turn))
        self.number = {edge: number for number, edge in enumerate(self.edges)}
        lanes = [roads.edges[edge].lanes_for(classes) for edge in self.edges]
        self.lanes = np.array([len(group) for group in lanes])
        self.length_m = np.array([group[0].length_m for group in lanes])
        self.speed_mps = np.array([max(0.1, *(lane.speed_mps for lane in group)) for group in lanes])
        priority = np.array([roads.edges[edge].priority for edge in self.edges])
        levels, level = np.unique(priority, return_inverse=True)
        self.rank = level / (len(levels) - 1) if len(levels) > 1 else np.ones(len(level))
        """From 0 for the least of the net's road classes to 1 for its main roads."""

    def lights_on(self, route: Route) -> dict[str, int]:
        """The lights that a route crosses, each with the position of the edge on which it first arrives."""
        lights: dict[str, int] = {}
        for position, turn in enumerate(pairwise(route)):
            if light := self.turns[turn][0].light:
                lights.setdefault(light, position)
        return lights

    def trip_ends(self) -> tuple[np.ndarray, np.ndarray]:
        """How much traffic starts and ends on each edge: most where main roads meet the rim of the map."""
        through = [turn for turn, links in self.turns.items() if links[0].direction != "t"]
        has_exit = np.isin(self.edges, [source for source, _ in through])
        has_entry = np.isin(self.edges, [target for _, target in through])
        size = self.lanes * np.minimum(self.speed_mps / 13.9, 1.2) * (0.1 + self.rank**2)
        along = size * np.where(self.length_m >= 40, np.minimum(self.length_m, 400) / 2500, 0)
        along *= has_entry & has_exit
        room = np.where(self.length_m >= 10, 1.0, 0.05)
        return np.where(has_entry, along, size * room), np.where(has_exit, along, size)

    def costs(self, rng: np.random.Generator) -> csr_array:
        edge_s = self.length_m / np.minimum(self.speed_mps, 20) * (1.6 - 0.6 * self.rank)
        edge_s *= rng.uniform(0.9, 1.1, len(edge_s))
        sources, targets = np.array([[self.number[edge] for edge in turn] for turn in self.turns]).T
        turn_s = [
            _TURN_COST_S.get(links[0].direction, 0) + _YIELD_COST_S * all(link.yields for link in links)
            for links in self.turns.values()
        ]
        return csr_array((edge_s[targets] + turn_s, (sources, targets)), shape=(len(edge_s),) * 2)

    def routes(self, longest_s: float = LONGEST_TRIP_S) -> Iterator[tuple[Route, float]]:
        """Quickest routes, weighted by the traffic at both ends."""
        if not self.turns:
            return
        rng = np.random.default_rng(0)
        tastes = [self.costs(rng) for _ in range(_TASTES)]
        starts, ends = self.trip_ends()
        origins = _thinned(starts, max(200, len(starts) // 10), rng)
        arriving = defaultdict(list)
        for name, number in self.number.items():
            arriving[self.roads.edges[name].end].append(number)
        each = max(12, 4000 // max(1, len(origins)))
        for turn, (origin, weight) in enumerate(origins.items()):
            cost_s, before = dijkstra(
                tastes[turn % _TASTES], indices=origin, limit=longest_s, return_predecessors=True
            )
            attraction = np.where(before >= 0, ends * np.minimum(cost_s / 60, 1), 0)
            edge = self.roads.edges[self.edges[origin]]
            attraction[arriving[edge.start]] = 0  # nobody drives in only to leave by the same gate
            total = attraction.sum()
            for target, share in _thinned(attraction, each, rng).items():
                path = [target]
                while path[-1] != origin:
                    path.append(before[path[-1]])
                yield tuple(self.edges[step] for step in reversed(path)), weight * share / total


def _thinned(weights: np.ndarray, most: int, rng: np.random.Generator) -> dict[int, float]:
    """At most `most` positions that stand for all the weights, and add up to the same."""
    if np.count_nonzero(weights) > most:
        marks = (np.arange(most) + rng.random()) * weights.sum() / most
        weights = np.bincount(np.searchsorted(np.cumsum(weights), marks)) * weights.sum() / most
    return {int(position): float(weights[position]) for position in np.flatnonzero(weights)}


def emergency_routes(roads: Roads) -> list[tuple[Route, float, dict[str, str]]]:
    """Routes over three to six lights, or as many as the net has, each with its approach to each light."""
    streets = Streets(roads, CAR | {"emergency"})
    found = [(_around_lights(streets, route), weight) for route, weight in streets.routes(900)]
    lit = [(route, weight, streets.lights_on(route)) for route, weight in found if route]
    wanted = min(3, max((len(lights) for _, _, lights in lit), default=0))
    return [
        (route, weight, {light: route[position] for light, position in lights.items()})
        for route, weight, lights in lit
        if len(lights) >= wanted
    ]


def _around_lights(streets: Streets, route: Route) -> Route:
    """The part of a route from 400 m before its first light to 200 m after its sixth or last."""
    stops = list(streets.lights_on(route).values())[:6]
    if not stops:
        return ()
    end_m = list(accumulate(streets.roads.edges[edge].length_m for edge in route))
    first = next(i for i, metres in enumerate(end_m) if metres > end_m[stops[0]] - 400)
    last = next((i for i, metres in enumerate(end_m) if metres > end_m[stops[-1]] + 200), len(route))
    return route[first : last + 1]
