"""The SUMO input of one episode."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from trafficlab.network.kept import kept_network
from trafficlab.network.model import Network
from trafficlab.network.reader import read_network
from trafficlab.observation import Message
from trafficlab.scenarios.counts.survey import Survey
from trafficlab.scenarios.messages import Happening, Notice

STAND_IN_TYPE = "incident"


@dataclass(frozen=True)
class Incident:
    """When and where a stopped vehicle blocks a lane, or its whole road is closed."""

    lane: str
    street: str
    distance_m: float
    """From the blockage to the end of its lane."""
    begin_s: float
    report_s: float
    end_s: float
    closed: bool = False


@dataclass(frozen=True)
class Fault:
    """When detectors are dead or stuck on."""

    begin_s: float
    end_s: float
    stuck: bool
    share: float
    """Of the detectors at its place."""
    edges: tuple[str, ...] = ()
    """The approaches that make its place. None means the whole network."""


@dataclass(frozen=True)
class Inputs:
    config: Path
    """A .sumocfg that plain `sumo -c` runs, with the seed and teleporting set and no outputs."""
    net_file: Path
    route_files: tuple[Path, ...]
    additional_files: tuple[Path, ...]
    """The files that `config` names, in its order."""
    seed: int
    begin_s: float
    end_s: float
    until_empty: bool = False
    """Whether to stop before `end_s` once the last trip has ended."""
    incidents: tuple[Incident, ...] = ()
    faults: tuple[Fault, ...] = ()
    leave_alone: tuple[str, ...] = ()
    """Ids of lights that the user wants left on their own program."""
    stand_in_type: str = STAND_IN_TYPE
    """The type of the vehicles that stand in for a blockage. It is none of the user's."""
    notices: tuple[Notice, ...] = ()
    """By message number. Only their times and texts are for controllers."""
    happenings: tuple[Happening, ...] = ()
    options: Mapping[str, str | Sequence[Path]] = field(default_factory=dict, compare=False)
    """What `config` says, by SUMO's name for each option."""
    store: Path | None = field(default=None, compare=False)
    """The one that holds these files, if they were built."""
    survey: Survey | None = field(default=None, compare=False)
    """The counts that the demand follows."""

    @cached_property
    def _messages(self) -> tuple[Message, ...]:
        return tuple(Message(number, each.time_s, each.text) for number, each in enumerate(self.notices))

    def messages_by(self, time_s: float) -> tuple[Message, ...]:
        """What controllers have been told by then."""
        return (
            self._messages
            and self._messages[: bisect_right(self._messages, time_s, key=lambda message: message.time_s)]
        )

    def read_network(self) -> Network:
        files = (*self.additional_files, *map(Path, self.options.get("load-state", ())))
        read = partial(kept_network, self.store) if self.store else read_network
        return read(self.net_file, files, self.leave_alone, self.begin_s, self.end_s)
