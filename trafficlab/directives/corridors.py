"""Keeps the schedule of the corridors that the Emergency role planned."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from trafficlab.directives.history import History
from trafficlab.directives.types import Directive
from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import EmergencyVehicle, Observation

LONGEST_PREEMPT_S = 90.0
"""An EV that has not passed by then is stuck on something that green will not move."""
LATEST_S = 300.0
"""A plan lapses so long after its window, however late the EV."""
SLACK_S = 5.0
"""An open green survives this much delay to the EV, so that it does not flicker."""
WALK_S = 5.0


class Approach(NamedTuple):
    """An EV's next stop line at one light."""

    light: int
    link: int
    distance_m: float
    eta_s: float


def approaches(network: Network, ev: EmergencyVehicle) -> Iterator[Approach]:
    """Nearest first, timed at free speed: a queue must not postpone the green that would clear it."""
    seen = set()
    for light, link, distance_m in ev.passages:
        if light not in seen and (movements := network.links[link].movements):
            seen.add(light)
            yield Approach(
                light, link, distance_m, distance_m / max(ev.speed_mps, movements[0].speed_limit_mps)
            )


@dataclass
class _Plan:
    directive: Directive
    rank: int | None
    """Its place in the reply, or None where code extended the corridor."""
    opened_s: float | None = None


class Corridors:
    """Opens each green by the EV's progress, extends it while the EV is late, and releases it once past."""

    def __init__(self, network: Network, timing: Timing, history: History) -> None:
        self._network = network
        self._history = history
        self._plans: dict[tuple[str | None, int], _Plan] = {}
        self._walk_locks_s = [
            WALK_S
            + max((network.links[n].crossing_m for n in light.links), default=0) / timing.walk_speed_mps
            for light in network.lights
        ]
        self.greens: dict[int, tuple[Directive, int]] = {}
        """The preempt in force at each light, and the phase it asks for."""
        self.no_walk: set[int] = set()
        """Lights where a walk signal begun now would be in an EV's way."""

    @property
    def idle(self) -> bool:
        return not (self._plans or self.greens)

    def plan(self, directive: Directive, rank: int | None) -> None:
        earlier = self._plans.get((directive.ev, directive.light))
        self._plans[directive.ev, directive.light] = _Plan(
            directive, rank, earlier.opened_s if earlier else None
        )

    def extend(self, last: Directive, approach: Approach, phase: int, seen_s: float) -> None:
        """Carry a corridor on to a further light, with the lead of its last planned one."""
        due_s = seen_s + approach.eta_s
        place = {"light": approach.light, "link": approach.link, "phase": phase}
        self.plan(replace(last, **place, begin_s=due_s - last.amount, end_s=due_s), rank=None)

    def follow(self, observation: Observation) -> None:
        now_s = observation.time_s
        kept: dict[tuple[str | None, int], _Plan] = {}
        claims: dict[int, list[tuple[float, _Plan, int]]] = {}
        self.no_walk = set()
        for ev in observation.emergencies:
            for approach in approaches(self._network, ev):
                plan = self._plans.get((ev.id, approach.light))
                if not plan or self._lapsed(plan, now_s):
                    continue
                kept[ev.id, approach.light] = plan
                phase = self._phase(plan.directive, approach)
                early_s = approach.eta_s - plan.directive.amount
                if early_s > (0 if plan.opened_s is None else SLACK_S):
                    plan.opened_s = None
                elif phase is not None:
                    plan.opened_s = now_s if plan.opened_s is None else plan.opened_s
                    claims.setdefault(approach.light, []).append((approach.eta_s, plan, phase))
                if early_s <= self._walk_locks_s[approach.light]:
                    straight_on = self._network.links[approach.link].movements[0].turn == "s"
                    if not straight_on or observation.signals[approach.light].phase != phase:
                        self.no_walk.add(approach.light)
        self._plans = kept
        self._show({light: _first(rivals) for light, rivals in claims.items()}, now_s)

    @staticmethod
    def _lapsed(plan: _Plan, now_s: float) -> bool:
        held_s = 0 if plan.opened_s is None else now_s - plan.opened_s
        return held_s >= LONGEST_PREEMPT_S or now_s >= plan.directive.end_s + LATEST_S

    def _phase(self, directive: Directive, approach: Approach) -> int | None:
        """The planned phase, unless the EV now heads for a stop line of the same light that it leaves red."""
        if approach.link == directive.link:
            return directive.phase
        serving = self._network.lights[approach.light].phases_serving(approach.link)
        return directive.phase if directive.phase in serving else next(iter(serving), None)

    def _show(self, greens: dict[int, tuple[Directive, int]], now_s: float) -> None:
        for light, green in self.greens.items():
            if greens.get(light) != green:
                self._history.close(*green, now_s)
        for light, green in greens.items():
            if self.greens.get(light) != green:
                self._history.open(*green, now_s)
        self.greens = greens


def _first(rivals: list[tuple[float, _Plan, int]]) -> tuple[Directive, int]:
    """EVs that were planned together go in the planned order. Otherwise the nearest goes first."""
    _, plan, phase = min(rivals, key=lambda rival: rival[0])
    for _, other, its_phase in rivals:
        together = other.directive.call == plan.directive.call
        if together and other.rank is not None and plan.rank is not None and other.rank < plan.rank:
            plan, phase = other, its_phase
    return plan.directive, phase
