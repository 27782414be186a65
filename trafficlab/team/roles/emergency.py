"""The Emergency role: a corridor of greens for each emergency vehicle."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np

from trafficlab.llm.recording import Call
from trafficlab.llm.request import Form, between
from trafficlab.observation import Observation
from trafficlab.team.approaches import Approach, approaches, best_phase, same_road
from trafficlab.team.blackboard import Blackboard
from trafficlab.team.directives.preempt import Preempt
from trafficlab.team.role import MOST_ROWS, Brief, Role, per_row, table

HORIZON_S = 60.0
EXTEND_S = 40.0
"""The role is asked about an EV again when a light that it has not dealt with is this near."""
LIGHTS = 3
CONFLICT_S = 15.0
LATEST_S = 300
"""A plan lapses so long after the EV was due, however late it is."""
RETRY_S, LONGEST_RETRY_S = 3.0, 48.0
LEADS_S = {"normal": 14, "long": 20, "short": 10}
"""A normal lead is time for the rest of a minimum green, the change, and a short queue."""
SHORT_QUEUE, HEADWAY_S = 3, 2
Lead = Literal["normal", "long", "short"]

Stop = tuple[str, Approach]
"""An EV's id and one of its stop lines."""


class Row(NamedTuple):
    ev: str
    light: int
    eta_s: int
    ahead: int
    others: int
    people: int
    also_due: str
    conflict: bool


def _lead_s(row: Row, lead: Lead) -> int:
    """A small model cannot do this sum, and a large one should not be paid for it."""
    return min(LEADS_S[lead] + HEADWAY_S * max(row.ahead - SHORT_QUEUE, 0), Preempt.limits["lead_s"][1])


class Emergency(Role):
    def start(self, board: Blackboard) -> None:
        super().start(board)
        self._asked: dict[str, set[int]] = {}
        self._settled: set[tuple[str, str, int]] = set()
        self._shown: list[Stop] = []
        self._onward: dict[Stop, list[Approach]] = {}
        """For the last light shown of each route, those beyond it."""
        self._rest_until_s, self._rest_s = board.begin_s, RETRY_S

    def brief(self, observation: Observation) -> Brief | None:
        if not observation.emergencies:
            self._asked.clear()  # An EV that was at a stop has lost its corridor.
        if not observation.emergencies or observation.time_s < self._rest_until_s:
            return None
        routes = {ev.id: list(approaches(self.board.network, ev)) for ev in observation.emergencies}
        # A light is forgotten once passed, so that an EV which comes round again is planned again.
        asked = self._asked = {
            ev: self._asked[ev].intersection(each.light for each in route)
            for ev, route in routes.items()
            if ev in self._asked
        }
        conflicts = self._new_conflicts(routes) if len(routes) > 1 else []
        fresh = {ev: [a for a in route if a.light not in asked.get(ev, ())] for ev, route in routes.items()}
        due = [ev for ev, route in fresh.items() if route and route[0].eta_s <= HORIZON_S]
        if not conflicts and all(ev in asked and fresh[ev][0].eta_s > EXTEND_S for ev in due):
            return None
        trigger = "conflict" if conflicts else "corridor" if asked.keys() >= set(due) else "ev"
        pending = sorted(((ev, a) for ev in due for a in fresh[ev][:LIGHTS]), key=lambda stop: stop[1].eta_s)
        self._choose(list(dict.fromkeys(conflicts + pending))[:MOST_ROWS], routes)
        if not (rows := [self._row(observation, stop, routes, stop in conflicts) for stop in self._shown]):
            return None
        first = {"first_row": between(0, len(rows))} if conflicts else {}
        reply_type = per_row(len(rows), Lead, **first)
        return Brief(trigger, table(rows), reply_type, rows, think=bool(conflicts))

    def directives(self, brief: Brief, reply: Any) -> Iterator[Preempt]:
        answers = list(reply)
        first_row = answers.pop() if len(answers) > len(self._shown) else 0
        first = self._shown[first_row - 1][0] if 0 < first_row <= len(self._shown) else None
        stops = zip(self._shown, map(_lead_s, brief.rows, answers, strict=True), strict=True)
        for stop, lead_s in sorted(stops, key=lambda pair: (pair[0][0] != first, round(pair[0][1].eta_s))):
            for each in (stop[1], *self._onward.get(stop, ())):
                if (phase := best_phase(self.board.network, each.link)) is not None:
                    yield Preempt(
                        ev=stop[0],
                        light=each.light,
                        link=each.link,
                        phase=phase,
                        lead_s=lead_s,
                        for_s=round(each.eta_s) + LATEST_S,
                        carried_on=each is not stop[1],
                    )

    def rules(self, brief: Brief) -> Form:
        """First come, first served."""
        by_arrival = [0] * (brief.trigger == "conflict")
        return brief.reply_type(*["normal"] * len(brief.rows), *by_arrival)

    def answered(self, brief: Brief, call: Call) -> None:
        if not call.fell_back:
            self._rest_s = RETRY_S
            return
        for ev, approach in self._shown:  # Ask again soon, and less often while the failures go on.
            self._asked[ev] -= {each.light for each in (approach, *self._onward.get((ev, approach), ()))}
        self._rest_until_s = call.time_s + call.delay_s + self._rest_s
        self._rest_s = min(2 * self._rest_s, LONGEST_RETRY_S)

    def _choose(self, stops: list[Stop], routes: dict[str, list[Approach]]) -> None:
        """Show these stop lines. A corridor is carried on from the last of them to the end of its route."""
        for ev, approach in stops:
            self._asked.setdefault(ev, set()).add(approach.light)
        self._shown = [stop for stop in stops if best_phase(self.board.network, stop[1].link) is not None]
        self._shown.sort(key=lambda stop: (stop[0], stop[1].eta_s))
        self._onward = {}
        for ev in dict(self._shown):
            last = [each for each in routes[ev] if each.light in self._asked[ev]][-1]
            if (ev, last) in self._shown:
                self._onward[ev, last] = [each for each in routes[ev] if each.light not in self._asked[ev]]
                self._asked[ev].update(each.light for each in routes[ev])

    def _row(
        self, observation: Observation, stop: Stop, routes: dict[str, list[Approach]], conflict: bool
    ) -> Row:
        (ev, approach), vehicles = stop, observation.vehicles
        # Half a metre keeps the EV itself out of the count.
        in_front = vehicles.link[vehicles.distance_m < approach.distance_m - 0.5]
        road = same_road(self.board.network, approach.link)
        elsewhere = [link for link in self.board.network.lights[approach.light].links if link not in road]
        others = [
            f"{other} in {each.eta_s:.0f} s"
            for other, route in routes.items()
            for each in route
            if other != ev and each.light == approach.light and abs(each.eta_s - approach.eta_s) <= HORIZON_S
        ]
        return Row(
            ev,
            approach.light,
            round(approach.eta_s),
            ahead=int(np.isin(in_front, road).sum()),
            others=int(np.isin(vehicles.link, elsewhere).sum()),
            people=sum(each.people for each in observation.walkers if each.light == approach.light),
            also_due=", ".join(others[:2]),
            conflict=conflict,
        )

    def _new_conflicts(self, routes: dict[str, list[Approach]]) -> list[Stop]:
        by_light: dict[int, list[Stop]] = {}
        for ev, route in routes.items():
            for approach in route[:LIGHTS]:
                if approach.eta_s <= HORIZON_S:
                    by_light.setdefault(approach.light, []).append((ev, approach))
        self._settled = {pair for pair in self._settled if pair[0] in routes and pair[1] in routes}
        found: list[Stop] = []
        for light, rivals in by_light.items():
            serving = self.board.network.lights[light].phases_serving
            for (one, first), (other, second) in combinations(rivals, 2):
                if (
                    len(found) < MOST_ROWS
                    and abs(first.eta_s - second.eta_s) <= CONFLICT_S
                    and (one, other, light) not in self._settled
                    and set(serving(first.link)).isdisjoint(serving(second.link))
                ):
                    self._settled.add((one, other, light))
                    found += [(one, first), (other, second)]
        return found
