"""The one role of the `single` controller: every light's next phase."""

from dataclasses import dataclass
from typing import NamedTuple

from trafficlab.directives.arbiter import InvalidReplyError, Scope
from trafficlab.directives.types import Proposal
from trafficlab.llm.request import Form, Request, table

PERIOD_S = 10


class ChoiceRow(NamedTuple):
    light: int
    phase: int
    green: bool
    queue: int
    coming: int
    people: int
    ev_eta_s: int | None


class SingleReply(Form):
    phases: list[int]


@dataclass(frozen=True)
class SingleRequest(Request):
    role = "single"
    reply_type = SingleReply
    choices: tuple[ChoiceRow, ...]

    def situation(self) -> str:
        rows = [
            (*row[:2], "*" * row.green, *row[3:6], "" if row.ev_eta_s is None else row.ev_eta_s)
            for row in self.choices
        ]
        lights = f"Lights: {self.most_items}."
        return lights + "\n" + table("light|phase|green|queue|coming|people|ev_eta_s", rows)

    def scope(self) -> Scope:
        return Scope({row.light: row.phase + 1 for row in self.choices})

    def proposals(self, reply: SingleReply) -> list[Proposal]:
        if len(reply.phases) != self.most_items:
            raise InvalidReplyError(f"{len(reply.phases)} phases were given for {self.most_items} lights")
        return [Proposal("hold", light, phase, for_s=PERIOD_S) for light, phase in enumerate(reply.phases)]
