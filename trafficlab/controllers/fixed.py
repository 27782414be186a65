"""A fixed-time plan from Webster's method (1958), worked out from the planned demand."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate

from trafficlab.controllers.base import Controller, Setup
from trafficlab.network.changes import Changes
from trafficlab.network.model import Network
from trafficlab.observation import Observation, Requests


def link_flows_vph(network: Network, turns_vph: Mapping[tuple[str, str], float]) -> list[dict[str, float]]:
    """For each link, its flow on each lane. A turn's flow is shared evenly between its lanes."""
    ways = Counter((m.from_edge, m.to_edge) for link in network.links for m in link.movements)
    flows: list[dict[str, float]] = [{} for _ in network.links]
    for by_lane, link in zip(flows, network.links, strict=True):
        for movement in link.movements:
            turn = movement.from_edge, movement.to_edge
            by_lane[movement.from_lane] = (
                by_lane.get(movement.from_lane, 0) + turns_vph.get(turn, 0) / ways[turn]
            )
    return flows


class Fixed(Controller):
    """Each light runs its own cycle, with no offsets between lights.

    Args:
        saturation_vph: What one lane discharges in an hour of green.
        longest_cycle_s: The cap on Webster's cycle, which grows without bound near capacity.
    """

    senses_motion = False

    def __init__(self, saturation_vph: float = 1700.0, longest_cycle_s: float = 110.0) -> None:
        self.saturation_vph = saturation_vph
        self.longest_cycle_s = longest_cycle_s

    def start(self, setup: Setup) -> None:
        super().start(setup)
        flows = link_flows_vph(setup.network, setup.turning_flows_vph())
        lights = [Changes(setup.network, light, setup.timing) for light in range(len(setup.network.lights))]
        self._walk_holds_s = [list(map(each.walk_hold_s, range(len(each.steady)))) for each in lights]
        self.plans = [self._plan(changes, flows) for changes in lights]
        """For each light, its phases and the second of the cycle at which each is asked to end."""

    def _flow_ratios(self, changes: Changes, flows: list[dict[str, float]]) -> list[float]:
        """The share of the time that each phase needs: the least that carries every lane's flow.

        Lanes that fewer phases serve are provided for first, and the others use what those leave.
        """
        light = changes.light
        needs: Counter[tuple[str, tuple[int, ...]]] = Counter()
        for link in light.links:
            if serving := tuple(sorted(light.phases_serving(link))):
                for lane, flow_vph in flows[link].items():
                    needs[lane, serving] += flow_vph  # type: ignore[assignment]
        ratios = [0.0] * len(light.phases)
        for lane, serving in sorted(needs, key=lambda key: len(key[1])):
            flow_vph = sum(
                vph for (other, only), vph in needs.items() if other == lane and set(only) <= set(serving)
            )
            short = flow_vph / self.saturation_vph - sum(ratios[phase] for phase in serving)
            if short > 0:
                ratios[max(serving, key=lambda p: (ratios[p], len(light.phases[p].links)))] += short
        return ratios

    def _plan(self, changes: Changes, flows: list[dict[str, float]]) -> tuple[list[int], list[float]]:
        timing = self.setup.timing
        ratios = self._flow_ratios(changes, flows)
        phases = list(range(len(ratios)))
        for phase in sorted(phases, key=lambda p: ratios[p]):
            others = [p for p in phases if p != phase]
            # A phase with no flow of its own stays only if it alone serves a link, or protects a busy turn.
            if not ratios[phase] and all(
                any(
                    p in others
                    and (changes.ranks[p, i] >= changes.ranks[phase, i] or sum(flows[link].values()) < 100)
                    for p in changes.light.phases_serving(link)
                )
                for i, link in enumerate(changes.light.links)
                if phase in changes.light.phases_serving(link)
            ):
                phases = others
        change_s = [changes.between(phases[n - 1], phase).green_s for n, phase in enumerate(phases)]
        lost_s, load = sum(change_s), sum(ratios)
        cycle_s = min((1.5 * lost_s + 5) / max(1 - load, 0.01), self.longest_cycle_s)
        least_s = [max(timing.min_green_s, changes.walk_hold_s(phase)) for phase in phases]
        shares = [ratios[phase] / load if load else 0 for phase in phases]
        # Greens that are raised to their minimum must not take their time from the busiest one.
        extra_s = sum(
            max(0, least - share * (cycle_s - lost_s)) for least, share in zip(least_s, shares, strict=True)
        )
        cycle_s = min(cycle_s + extra_s * load / max(1 - load, 0.01), self.longest_cycle_s)
        greens_s = [
            round(max(least, share * (cycle_s - lost_s)))
            for least, share in zip(least_s, shares, strict=True)
        ]
        return phases, list(accumulate(a + b for a, b in zip(change_s, greens_s, strict=True)))

    def decide(self, observation: Observation) -> Requests:
        elapsed_s = observation.time_s - self.setup.begin_s
        asked, no_walk = [], []
        for light, (phases, ends_s) in enumerate(self.plans):
            turn = bisect_right(ends_s, elapsed_s % ends_s[-1])
            phase = phases[turn]
            asked.append(phase)
            if ends_s[turn] - elapsed_s % ends_s[-1] < self._walk_holds_s[light][phase] - 1:
                no_walk.append(light)
        return Requests(asked, frozenset(no_walk))
