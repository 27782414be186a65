"""Streets, edges and lights, found by the names that people use for them."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection

from trafficlab.errors import InputError
from trafficlab.network.model import apart_deg
from trafficlab.network.roads import CAR, Edge, Roads
from trafficlab.network.turn_names import POINTS, read_approach

COMPASS = ("north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest")
_HEADING_SLACK_DEG = 60


def unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return unicodedata.normalize("NFC", "".join(c for c in letters if not "\u0300" <= c <= "\u036f"))


def words(text: str) -> list[str]:
    """Without case, accents and punctuation."""
    return re.findall(r"[^\W_]+", unaccented(text).casefold())


def compass_point(heading: str) -> str:
    """From `north`, `N`, `NB`, `northbound`, `north-east` and the like."""
    if (approach := read_approach(unaccented(heading))) in POINTS:
        return COMPASS[POINTS.index(approach)]
    raise InputError(f"heading must be one of {', '.join(COMPASS)}, not {heading!r}")


def runs(edge: Edge, point: str) -> bool:
    return apart_deg(edge.heading_deg, 45 * COMPASS.index(point)) <= _HEADING_SLACK_DEG


def nearest(name: str, known: Collection[str]) -> str:
    wanted = " ".join(words(name))

    def likeness(other: str) -> float:
        parts = words(other)
        endings = (" ".join(parts[start:]) for start in range(len(parts)))
        return max((difflib.SequenceMatcher(None, wanted, end).ratio() for end in endings), default=0)

    return ", ".join(map(repr, sorted(sorted(known), key=likeness, reverse=True)[:3]))


class Places:
    def __init__(self, roads: Roads, label: str) -> None:
        self._label = label
        self.edges = {e.id: e for e in roads.edges.values() if not e.function and e.lanes_for(CAR)}
        self.streets: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges.values():
            if edge.street.strip():
                self.streets[edge.street].append(edge)
        self.streets_at: dict[str, list[str]] = {light: [] for light in sorted(roads.lights)}
        """Those on which cars come first."""
        lit = [link for links in roads.turns(CAR).values() for link in links if link.light]
        self.light_after = {link.from_edge: link.light for link in lit}
        """By the edges that end at one."""
        for light, name in [(k.light, k.from_edge) for k in lit] + [(k.light, k.to_edge) for k in lit]:
            if (street := roads.edges[name].street) in self.streets and street not in self.streets_at[light]:
                self.streets_at[light].append(street)

    def _matches(self, name: str) -> list[str]:
        """The street of that very name, or else those that have all its words."""
        if name in self.streets:
            return [name]
        if not self.streets:
            raise InputError(f"{self._label} has no street names, so give an `edge` or a light's id")
        wanted = words(name)
        found = [street for street in self.streets if wanted and set(wanted) <= set(words(street))]
        if not found:
            near = nearest(name, self.streets)
            raise InputError(f"{self._label} has no street {name!r}. The nearest names are {near}")
        return [street for street in found if words(street) == wanted] or found

    def street(self, name: str) -> list[Edge]:
        found = self._matches(name)
        if len({tuple(words(street)) for street in found}) > 1:
            names = ", ".join(map(repr, sorted(found)[:8]))
            raise InputError(f"The street {name!r} could be any of {len(found)}, such as {names}")
        return [edge for street in found for edge in self.streets[street]]

    def edge(self, name: str) -> Edge:
        if name not in self.edges:
            near = ", ".join(map(repr, difflib.get_close_matches(name, self.edges, cutoff=0)))
            raise InputError(f"{self._label} has no edge {name!r} open to cars. The nearest are {near}")
        return self.edges[name]

    def light(self, name: str) -> str:
        """By its id, or as two streets with `/`, `&` or `and` between them."""
        if name in self.streets_at:
            return name
        parts = re.split(r"\s*[/&]\s*|\s+and\s+", name)
        if len(parts) != 2:
            near = nearest(name, self.streets_at)
            raise InputError(f"{self._label} has no light {name!r}. The nearest are {near}")
        first, second = (set(self._matches(part)) for part in parts)
        found = [
            light
            for light, streets in self.streets_at.items()
            if any(a != b for a in first.intersection(streets) for b in second.intersection(streets))
        ]
        if len(found) != 1:
            on_either = [light for light, at in self.streets_at.items() if (first | second).intersection(at)]
            near = "; ".join(f"{light} ({self.name_of(light)})" for light in (found or on_either)[:8])
            raise InputError(
                f"{len(found) or 'No'} lights of {self._label} are at {name!r}. "
                f"Give an id: {near or 'none near'}"
            )
        return found[0]

    def is_known_by_streets(self, light: str) -> bool:
        """Whether its first two streets meet at no other light."""
        pair = set(self.streets_at[light][:2])
        return len(pair) == 2 and sum(pair <= set(streets) for streets in self.streets_at.values()) == 1

    def name_of(self, light: str) -> str:
        return " / ".join(self.streets_at[light][:2]) or light

    def find(
        self, street: str | None, heading: str | None, edge: str | None, light: str | None
    ) -> list[Edge] | None:
        """The edges that meet all that is given, or None if nothing is. A light stands for its approaches."""
        if street is edge is light is heading is None:
            return None
        found = list(self.edges.values())
        if street is not None:
            found = self.street(street)
        if edge is not None:
            named = self.edge(edge)
            found = [each for each in found if each is named]
        if light is not None:
            light = self.light(light)
            found = [each for each in found if self.light_after.get(each.id) == light]
        if not found:
            given = " and ".join(repr(name) for name in (street, edge, light) if name is not None)
            raise InputError(f"No road of {self._label} fits {given}. A light stands for the roads into it")
        if heading is None:
            return found
        point = compass_point(heading)
        if not (headed := [each for each in found if runs(each, point)]):
            ways = sorted({COMPASS[round(each.heading_deg / 45) % 8] for each in found})
            raise InputError(f"Traffic at {street or edge or light!r} heads {' or '.join(ways)}, not {point}")
        return headed
