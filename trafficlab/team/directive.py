"""What a role may ask of the lights. A directive owns its limits, its precedence and its effect."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import Floats, Observation


@dataclass(kw_only=True, eq=False)
class Directive(ABC):
    """Subclass it as a dataclass. Fields with `init=False` are working state, and are not recorded."""

    kind: ClassVar[str]
    precedence: ClassVar[int]
    """At one light the highest has its way. The base controller is 0."""
    limits: ClassVar[Mapping[str, tuple[int, int]]]
    """The least and most of numeric fields, `for_s` among them. The arbiter clips to these."""
    standing: ClassVar[bool] = True
    """Whether it counts as in force for all its life, or only while it has its way at a light."""

    for_s: int
    light: int | None = None
    """None for one that may act at any light."""
    phase: int | None = None
    message: int | None = None
    """The number of the message that it answers."""
    asked_s: float = field(init=False, default=0.0)
    begin_s: float = field(init=False, default=0.0)
    """When its answer took effect, which is later than `asked_s` in real time."""
    call: int = field(init=False, default=0)
    number: int = field(init=False, default=0)
    """Its place among the directives of its call."""

    @property
    def key(self) -> tuple[int, int]:
        return self.call, self.number

    @property
    def end_s(self) -> float:
        return self.begin_s + self.for_s

    @property
    def place(self) -> Hashable:
        """A directive replaces the earlier one of its kind in the same place."""
        return self.light

    @abstractmethod
    def words(self) -> str:
        """What it asks for, as the viewer shows it."""

    @abstractmethod
    def apply(self, tick: Tick) -> None:
        """Called each second, after the directives of lower precedence."""

    def is_over(self, observation: Observation) -> bool:
        return observation.time_s >= self.end_s

    def ends(self, other: Directive) -> bool:
        """Whether its taking effect ends a live directive, other than the one in its own place."""
        return False

    def succeed(self, earlier: Self) -> None:  # noqa: B027
        """Take over the working state of the directive that it replaces."""

    def outranks(self, rival: Any) -> bool:
        """Whether it takes a light from one of the same precedence that asked first."""
        return False


class Wish(NamedTuple):
    directive: Directive
    phase: int
    for_walkers: bool


@dataclass
class Tick:
    """One second, in which the live directives are laid over the base's scores."""

    network: Network
    timing: Timing
    observation: Observation
    scores: Floats
    wishes: dict[int, Wish] = field(default_factory=dict)
    no_walk: set[int] = field(default_factory=set)

    @cached_property
    def wanted(self) -> frozenset[int]:
        """The links that some sensed vehicle will use."""
        return frozenset(self.observation.vehicles.link.tolist())

    def choice(self, light: int) -> int:
        """The phase that a light would ask for, by the base and the directives applied so far."""
        return self.wishes[light].phase if light in self.wishes else int(self.scores[light].argmax())

    def ask(self, directive: Directive, light: int, phase: int, for_walkers: bool = False) -> None:
        rival = self.wishes.get(light)
        if (
            not rival
            or rival.directive.precedence < directive.precedence
            or directive.outranks(rival.directive)
        ):
            self.wishes[light] = Wish(directive, phase, for_walkers)

    def bar_walks(self, light: int) -> None:
        """Start no walk signal now, whatever the directives of lower precedence asked."""
        self.no_walk.add(light)
        if light in self.wishes and self.wishes[light].for_walkers:
            del self.wishes[light]
