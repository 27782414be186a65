"""Short walks over the crossings at lights."""

from collections import defaultdict
from typing import NamedTuple

from trafficlab.network.roads import Roads

_WALK_M = 20.0
"""How far from the junction a walk starts and ends."""


class Walk(NamedTuple):
    light: str
    from_edge: str
    from_m: float
    to_edge: str
    to_m: float

    def reversed(self) -> Walk:
        return Walk(self.light, self.to_edge, self.to_m, self.from_edge, self.from_m)


def crossing_walks(roads: Roads) -> list[Walk]:
    """A walk for each signalled crossing, between the nearest sidewalks on its two sides."""
    sidewalks: dict[str, list[tuple[str, float]]] = defaultdict(list)
    sides: dict[str, list[str]] = defaultdict(list)
    crossings_at: dict[str, list[str]] = defaultdict(list)
    lights: dict[str, str] = {}
    for link in roads.connections:
        for area, other, arrives in (
            (link.to_edge, link.from_edge, True),
            (link.from_edge, link.to_edge, False),
        ):
            edge = roads.edges[other]
            if roads.edges[area].function != "walkingarea":
                continue
            if edge.function == "crossing":
                sides[other].append(area)
                crossings_at[area].append(other)
                if link.light:
                    lights[other] = link.light
            elif not edge.function and "pedestrian" in link.allows:
                metres = min(_WALK_M, edge.length_m / 3)
                sidewalks[area].append((other, round(edge.length_m - metres if arrives else metres, 2)))

    def nearest_sidewalk(area: str, crossing: str) -> tuple[str, float] | None:
        """On an island, the walk goes on over the next crossing."""
        areas, seen = [area], set(sides[crossing])
        for place in areas:
            if sidewalks[place]:
                return max(sidewalks[place], key=lambda sidewalk: roads.edges[sidewalk[0]].length_m)
            beyond = [side for way in crossings_at[place] for side in sides[way] if side not in seen]
            seen.update(beyond)
            areas += beyond
        return None

    walks = []
    for crossing, light in lights.items():
        ends = [end for area in sides[crossing] if (end := nearest_sidewalk(area, crossing))]
        if len(ends) == 2 and ends[0][0] != ends[1][0]:
            walks.append(Walk(light, *ends[0], *ends[1]))
    return list(dict.fromkeys(walks))
