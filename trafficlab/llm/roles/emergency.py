"""The Emergency role: a corridor of greens for each emergency vehicle."""

from dataclasses import dataclass, field
from typing import NamedTuple

from trafficlab.directives.arbiter import Arrival, Scope
from trafficlab.directives.types import Proposal
from trafficlab.llm.request import Form, Request, table


class ArrivalRow(NamedTuple):
    ev: int
    light: int
    eta_s: int
    ahead: int
    phases: tuple[int, ...]
    people: int
    conflict: bool


class Preempt(Form):
    ev: int
    light: int
    phase: int
    lead_s: int


class EmergencyReply(Form):
    preempt: list[Preempt]


@dataclass(frozen=True)
class EmergencyRequest(Request):
    role = "emergency"
    reply_type = EmergencyReply
    arrivals: tuple[ArrivalRow, ...]
    subjects: tuple[tuple[str, int, int], ...] = field(repr=False)
    """For the arbiter alone: each row's vehicle id, link, and the light's number of phases."""

    def situation(self) -> str:
        rows = [
            (*row[:4], ",".join(map(str, row.phases)), row.people, "yes" if row.conflict else "no")
            for row in self.arrivals
        ]
        return table("ev|light|eta_s|ahead|phases|people|conflict", rows)

    def scope(self) -> Scope:
        pairs = list(zip(self.arrivals, self.subjects, strict=True))
        return Scope(
            {row.light: count for row, (_, _, count) in pairs},
            {
                (row.ev, row.light): Arrival(ev, link, self.time_s + row.eta_s, row.phases)
                for row, (ev, link, _) in pairs
            },
        )

    @property
    def most_items(self) -> int:
        return len(self.arrivals)

    def proposals(self, reply: EmergencyReply) -> list[Proposal]:
        return [
            Proposal("preempt", each.light, each.phase, each.lead_s, ev=each.ev) for each in reply.preempt
        ]
