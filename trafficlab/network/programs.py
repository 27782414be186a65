"""Signal programs: which one is active, and the phases and clearance times that it implies."""

import gzip
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from sumolib.miscutils import parseTime

from trafficlab.network.model import GREEN, PRIORITY, YELLOW
from trafficlab.tools import top_elements

LONGEST_PARTIAL_CLEARANCE_S = 6.0
"""A longer step that releases nothing new is the tail of a green, not time to clear the junction."""


class Step(NamedTuple):
    state: str
    duration_s: float


def rank(signal: str) -> int:
    return (signal in GREEN) + (signal in PRIORITY)


def covers(state: str, other: str) -> bool:
    """Whether `state` releases all that `other` does, with at least the same priority."""
    return all(rank(a) >= rank(b) for a, b in zip(state, other, strict=True))


@dataclass(frozen=True)
class SignalProgram:
    steps: tuple[Step, ...]

    def greens(self) -> list[str]:
        """The states worth asking for: none with a yellow, and none that another one covers.

        That drops all-reds, and the twin of a green that only clears its crossings.
        """
        states = list(dict.fromkeys(step.state for step in self.steps))
        steady = [state for state in states if not set(state) & set(YELLOW + "u")]
        for state in states:  # Some links are green only while others change.
            if any(c in GREEN and not any(s[i] in GREEN for s in steady) for i, c in enumerate(state)):
                steady.append("".join("r" if c in YELLOW + "u" else c for c in state))
        kept: list[str] = []
        for state in steady:
            if any(map(rank, state)) and not any(covers(other, state) for other in kept):
                kept = [other for other in kept if not covers(state, other)] + [state]
        return kept

    def clearances_s(self) -> list[tuple[float, float]]:
        """For each link, the longest yellow that it is given and the longest all-red after that."""
        greens = self.greens()
        return [self._clearance_s(index, greens) for index in range(len(self.steps[0].state))]

    def _clearance_s(self, index: int, greens: list[str]) -> tuple[float, float]:
        longest_yellow_s = longest_red_s = 0.0
        for start, step in enumerate(self.steps):
            before = self.steps[start - 1].state
            if before[index] not in GREEN or step.state[index] in GREEN:
                continue
            yellow_s = red_s = 0.0
            for state, duration_s in self.steps[start:] + self.steps[:start]:
                if state[index] in YELLOW:
                    yellow_s += duration_s
                elif not covers(before, state) or state in greens:
                    break
                elif not set(state) & set(YELLOW) and (
                    duration_s <= LONGEST_PARTIAL_CLEARANCE_S or not any(map(rank, state))
                ):
                    red_s += duration_s
                before = state
            longest_yellow_s, longest_red_s = max(longest_yellow_s, yellow_s), max(longest_red_s, red_s)
        return longest_yellow_s, longest_red_s


def _seconds(element: ET.Element, key: str) -> float:
    return float(parseTime(element.get(key, "0")))


def _nema_steps(logic: ET.Element) -> Iterator[Step]:
    """Unroll a dual-ring controller into the pairs that its rings can show, each with its clearance."""
    phases = {phase.get("name"): phase for phase in logic.iter("phase")}
    lists = {p.get("key"): p.get("value", "").replace(" ", "").split(",") for p in logic.iter("param")}
    second_barrier = lists.get("barrier2Phases") or lists["coordinatePhases"]
    sides: list[tuple[list[ET.Element], list[ET.Element]]] = [([], []), ([], [])]
    for ring in (0, 1):
        order = lists[f"ring{ring + 1}"]
        after_barrier = order.index(lists["barrierPhases"][ring]) + 1
        side = 0
        for name in order[after_barrier:] + order[:after_barrier]:
            if name in phases:
                sides[side][ring].append(phases[name])
            if name == second_barrier[ring]:
                side = 1
    for first, second in sides:
        for pair in product(first or second, second or first):
            columns = zip(*(phase.attrib["state"] for phase in pair), strict=True)
            state = "".join(max(column, key="sgG".find) for column in columns)
            yield Step(state, max(_seconds(phase, "maxDur") for phase in pair))
            for key, signal in (("yellow", "y"), ("red", "r")):
                duration_s = max(_seconds(phase, key) for phase in pair)
                if duration_s:
                    yield Step("".join(signal if c in GREEN else c for c in state), duration_s)


def _elements(files: Iterable[Path]) -> Iterator[ET.Element]:
    for file in files:
        for element in top_elements(file):
            if element.tag == "include":
                included = file.parent / element.attrib["href"]
                with (gzip.open if included.suffix == ".gz" else open)(included, "rb") as stream:
                    root = ET.parse(stream).getroot()  # It may be a single program, with nothing around it.
                yield from [root] if root.tag == "tlLogic" else _elements([included])
            else:
                yield element


def _planned(plan: ET.Element, time_s: float) -> str:
    """The program that a time-of-day plan has running at a time."""
    since_s, period_s = time_s - _seconds(plan, "refTime"), _seconds(plan, "period")
    switches = sorted((_seconds(switch, "time"), switch.attrib["to"]) for switch in plan.iter("wautSwitch"))
    name = plan.attrib["startProg"]
    if switches and 0 < period_s <= since_s:
        name, since_s = switches[-1][1], since_s % period_s
    return next((to for at_s, to in reversed(switches) if at_s <= since_s), name)


def read_programs(files: Iterable[Path], begin_s: float = 0.0) -> dict[str, SignalProgram | None]:
    """The program that each light starts with, or None where it is switched off.

    SUMO runs the one loaded last, unless a time-of-day plan names another.
    """
    loaded: dict[tuple[str, str], SignalProgram] = {}
    active: dict[str, str] = {}
    plans: dict[str, str] = {}
    for element in _elements(files):
        if element.tag == "tlLogic":
            light, name = element.attrib["id"], element.get("programID", "")
            steps = tuple(
                _nema_steps(element)
                if element.get("type") == "NEMA"
                else (Step(p.attrib["state"], _seconds(p, "duration")) for p in element.iter("phase"))
            )
            if steps:
                loaded[light, name] = SignalProgram(steps)
            if steps or name == "off":  # Otherwise it only moves the offset of a loaded program.
                active[light] = name
        elif element.tag == "WAUT":
            plans[element.attrib["id"]] = _planned(element, begin_s)
        elif element.tag == "wautJunction":
            light, name = element.attrib["junctionID"], plans.get(element.attrib["wautID"], "")
            if (light, name) in loaded or name == "off":
                active[light] = name
    return {light: loaded.get((light, name)) for light, name in active.items()}
