"""What every controller is told each second. Lights, links and phases are numbered as in `Network`."""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from trafficlab.detections import Detections

SENSING_RANGE_M = 200.0
HALTED_MPS = 0.1

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def column(values: ArrayLike, kind: DTypeLike) -> Any:
    """A read-only array, as `Vehicles` holds them."""
    array: Any = np.array(values, kind)
    array.setflags(write=False)
    return array


class Signal(NamedTuple):
    """The state of one light."""

    phase: int
    """The phase it shows or is changing to."""
    green_at_s: float
    """When that phase turned, or is expected to turn, fully green."""
    free_at_s: float
    """The earliest time at which the shield would begin a change: minimum green and walkers are done."""
    state: str
    """SUMO's state string as shown now."""


class Vehicles(NamedTuple):
    """Vehicles within range of their next stop line, as read-only columns of equal length.

    Buses at a stop and parked vehicles are left out. All columns but the first two are empty for a
    controller that sets `senses_motion = False`.
    """

    link: Ints
    """The link each will use."""
    distance_m: Floats
    speed_mps: Floats
    wait_s: Floats
    """Time since it last moved."""
    then_link: Ints
    """Its link at the light after this one, or -1."""
    then_distance_m: Floats
    """The distance between those two stop lines."""


NOBODY = Vehicles(*(column([], kind) for kind in (np.int64, float, float, float, np.int64, float)))


class Walkers(NamedTuple):
    """The people who wait at one crossing link."""

    light: int
    link: int
    people: int
    wait_s: float
    """The longest of their waits."""


class Passage(NamedTuple):
    light: int
    link: int
    distance_m: float


class EmergencyVehicle(NamedTuple):
    """Known wherever it is in the network, until it has passed its last light."""

    id: str
    speed_mps: float
    passages: tuple[Passage, ...]
    """The stop lines ahead on its route, nearest first. A joined light may appear more than once."""


class IncidentReport(NamedTuple):
    """A blocked lane, from the time it is reported until it clears. Its end is not announced."""

    lane: str
    street: str
    since_s: float
    links: tuple[int, ...]
    """The links that the blocked lane feeds at the nearest stop line; empty if none is within range."""
    distance_m: float
    """From the blockage to that stop line, or else to the end of its lane."""
    closed: bool = False
    """Whether its whole road is shut, with drivers going round. Each closed edge has a report."""
    entered_by: tuple[int, ...] = ()
    """The links that lead straight onto its edge."""


class Message(NamedTuple):
    """Words from outside. They are untrusted, and may be false, corrected later or beside the point."""

    number: int
    time_s: float
    text: str


class Observation(NamedTuple):
    time_s: float
    signals: tuple[Signal, ...]
    vehicles: Vehicles
    walkers: tuple[Walkers, ...] = ()
    emergencies: tuple[EmergencyVehicle, ...] = ()
    incidents: tuple[IncidentReport, ...] = ()
    turning: tuple[int, ...] = ()
    """Links on which a vehicle stands inside the junction, giving way. Empty without `senses_motion`."""
    classes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    """SUMO's vehicle class and public transport line for each of `vehicles`, or "" if unknown."""
    detections: Detections | None = None
    """The raw readings from which `vehicles` was estimated, unless the sensing is ideal."""
    read_motion: Callable[[], Vehicles] | None = None
    messages: tuple[Message, ...] = ()
    """All so far, oldest first."""
    weights: Floats = NOBODY.distance_m
    """What each of `vehicles` counts for: 1 if it is known, less for a guess. Empty if all are known."""

    def with_motion(self) -> Vehicles:
        """`vehicles` with every column, whatever `senses_motion` says. Call it in this second."""
        return self.read_motion() if self.read_motion else self.vehicles

    def only(self, kept: NDArray[np.bool_]) -> Observation:
        """The same, with only those of `vehicles` that are marked."""
        vehicles = Vehicles(*(column(each[kept], each.dtype) for each in self.with_motion()))
        classes, lines = tuple(compress(self.classes, kept)), tuple(compress(self.lines, kept))
        weights = column(self.weights[kept] if len(self.weights) else (), np.float64)
        return self._replace(
            vehicles=vehicles, classes=classes, lines=lines, weights=weights, read_motion=None
        )


class Requests(NamedTuple):
    """What a controller wants now. The shield grants it as soon as it is safe."""

    phases: Sequence[int]
    """One for each light."""
    no_walk: frozenset[int] = frozenset()
    """Lights that should start no walk signal now, since its clearance would delay a change."""
