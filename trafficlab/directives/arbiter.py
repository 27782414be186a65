"""Turns a reply's proposals into directives: refuses what does not exist, and clips what asks too much."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from trafficlab.directives.types import Directive, Kind, Proposal

AMOUNTS: Mapping[Kind, tuple[int, int]] = {
    "bias": (-10, 10),
    "hold": (0, 0),
    "serve_ped": (10, 90),
    "preempt": (5, 40),
}
LIFETIMES_S: Mapping[Kind, tuple[int, int]] = {"bias": (1, 900), "hold": (1, 30), "serve_ped": (1, 1200)}
PASSING_S = 3.0
"""How long a planned preempt outlasts the EV's expected arrival."""


class InvalidReplyError(ValueError):
    """A reply of which nothing can be trusted."""


class Arrival(NamedTuple):
    """An EV's next visit to one light."""

    ev: str
    link: int
    due_s: float
    phases: Sequence[int]
    """The phases that let it through."""


class Scope(NamedTuple):
    """What the prompt showed. A reply may name nothing else."""

    phase_counts: Mapping[int, int]
    arrivals: Mapping[tuple[int | None, int], Arrival] = {}
    """By the EV's number and the light."""


class Verdict(NamedTuple):
    directives: tuple[Directive, ...] = ()
    clipped: tuple[str, ...] = ()
    """One sentence for each thing that was changed or dropped."""


def arbitrate(proposals: Sequence[Proposal], scope: Scope, role: str, call: int, begin_s: float) -> Verdict:
    """Check proposals that take effect at `begin_s`. One unknown light, phase or EV voids them all."""
    accepted: dict[tuple[object, ...], Directive] = {}
    clipped: list[str] = []

    def clip(proposal: Proposal, name: str, value: int, limits: tuple[int, int]) -> int:
        allowed = min(max(value, limits[0]), limits[1])
        if allowed != value:
            clipped.append(f"{proposal.kind} at light {proposal.light}: {name} {value} became {allowed}")
        return allowed

    for proposal in proposals:
        _check_names(proposal, scope)
        kind, light, phase = proposal.kind, proposal.light, proposal.phase
        arrival = scope.arrivals[proposal.ev, light] if kind == "preempt" else None
        slot = (kind, light, phase if kind == "bias" else proposal.ev)
        if slot in accepted:
            clipped.append(f"{kind} at light {light}: dropped a repeat")
        elif arrival and phase not in arrival.phases:
            clipped.append(f"{kind} at light {light}: dropped, as phase {phase} would stop the EV")
        elif arrival:
            lead_s = clip(proposal, "lead", proposal.amount, AMOUNTS[kind])
            window = max(begin_s, arrival.due_s - lead_s), max(begin_s, arrival.due_s) + PASSING_S
            accepted[slot] = Directive(
                kind, role, call, light, phase, *window, lead_s, arrival.ev, arrival.link
            )
        elif proposal.for_s < LIFETIMES_S[kind][0]:
            clipped.append(f"{kind} at light {light}: dropped, as it lasts {proposal.for_s} s")
        else:
            amount = clip(proposal, "amount", proposal.amount, AMOUNTS[kind])
            end_s = begin_s + clip(proposal, "lifetime", proposal.for_s, LIFETIMES_S[kind])
            accepted[slot] = Directive(kind, role, call, light, phase, begin_s, end_s, amount)
    return Verdict(tuple(accepted.values()), tuple(clipped))


def _check_names(proposal: Proposal, scope: Scope) -> None:
    if proposal.light not in scope.phase_counts:
        raise InvalidReplyError(f"light {proposal.light} is not in the prompt")
    if proposal.kind != "serve_ped" and proposal.phase not in range(scope.phase_counts[proposal.light]):
        raise InvalidReplyError(f"light {proposal.light} has no phase {proposal.phase}")
    if proposal.kind == "preempt" and (proposal.ev, proposal.light) not in scope.arrivals:
        raise InvalidReplyError(f"the prompt has no EV {proposal.ev} due at light {proposal.light}")
