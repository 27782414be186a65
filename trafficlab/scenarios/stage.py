"""What an event is, what it is given, and what it gives back."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from trafficlab.parts import Part
from trafficlab.scenarios.city import City
from trafficlab.scenarios.demand import element, stream
from trafficlab.scenarios.inputs import Fault, Incident
from trafficlab.scenarios.messages import Happening, Notice

_NO_DEVICES = [element("param", key=f"has.{n}.device", value="false") for n in ("bluelight", "rerouting")]


@dataclass
class Plan:
    """What an event adds to an episode. Times are SUMO's."""

    routes: list[str] = field(default_factory=list)
    """Elements of a route file, in any order."""
    happenings: list[Happening] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    """`replaces` is a position in this list."""
    additional: list[str] = field(default_factory=list)
    """Elements of an additional file."""
    options: dict[str, str] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)

    def add(self, other: Plan) -> None:
        first = len(self.notices)
        self.notices += [
            notice if notice.replaces is None else replace(notice, replaces=first + notice.replaces)
            for notice in other.notices
        ]
        self.routes += other.routes
        self.happenings += other.happenings
        self.additional += other.additional
        self.options |= other.options
        self.incidents += other.incidents
        self.faults += other.faults


class Event(Part):
    """Something that happens in an episode. Its constructor's arguments are its settings."""

    stem = ""
    """What its travellers are called, if not after its class."""

    def plan(self, stage: Stage) -> Plan:
        raise NotImplementedError


@contextmanager
def _global_generators(seed: int) -> Iterator[None]:
    """An event may draw from them. Whoever called `evaluate` gets them back as they were."""
    before = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])


@dataclass(frozen=True)
class Stage:
    """The episode, as one event sees it."""

    city: City
    begin_s: float
    span_s: float
    """For how long traffic sets off."""
    seed: int
    lane_counts: Callable[[float], dict[str, dict[str, float]]]
    """Each lane's totals over ten minutes around a time, under the network's own programs."""
    kind: str = ""
    name: str = ""
    """The event's kind, and a number from the second of that kind on."""
    prefix: str = ""
    """What the ids of the event's travellers have before their number."""
    random: random.Random = field(default_factory=random.Random)
    """Seeded for the event alone."""
    types: dict[str, str] = field(default_factory=dict)
    """The vehicle types that all events have asked for."""
    _seen: Counter[str] = field(default_factory=Counter)

    def include(self, event: Event) -> Plan:
        """Plan an event on a stage of its own."""
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(event).__name__).lower()
        self._seen[kind] += 1
        again = str(self._seen[kind]) if self._seen[kind] > 1 else ""
        name, prefix = kind + again, self.city.free_prefix((event.stem or kind) + again)
        own = replace(self, kind=kind, name=name, prefix=prefix, random=stream(name, self.seed))
        with _global_generators(stream(f"{name} global", self.seed).getrandbits(32)):
            plan = event.plan(own)
        if not plan.happenings:  # A user's event need not say when and where it is.
            end_s = self.begin_s + self.span_s
            plan.happenings.append(Happening(name, kind, self.begin_s, end_s, travellers=prefix))
            plan.notices = [replace(notice, event=notice.event or name) for notice in plan.notices]
        return plan

    def vehicle_type(self, name: str, **attributes: object) -> str:
        """Define a type, and return its name, which is none of the user's nor that of a different type."""
        name, scale = self.city.free_type(name), self.city.scale
        undone = {"scale": 1 / scale} if scale not in (0, 1) else {}  # The config's scale is not for events.
        text = element("vType", id=name, **{"speedDev": 0} | attributes | undone)
        is_free = self.types.setdefault(name, text) == text
        return name if is_free else self.vehicle_type(f"{name}_", **attributes)

    def vehicle(
        self, number: int, kind: str, depart_s: float, edges: Sequence[str], *stops: str, **attributes: object
    ) -> str:
        attributes = {"departLane": "best", "departSpeed": "max"} | attributes
        inside = element("route", edges=" ".join(edges)), *stops, *_NO_DEVICES
        name, depart_s = f"{self.prefix}{number}", max(depart_s, self.begin_s)
        return element("vehicle", *inside, id=name, type=kind, depart=f"{depart_s:.2f}", **attributes)
