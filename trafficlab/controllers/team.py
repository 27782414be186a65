"""Model-played roles advise a base controller through directives."""

from collections.abc import Mapping
from pathlib import Path

from trafficlab.controllers.base import Controller, ScoringController, Setup
from trafficlab.errors import InputError
from trafficlab.observation import Observation, Requests
from trafficlab.parts import Part
from trafficlab.parts.checks import check_keys
from trafficlab.parts.constructors import TARGET, build_part
from trafficlab.team.role import Role
from trafficlab.team.supervisor import Supervisor

# Loaded by name, so that a run's hash covers only the parts that it uses.
_BASE = "trafficlab.controllers.max_pressure.MaxPressure"
_ROLES = "trafficlab.team.roles"


class Advised(Controller):
    """Without a live directive it asks for exactly what its base asks for."""

    uses_model = True

    def __init__(
        self,
        base: ScoringController | None,
        roles: Mapping[str, Role],
        prompts: Mapping[str, str | None] | None,
    ) -> None:
        self.base = (
            build_part(ScoringController, {TARGET: _BASE}, "controller.base") if base is None else base
        )
        if not isinstance(self.base, ScoringController):
            raise InputError(f"controller.base must score phases, and {type(base).__name__} does not")
        self.roles, self.senses_motion = roles, self.base.senses_motion
        for name, role in roles.items():
            if file := (prompts or {}).get(name):
                role.prompt_file = Path(file).expanduser().absolute()
            role.instructions()  # A bad file is refused before any episode.

    def input_files(self) -> list[Path]:
        return [role.prompt_path() for role in self.roles.values()]

    def parts(self) -> list[Part]:
        return [self.base, *self.roles.values()]

    def start(self, setup: Setup) -> None:
        if setup.model is None:
            raise InputError(f"{type(self).__name__} needs a model: see trafficlab.llm.model.open_model")
        super().start(setup)
        self.base.start(setup)
        self._supervisor = Supervisor(
            self.roles, setup.model, setup.network, setup.timing, setup.begin_s, setup.notices
        )

    def decide(self, observation: Observation) -> Requests:
        return self._supervisor.advise(observation, self.base.scores(observation), self.base.no_walk())

    def directive_log(self) -> list[dict[str, object]]:
        return self._supervisor.directive_log()


class Team(Advised):
    """Roles that are woken together are applied in order: the shipped ones, then your own.

    Args:
        base: Scores the phases. Max-Pressure by default.
        operator: Whether that role is ever called. Likewise `emergency`, `pedestrian` and `dispatcher`.
        roles: Further roles by name. One with the name of a shipped role takes its place.
        prompts: Files that replace the roles' own prompts, by name.
    """

    def __init__(
        self,
        base: ScoringController | None = None,
        operator: bool = True,
        emergency: bool = True,
        pedestrian: bool = True,
        dispatcher: bool = True,
        roles: dict[str, Role] | None = None,
        prompts: dict[str, str | None] | None = None,
    ) -> None:
        own = roles or {}
        wanted = {
            "emergency": emergency,
            "dispatcher": dispatcher,
            "pedestrian": pedestrian,
            "operator": operator,
        }
        check_keys("controller.prompts.", prompts or (), wanted | own)
        chosen = {
            name: own.get(name) or build_part(Role, {TARGET: f"{_ROLES}.{name}.{name.title()}"}, name)
            for name in wanted | own
            if wanted.get(name, True)
        }
        super().__init__(base, chosen, prompts)
