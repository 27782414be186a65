"""The interface that every kind of sensing implements, and what it may ask of the simulation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol

from trafficlab.controllers.base import Setup
from trafficlab.detections import Loop, Report
from trafficlab.observation import Observation
from trafficlab.parts import Part
from trafficlab.scenarios.inputs import Fault


class Lane(NamedTuple):
    edge: str
    length_m: float
    for_vehicles: bool
    onward: tuple[tuple[str, str], ...]
    """The lanes right after it, those inside a junction too, each with SUMO's letter for the turn."""


class Truth(Protocol):
    def exact(self, motion: bool = True) -> Observation:
        """What sensors without error would give now."""

    def bare(self) -> Observation:
        """The same with no vehicles: signals, walkers, and all that is reported by other means."""

    def reports(self, connected: Callable[[str], bool]) -> list[Report]:
        """Those of the exact vehicles whose ids are chosen."""

    def whereabouts(self) -> Iterable[tuple[str, str]]:
        """The id and lane of every vehicle, wherever it is bound."""

    position_m: Callable[[str], float]
    """Of a vehicle's front, from the start of its lane. It and the three below take the vehicle's id."""
    speed_mps: Callable[[str], float]
    length_m: Callable[[str], float]
    odometer_m: Callable[[str], float]

    def lanes(self) -> Mapping[str, Lane]:
        """The map."""

    def own_loops(self) -> Sequence[Loop]:
        """The detectors in the user's additional files."""

    faults: Sequence[Fault]


class Sensing(Part, ABC):
    has_memory: ClassVar[bool] = True
    """Whether it must be called in the seconds that an RL agent skips, too."""
    setup: Setup

    def start(self, setup: Setup) -> None:
        """Called before each episode. Seed any generator from `setup.seed`."""
        self.setup = setup

    @abstractmethod
    def observe(self, truth: Truth, motion: bool) -> Observation:
        """Called once a second. Without `motion`, the controller needs only links and distances."""
