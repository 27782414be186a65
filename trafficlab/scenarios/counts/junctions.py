"""The junctions that can be counted, and the turns through each."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from trafficlab.errors import InputError
from trafficlab.network.roads import CAR, Roads
from trafficlab.network.turn_names import TurnName, TurnNames, Way
from trafficlab.scenarios.counts.clock import clock
from trafficlab.scenarios.counts.sheet import USUAL_STEP_S
from trafficlab.scenarios.junction_names import find_junction
from trafficlab.sheets import write_csv

Passing = tuple[str, ...]
"""The edges on which traffic enters and leaves a junction, with any that lie inside it."""

_ANGLES_DEG = {"l": -90, "L": -45, "R": 45, "r": 90, "t": -180, "T": 180}
_BLANK_STARTS_S = range(16 * 3600, 17 * 3600, USUAL_STEP_S)


class Junction:
    """One of SUMO's junctions, or all that share a light: people count a divided road's crossing as one."""

    def __init__(self, name: str, nodes: Collection[str], known: Junctions) -> None:
        self.name, self.nodes, self._known = name, frozenset(nodes), known
        edges = known.roads.edges
        arriving = [edge for node in sorted(nodes) for edge in known.arriving[node]]
        entries = [edge for edge in arriving if edges[edge].start not in nodes]
        found = [each for edge in entries for each in self._from(edge)]
        self.passings: dict[Way, Passing] = {(each[0], each[-1]): each for each, _ in found}
        self._directions = {(each[0], each[-1]): direction for each, direction in found}
        self.names = TurnNames({edge: edges[edge].heading_deg for edge in entries}, self._directions)

    def _from(self, entry: str) -> Iterator[tuple[Passing, str]]:
        seen = {entry}
        frontier: list[tuple[Passing, str]] = [((entry,), "")]
        for before, directions in frontier:
            for edge, direction in self._known.exits[before[-1]].items():
                if edge not in seen:
                    seen.add(edge)
                    if self._known.roads.edges[edge].end in self.nodes:
                        frontier.append(((*before, edge), directions + direction))
                    else:
                        yield (*before, edge), _overall(directions + direction)

    def ways(self, turn: TurnName, approaches: Collection[str]) -> list[Way]:
        """`approaches` are all that the sheet names here."""
        return self.names.ways(self.names.approaches(turn.approach, approaches), turn.turn)

    def slight_ways(self, turn: TurnName, approaches: Collection[str]) -> list[Way]:
        """A slight turn is the way straight on to some, and a turn to others."""
        edges, kinds = self.names.approaches(turn.approach, approaches), turn.turn.replace("T", "LR")
        return [way for way, direction in self._directions.items() if way[0] in edges and direction in kinds]


def _overall(directions: str) -> str:
    if len(directions) == 1:
        return directions
    angle_deg = (sum(_ANGLES_DEG.get(each, 0) for each in directions) + 180) % 360 - 180
    return {-180: "t", -135: "l", -90: "l", -45: "L", 0: "s", 45: "R"}.get(angle_deg, "r")


class Junctions:
    def __init__(self, roads: Roads) -> None:
        self.roads = roads
        self.exits: dict[str, dict[str, str]] = defaultdict(dict)
        """From each edge, with SUMO's direction."""
        self.arriving: dict[str, list[str]] = defaultdict(list)
        self.lights: dict[str, set[str]] = defaultdict(set)
        """With their junctions."""
        self._streets: dict[str, list[str]] = defaultdict(list)
        for (edge, after), links in sorted(roads.turns(CAR).items()):
            node = roads.edges[edge].end
            self.arriving[node] += [edge] * (edge not in self.exits)
            self.exits[edge][after] = links[0].direction[0]
            self._streets[node] += filter(None, (roads.edges[each].street for each in (edge, after)))
            for light in filter(None, (link.light for link in links)):
                self.lights[light].add(node)

    def streets(self, nodes: Collection[str]) -> list[str]:
        return list(dict.fromkeys(street for node in sorted(nodes) for street in self._streets[node]))

    def find(self, name: str) -> Junction:
        """Two streets mean their light, where they also meet beside it."""
        lit = {light: self.streets(nodes) for light, nodes in self.lights.items()}
        key = name if name in self.arriving else ""
        with suppress(InputError):
            key = key or find_junction(name, lit, "junction")
        alone = {node: light for light, (node, *more) in self.lights.items() if not more}
        others = {node: self.streets([node]) for node in self.arriving if node not in alone}
        key = key or find_junction(name, others | lit, "junction")
        key = key if key in self.lights else alone.get(key, key)
        return Junction(key, self.lights.get(key, [key]), self)


def write_blank(roads: Roads, path: Path) -> None:
    """An hour of every turn at a light. `from` and `to` are for the reader."""
    known, rows = Junctions(roads), []
    for light, nodes in sorted(known.lights.items()):
        names = Junction(light, nodes, known).names.names
        for start_s in _BLANK_STARTS_S:
            for way, name in names.items():
                ends = (roads.edges[edge].street or edge for edge in way)
                rows.append((light, name.approach, name.word, clock(start_s), "", *ends))
    columns = "junction", "approach", "turn", "start", "vehicles", "from", "to"
    write_csv(path, columns, (dict(zip(columns, row, strict=True)) for row in rows), "utf-8-sig")
