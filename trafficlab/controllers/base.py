"""The interface that every controller implements."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import Floats, Observation, Requests
from trafficlab.parts import Part

if TYPE_CHECKING:
    from trafficlab.llm.model import Model
    from trafficlab.scenarios.messages import Notice


@dataclass(frozen=True)
class Setup:
    """What a controller learns once, before the first second."""

    network: Network
    timing: Timing
    seed: int = 0
    begin_s: float = 0.0
    turning_flows_vph: Callable[[], Mapping[tuple[str, str], float]] = dict
    """Mean planned demand from edge to edge, as a traffic count would give it. Slow: it routes every trip."""
    model: Model | None = None
    """Given to controllers that set `uses_model`."""
    step_s: float = 1.0
    """SUMO's own step. Controllers are asked once a second however short it is."""
    notices: Sequence[Notice] = ()
    """The facts behind each message. They are given under `llm=oracle` alone."""


class Controller(Part, ABC):
    """Turns each observation into one phase for each light."""

    uses_model: ClassVar[bool] = False
    senses_motion: bool = True
    """Set to False to run faster if you read only `link` and `distance_m` of the vehicles."""
    search_space: ClassVar[Mapping[str, Any]] = {}
    """The arguments that `pipelines.tune` changes, each with its range: `{"lead": (0.0, 10.0)}`."""
    own_search: ClassVar[str] = ""
    """The dotted name of a function that searches in place of Optuna. docs/tuning.md has its arguments."""
    setup: Setup

    def adapt(self, network: Network, timing: Timing, begin_s: float) -> Network:
        """The network for `start` and the shield, for a controller that brings phases or clearances."""
        return network

    def start(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def decide(self, observation: Observation) -> Sequence[int] | Requests:
        """Called every simulated second."""

    def directive_log(self) -> list[dict[str, object]]:
        """When each directive was in force, for the viewer. Only a controller that takes advice has any."""
        return []


class ScoringController(Controller):
    """A controller that rates every phase, so that a team's directives can be laid over it."""

    @abstractmethod
    def scores(self, observation: Observation) -> Floats:
        """A new array of lights by `network.most_phases`, with -inf where there is no such phase.

        The unit is roughly one waiting vehicle. The cost of changing is already counted, so the best
        score wins outright.
        """

    def no_walk(self) -> frozenset[int]:
        """The lights at which the latest scores assume that no walk signal starts now."""
        return frozenset()

    def decide(self, observation: Observation) -> Requests:
        return Requests(self.scores(observation).argmax(axis=1).tolist(), self.no_walk())


class Program(Controller):
    """Leaves the lights to signal programs that SUMO runs itself, with no sensing and no shield."""

    def programs(self) -> str | None:
        """An additional file of programs to run, or None for the network's own."""
        return None

    def decide(self, observation: Observation) -> Sequence[int]:
        raise TypeError(f"SUMO runs {type(self).__name__}: it decides nothing")
