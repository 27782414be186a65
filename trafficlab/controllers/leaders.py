"""Tell a green that nobody can use from one whose first driver is slow to start."""

from collections import deque

import numpy as np

from trafficlab.controllers.sums import Shown
from trafficlab.network.model import PRIORITY, Network
from trafficlab.observation import Observation

AT_THE_LINE_M = 55.0
_ROOM_M = 15.0
"""An exit with less room than this may be what holds a vehicle."""
_LONGEST_START_S = 20.0
_STARTS_KEPT = 6
"""A light allows for the second slowest of these: the slowest may have been held by something else."""


def lane_groups(network: Network, links: range) -> list[tuple[list[int], int]]:
    """Groups of links that share lanes, each with its number of lanes."""
    groups: list[tuple[list[int], set[str]]] = []
    for link in links:
        members, lanes = [link], {movement.from_lane for movement in network.links[link].movements}
        for other in [group for group in groups if group[1] & lanes]:
            groups.remove(other)
            members, lanes = other[0] + members, other[1] | lanes
        groups.append((members, lanes))
    return [(members, max(len(lanes), 1)) for members, lanes in groups]


class Leaders:
    """Follows the first vehicle of each link from second to second.

    One that stands at a green is `starting` if it heads its lane, has priority and has room beyond, for as
    long as recent starts at its light took. Each green that it lets pass adds to that allowance, so that
    even the slowest gets away.
    """

    def __init__(self, network: Network) -> None:
        count = len(network.links)
        self._links = network.links
        self._lane_mates: dict[int, list[int]] = {}
        within_m = np.full((network.most_phases, count), -np.inf)
        for light in network.lights:
            for members, _ in lane_groups(network, light.links):
                self._lane_mates.update(dict.fromkeys(members, members))
            for number, phase in enumerate(light.phases):
                within_m[number, light.links] = [
                    AT_THE_LINE_M if c in PRIORITY else -np.inf for c in phase.state
                ]
        self._within_m = Shown(network, within_m)
        """How near its line a leader must stand to be watched. Only greens with priority are."""
        self._starts_s = [deque([0, 0], _STARTS_KEPT) for _ in network.lights]
        self._standing_s: dict[int, int] = {}
        self._missed_s: dict[int, int] = {}
        self.distance_m = self._nobody_m = np.full(count, np.inf)
        """By link, like the two below. Infinite where nobody comes."""
        self.moved = np.zeros(count, np.bool_)
        self.starting = np.zeros(count, np.bool_)

    def update(self, observation: Observation) -> None:
        vehicles, now_s = observation.vehicles, observation.time_s
        distance_m = self._nobody_m.copy()
        np.minimum.at(distance_m, vehicles.link, vehicles.distance_m)
        self.moved, self.distance_m = distance_m != self.distance_m, distance_m
        missed_s = self._missed_s = {link: s for link, s in self._missed_s.items() if not self.moved[link]}
        self._within_m.update(observation.signals)
        before, self._standing_s = self._standing_s, {}
        for link in before:
            self.starting[link] = False
        for link in ((distance_m < self._within_m.by_link) & ~self.moved).nonzero()[0].tolist():
            light = self._links[link].light
            if now_s >= observation.signals[light].green_at_s and self._is_free(link, observation):
                self._standing_s[link] = standing_s = before.pop(link, 0) + 1
                allowed_s = min(sorted(self._starts_s[light])[-2] + missed_s.get(link, 0), _LONGEST_START_S)
                self.starting[link] = standing_s <= allowed_s
        for link, stood_s in before.items():
            if self.moved[link]:
                self._starts_s[self._links[link].light].append(stood_s)
            else:
                missed_s[link] = missed_s.get(link, 0) + stood_s

    def _is_free(self, link: int, observation: Observation) -> bool:
        distance_m, facts, vehicles = self.distance_m, self._links[link], observation.vehicles
        if any(distance_m[mate] < distance_m[link] for mate in self._lane_mates[link]):
            return False
        at_the_exit = vehicles.link[vehicles.distance_m > facts.downstream_m - _ROOM_M]
        return set(facts.downstream).isdisjoint(at_the_exit.tolist())
