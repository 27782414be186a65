"""The Operator: routine advice on phases, and the response to incidents and congestion."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from trafficlab.directives.arbiter import Scope
from trafficlab.directives.types import Proposal
from trafficlab.llm.request import Form, Request, table


class PhaseRow(NamedTuple):
    light: int
    phase: int
    serves: str
    queue: int
    wait_s: int
    green_percent: int
    bias: int


class IncidentRow(NamedTuple):
    light: int
    phases: tuple[int, ...]
    distance_m: int
    open_lanes: int
    age_s: int


class Advice(Form):
    kind: Literal["bias", "hold"]
    light: int
    phase: int
    weight: int
    for_s: int


class OperatorReply(Form):
    directives: list[Advice]


@dataclass(frozen=True)
class OperatorRequest(Request):
    role = "operator"
    reply_type = OperatorReply
    phases: tuple[PhaseRow, ...]
    incidents: tuple[IncidentRow, ...]

    def situation(self) -> str:
        text = table("light|phase|serves|queue|wait_s|green%|bias", self.phases)
        if self.incidents:
            rows = [(row.light, ",".join(map(str, row.phases)), *row[2:]) for row in self.incidents]
            text += "\nBlocked lanes:\n" + table("light|phases|metres_before_light|open_lanes|age_s", rows)
        return text

    def scope(self) -> Scope:
        return Scope({row.light: row.phase + 1 for row in self.phases})

    def proposals(self, reply: OperatorReply) -> list[Proposal]:
        return [
            Proposal(each.kind, each.light, each.phase, each.weight if each.kind == "bias" else 0, each.for_s)
            for each in reply.directives
        ]
