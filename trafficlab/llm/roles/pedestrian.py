"""The Pedestrian role: how long people may be kept waiting at each light."""

from dataclasses import dataclass
from typing import NamedTuple

from trafficlab.directives.arbiter import Scope
from trafficlab.directives.types import Proposal
from trafficlab.llm.request import Form, Request, table


class CrossingRow(NamedTuple):
    light: int
    people: int
    wait_s: int
    vehicles: int
    covered_s: int


class Service(Form):
    light: int
    max_wait_s: int
    for_s: int


class PedestrianReply(Form):
    serve_ped: list[Service]


@dataclass(frozen=True)
class PedestrianRequest(Request):
    role = "pedestrian"
    reply_type = PedestrianReply
    lights: tuple[CrossingRow, ...]

    def situation(self) -> str:
        return table("light|people|wait_s|vehicles|covered_s", self.lights)

    def scope(self) -> Scope:
        return Scope({row.light: 0 for row in self.lights})

    def proposals(self, reply: PedestrianReply) -> list[Proposal]:
        return [
            Proposal("serve_ped", each.light, None, each.max_wait_s, each.for_s) for each in reply.serve_ped
        ]
