"""Each light's phases over time."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from trafficlab.network.model import GREEN, YELLOW, Light, Network

BETWEEN = -1
"""A yellow, an all-red, or any other state that is none of the light's phases."""


class Span(NamedTuple):
    begin_s: float
    end_s: float
    phase: int


def phase_spans(
    network: Network, light: Light, states: Sequence[tuple[float, str]], end_s: float
) -> list[Span]:
    """A phase counts as shown with or without its walk signals, which are lit only where people wait."""
    walks = {network.links[link].index for link in light.links if network.links[link].walk_only}
    used = walks | {network.links[link].index for link in light.links if network.links[link].movements}

    def greens(state: str) -> set[int]:
        return {index for index in used if state[index] in GREEN}

    @cache
    def phase_of(state: str) -> int:
        shown = greens(state)
        fits = [
            (sum(map(str.__ne__, state, phase.state, strict=False)), number)
            for number, phase in enumerate(light.phases)
            if greens(phase.state) - walks <= shown <= greens(phase.state)
        ]
        return min(fits)[1] if fits and shown and set(YELLOW).isdisjoint(state) else BETWEEN

    spans: list[Span] = []
    for (begin_s, state), (until_s, _) in zip(states, [*states[1:], (end_s, "")], strict=False):
        if spans and spans[-1].phase == phase_of(state):
            spans[-1] = spans[-1]._replace(end_s=until_s)
        elif until_s > begin_s:
            spans.append(Span(begin_s, until_s, phase_of(state)))
    return spans
