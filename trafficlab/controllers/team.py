"""Three model-played roles advise a base controller through directives."""

from trafficlab.controllers.advised import Advised
from trafficlab.controllers.base import ScoringController, Setup
from trafficlab.directives.resolver import Resolver
from trafficlab.llm.blackboard import SAMPLE_EVERY_S, Blackboard
from trafficlab.llm.supervisor import EmergencyWatch, OperatorWatch, PedestrianWatch, Watch
from trafficlab.observation import Observation, Requests


class Team(Advised):
    """Without a live directive it asks for exactly what its base asks for.

    Args:
        base: Scores the phases. Max-Pressure by default.
        operator: Whether that role is ever called. Likewise `emergency` and `pedestrian`.
    """

    def __init__(
        self,
        base: ScoringController | None = None,
        operator: bool = True,
        emergency: bool = True,
        pedestrian: bool = True,
    ) -> None:
        super().__init__(base)
        self.operator, self.emergency, self.pedestrian = operator, emergency, pedestrian

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self._resolver = Resolver(setup.network, setup.timing)
        self._board = Blackboard(setup.network, self._resolver)
        self._watches: list[Watch] = []
        if self.emergency:
            self._watches.append(EmergencyWatch(self._board, setup.begin_s))
        if self.pedestrian:
            self._watches.append(PedestrianWatch(self._board, setup.begin_s))
        if self.operator:
            self._watches.append(OperatorWatch(self._board, setup.begin_s))
        self._now_s = setup.begin_s
        self._ticks = 0

    def decide(self, observation: Observation) -> Requests:
        self._now_s = observation.time_s
        scores = self.base.scores(observation)
        if self._ticks % SAMPLE_EVERY_S == 0:
            self._board.sample(observation)
        self._ticks += 1
        self.senses_motion = self.base.senses_motion or self._ticks % SAMPLE_EVERY_S == 0
        self._resolver.expire(self._now_s)
        self._consult(observation)
        requests, causes = self._resolver.resolve(observation, scores, self.base.no_walk())
        for directive in causes:
            self.model.calls[directive.call].changed_s += 1
        return requests

    def directive_log(self) -> list[dict[str, object]]:
        return self._resolver.history.rows(self._now_s + 1)

    def _consult(self, observation: Observation) -> None:
        woken = {}
        for watch in self._watches:
            if watch.awaited is None and (request := watch.request(observation)):
                woken[watch] = request
        if woken:
            for watch, answer in zip(woken, self.model.ask(list(woken.values())), strict=True):
                watch.awaited = answer
        for watch in self._watches:
            if (call := watch.awaited) is not None and self._now_s >= call.time_s + call.delay_s:
                watch.awaited = None
                self._resolver.add(call.directives, self._now_s)
                watch.answered(call)
