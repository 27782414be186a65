"""One model call every 10 s chooses every light's phase."""

import math

import numpy as np

from trafficlab.controllers.advised import Advised
from trafficlab.controllers.base import Setup
from trafficlab.directives.corridors import approaches
from trafficlab.directives.history import History
from trafficlab.llm.recording import Call
from trafficlab.llm.roles.single import PERIOD_S, ChoiceRow, SingleRequest
from trafficlab.observation import HALTED_MPS, Observation, Requests

EV_HORIZON_S = 60


class Single(Advised):
    """An answer holds until the next one takes effect. After a fallback the base runs until then."""

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._now_s = self._ask_s = setup.begin_s
        self._awaited: list[Call] = []
        self._latest: Call | None = None
        self._phases: list[int] = []
        self._history = History()

    def decide(self, observation: Observation) -> Requests:
        self._now_s = now_s = observation.time_s
        base_phases: list[int] = self.base.scores(observation).argmax(axis=1).tolist()
        if now_s >= self._ask_s and base_phases:
            self._ask_s += PERIOD_S
            self._awaited += self.model.ask([SingleRequest(now_s, "cadence", self._choices(observation))])
        # Two seconds ahead, as a tick is longer than one where SUMO's step does not divide a second.
        self.senses_motion = self.base.senses_motion or now_s + 2 > self._ask_s
        if self._awaited and (arrived := [c for c in self._awaited if now_s >= c.time_s + c.delay_s]):
            self._adopt(arrived[-1])
        if self._latest is None or self._latest.fell_back:
            return Requests(base_phases, self.base.no_walk())
        self._latest.changed_s += sum(map(int.__ne__, self._phases, base_phases))
        return Requests(self._phases)

    def directive_log(self) -> list[dict[str, object]]:
        return self._history.rows(self._now_s + 1)

    def _adopt(self, call: Call) -> None:
        # An older answer that is still on its way is out of date.
        self._awaited = [each for each in self._awaited if each.number > call.number]
        for directive in self._latest.directives if self._latest else ():
            self._history.close(directive, directive.phase, self._now_s)
        for directive in call.directives:
            self._history.open(directive, directive.phase, self._now_s)
        self._latest, self._phases = call, [directive.phase or 0 for directive in call.directives]

    def _choices(self, observation: Observation) -> tuple[ChoiceRow, ...]:
        network, vehicles = self.setup.network, observation.vehicles
        halted = vehicles.speed_mps <= HALTED_MPS
        queues = np.bincount(vehicles.link[halted], minlength=len(network.links)).tolist()
        coming = np.bincount(vehicles.link[~halted], minlength=len(network.links)).tolist()
        people = {each.link: each.people for each in observation.walkers}
        etas_s: dict[int, float] = {}
        for ev in observation.emergencies:
            for _, link, _, eta_s in approaches(network, ev):
                if eta_s <= EV_HORIZON_S:
                    etas_s[link] = min(eta_s, etas_s.get(link, math.inf))
        return tuple(
            ChoiceRow(
                number,
                index,
                green=index == observation.signals[number].phase,
                queue=sum(map(queues.__getitem__, phase.links)),
                coming=sum(map(coming.__getitem__, phase.links)),
                people=sum(count for link, count in people.items() if link in phase.walks),
                ev_eta_s=min(
                    (round(eta_s) for link, eta_s in etas_s.items() if link in phase.links), default=None
                ),
            )
            for number, light in enumerate(network.lights)
            for index, phase in enumerate(light.phases)
        )
