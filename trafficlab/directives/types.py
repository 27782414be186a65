"""What a role may ask for."""

from typing import Literal

from msgspec import Struct

Kind = Literal["preempt", "serve_ped", "hold", "bias"]
"""In order of precedence. The base controller comes last."""


class Proposal(Struct, frozen=True):
    """One item of a reply, not yet checked."""

    kind: Kind
    light: int
    phase: int | None = None
    amount: int = 0
    for_s: int = 0
    ev: int | None = None
    """The EV's number in the prompt."""


class Directive(Struct, frozen=True):
    """A proposal that the arbiter has accepted."""

    kind: Kind
    role: str
    call: int
    light: int
    phase: int | None
    """None for `serve_ped`, which asks for the phase that the people waiting need."""
    begin_s: float
    end_s: float
    """For `preempt` this window is the plan; the corridor moves it to follow the EV."""
    amount: int = 0
    """`bias`: vehicles added to the score. `serve_ped`: the longest wait. `preempt`: the lead, in seconds."""
    ev: str | None = None
    link: int | None = None
    """The link that the EV will use."""
