"""No language model: a fixed policy for each role, which reads the same request and writes the same JSON."""

from collections.abc import Iterator, Mapping
from functools import singledispatch
from itertools import groupby

import msgspec

from trafficlab.directives.arbiter import LIFETIMES_S
from trafficlab.llm.backends.base import Answer, Backend
from trafficlab.llm.request import Form, Request
from trafficlab.llm.roles.emergency import EmergencyReply, EmergencyRequest, Preempt
from trafficlab.llm.roles.operator import Advice, OperatorReply, OperatorRequest
from trafficlab.llm.roles.pedestrian import PedestrianReply, PedestrianRequest, Service
from trafficlab.llm.roles.single import SingleReply, SingleRequest

LEAD_S = 14
"""Time for the rest of a minimum green, the change, and a short queue."""
MAX_WAIT_S, BUSY_MAX_WAIT_S, BUSY_VEHICLES = 25, 45, 40
BLOCKED_BIAS = -2
STARVED_BIAS, STARVED_WAIT_S = 1, 60


class Rules(Backend):
    def answers(self, requests: Mapping[int, Request]) -> Iterator[tuple[int, Answer]]:
        for number, request in requests.items():
            yield number, Answer(reply=msgspec.json.encode(policy(request)).decode())


@singledispatch
def policy(request: Request) -> Form:
    raise NotImplementedError(f"llm=rules has no policy for the role {request.role}")


@policy.register
def _longest_queue(request: SingleRequest) -> Form:
    lights = groupby(request.choices, key=lambda row: row.light)
    return SingleReply([max(rows, key=lambda row: (row.queue, row.green)).phase for _, rows in lights])


@policy.register
def _first_come_first_served(request: EmergencyRequest) -> Form:
    rows = sorted(request.arrivals, key=lambda row: row.eta_s)
    return EmergencyReply([Preempt(row.ev, row.light, row.phases[0], LEAD_S) for row in rows])


@policy.register
def _bound_waits(request: PedestrianRequest) -> Form:
    longest_s = LIFETIMES_S["serve_ped"][1]
    return PedestrianReply(
        [
            Service(row.light, BUSY_MAX_WAIT_S if row.vehicles > BUSY_VEHICLES else MAX_WAIT_S, longest_s)
            for row in request.lights
        ]
    )


@policy.register
def _discount_blocked_and_favour_starved(request: OperatorRequest) -> Form:
    weights = {(row.light, row.phase): STARVED_BIAS for row in request.phases if row.wait_s >= STARVED_WAIT_S}
    weights |= {(row.light, phase): BLOCKED_BIAS for row in request.incidents for phase in row.phases}
    return OperatorReply(
        [Advice("bias", *place, weight, 600 if weight < 0 else 120) for place, weight in weights.items()]
    )
