"""What the roles know in common: recent traffic and the live directives. Each is shown only its slice."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from trafficlab.directives.corridors import Approach
from trafficlab.directives.resolver import Resolver
from trafficlab.llm.roles.emergency import ArrivalRow
from trafficlab.llm.roles.operator import IncidentRow, PhaseRow
from trafficlab.llm.roles.pedestrian import CrossingRow
from trafficlab.network.model import PRIORITY, Light, Network, Phase
from trafficlab.observation import HALTED_MPS, Floats, IncidentReport, Observation, Vehicles

SAMPLE_EVERY_S = 10
SAMPLES = 6


class Blackboard:
    def __init__(self, network: Network, resolver: Resolver) -> None:
        self.network = network
        self.resolver = resolver
        self._samples: deque[Observation] = deque(maxlen=SAMPLES)

    def sample(self, observation: Observation) -> None:
        """Keep an observation that has the vehicles' motion. Nothing is computed until a role needs it."""
        self._samples.append(observation)

    def queues(self) -> Floats:
        """Mean stopped vehicles on each link."""
        return self._mean(each.vehicles.link[_halted(each.vehicles)] for each in self._samples)

    def light_queues(self) -> Floats:
        queues = self.queues()
        return np.array([queues[light.links.start : light.links.stop].sum() for light in self.network.lights])

    def phase_rows(self, lights: Iterable[int]) -> list[PhaseRow]:
        queues, waits_s = self.queues(), np.zeros(len(self.network.links))
        for each in self._samples:
            np.maximum.at(waits_s, each.vehicles.link, each.vehicles.wait_s)
        rows = []
        for light in lights:
            shown = [each.signals[light].phase for each in self._samples]
            for number, phase in enumerate(self.network.lights[light].phases):
                links, bias = sorted(phase.links), self.resolver.biases.get((light, number))
                rows.append(
                    PhaseRow(
                        light,
                        number,
                        self._sides(phase),
                        queue=round(queues[links].sum()),
                        wait_s=round(waits_s[links].max(initial=0)),
                        green_percent=round(100 * shown.count(number) / max(len(shown), 1)),
                        bias=bias.amount if bias else 0,
                    )
                )
        return rows

    def incident_row(self, report: IncidentReport, now_s: float) -> IncidentRow:
        number = self.network.links[report.links[0]].light
        light = self.network.lights[number]
        movements = [each for link in light.links for each in self.network.links[link].movements]
        edges = {each.from_edge for each in movements if each.from_lane == report.lane}
        lanes = {each.from_lane for each in movements if each.from_edge in edges}
        phases = tuple(n for n, phase in enumerate(light.phases) if not phase.links.isdisjoint(report.links))
        return IncidentRow(
            number, phases, round(report.distance_m), len(lanes) - 1, round(now_s - report.since_s)
        )

    def crossing_rows(self, observation: Observation, lights: Iterable[int]) -> list[CrossingRow]:
        sensed = self._mean(each.vehicles.link for each in self._samples)
        rows = []
        for light in lights:
            walkers = [each for each in observation.walkers if each.light == light]
            links, service = self.network.lights[light].links, self.resolver.services.get(light)
            rows.append(
                CrossingRow(
                    light,
                    people=sum(each.people for each in walkers),
                    wait_s=round(max((each.wait_s for each in walkers), default=0)),
                    vehicles=round(sensed[links.start : links.stop].sum()),
                    covered_s=round(service.end_s - observation.time_s) if service else 0,
                )
            )
        return rows

    def arrival_row(
        self, observation: Observation, ev: int, approach: Approach, conflict: bool
    ) -> ArrivalRow:
        light, vehicles = self.network.lights[approach.light], observation.vehicles
        # Half a metre keeps the EV itself out of the count.
        in_front = vehicles.link[vehicles.distance_m < approach.distance_m - 0.5]
        return ArrivalRow(
            ev,
            approach.light,
            eta_s=round(approach.eta_s),
            ahead=int(np.isin(in_front, self._same_road(light, approach.link)).sum()),
            phases=self.phases_for(approach),
            people=sum(each.people for each in observation.walkers if each.light == approach.light),
            conflict=conflict,
        )

    def phases_for(self, approach: Approach) -> tuple[int, ...]:
        """The best few phases for an EV: it should yield to nobody, and those in front should move too."""
        light = self.network.lights[approach.light]
        road, index = self._same_road(light, approach.link), self.network.links[approach.link].index

        def merit(number: int) -> tuple[bool, int]:
            phase = light.phases[number]
            return phase.state[index] in PRIORITY, len(phase.links.intersection(road))

        return tuple(sorted(light.phases_serving(approach.link), key=merit, reverse=True)[:3])

    def _same_road(self, light: Light, link: int) -> Sequence[int]:
        links = self.network.links
        edges = {each.from_edge for each in links[link].movements}
        return [n for n in light.links if any(each.from_edge in edges for each in links[n].movements)]

    def _mean(self, samples: Iterable[np.ndarray]) -> Floats:
        links = np.concatenate([np.zeros(0, np.int64), *samples])
        return np.bincount(links, minlength=len(self.network.links)) / max(len(self._samples), 1)

    def _sides(self, phase: Phase) -> str:
        """Compass points stand in for street names, which are users' text and of any length."""
        movements = [each for link in phase.links for each in self.network.links[link].movements]
        sides = "+".join(sorted({"SWNE"[round(each.heading_deg / 90) % 4] for each in movements}))
        if not sides:
            return "people"
        return f"{sides} left" if all(each.turn in "lLt" for each in movements) else sides


def _halted(vehicles: Vehicles) -> np.ndarray:
    return vehicles.speed_mps <= HALTED_MPS
