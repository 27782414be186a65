"""Lays live directives over the base's scores. Precedence: preempt, serve_ped, hold, bias."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

from trafficlab.directives.corridors import Corridors
from trafficlab.directives.crossings import Crossings
from trafficlab.directives.history import History
from trafficlab.directives.types import Directive
from trafficlab.network.model import Network
from trafficlab.network.timing import Timing
from trafficlab.observation import Floats, Observation, Requests


class Resolution(NamedTuple):
    requests: Requests
    causes: Sequence[Directive]
    """For each light that is not asked what the base would ask, the directive responsible."""


class Resolver:
    def __init__(self, network: Network, timing: Timing) -> None:
        self.history = History()
        self.corridors = Corridors(network, timing, self.history)
        self._crossings = Crossings(network, timing)
        self.biases: dict[tuple[int, int | None], Directive] = {}
        self.holds: dict[int, Directive] = {}
        self.services: dict[int, Directive] = {}
        self._expiry_s = math.inf

    def add(self, directives: Sequence[Directive], now_s: float) -> None:
        """Put one reply's directives in force. Each replaces the earlier one of its kind in its place."""
        for rank, directive in enumerate(directives):
            if directive.kind == "preempt":
                self.corridors.plan(directive, rank)
                continue
            slots, slot = self._slot(directive)
            if slot in slots:
                self._remove(slots[slot], now_s)
            slots[slot] = directive
            self.history.open(directive, directive.phase, now_s)
            self._expiry_s = min(self._expiry_s, directive.end_s)

    def release(self, lights: Collection[int], now_s: float) -> None:
        """End the Operator's directives at these lights."""
        for directive in [*self.biases.values(), *self.holds.values()]:
            if directive.light in lights:
                self._remove(directive, now_s)

    def expire(self, now_s: float) -> None:
        if now_s < self._expiry_s:
            return
        self._expiry_s = math.inf
        for directive in [*self.biases.values(), *self.holds.values(), *self.services.values()]:
            if directive.end_s <= now_s:
                self._remove(directive, now_s)
            else:
                self._expiry_s = min(self._expiry_s, directive.end_s)

    def resolve(self, observation: Observation, scores: Floats, no_walk: frozenset[int]) -> Resolution:
        phases: list[int] = scores.argmax(axis=1).tolist()
        wishes: dict[int, tuple[Directive, int]] = self._biased(scores, phases) if self.biases else {}
        for light, hold in self.holds.items():
            wishes[light] = hold, hold.phase or 0
        guarded: set[int] = set()
        if not self.corridors.idle:
            self.corridors.follow(observation)
            guarded = self.corridors.no_walk
        if self.services and observation.walkers:
            for light, phase in self._crossings.phases(observation, scores, self.services).items():
                if light not in guarded:
                    wishes[light] = self.services[light], phase
                    no_walk -= {light}
        wishes.update(self.corridors.greens)
        causes = []
        for light, (directive, phase) in wishes.items():
            if phase != phases[light]:
                phases[light] = phase
                causes.append(directive)
        return Resolution(Requests(phases, no_walk | guarded if guarded else no_walk), causes)

    def _biased(self, scores: Floats, unbiased: list[int]) -> dict[int, tuple[Directive, int]]:
        for (light, phase), bias in self.biases.items():
            scores[light, phase] += bias.amount
        return {
            light: (self.biases.get((light, phase)) or self.biases[light, unbiased[light]], phase)
            for light, phase in enumerate(scores.argmax(axis=1).tolist())
            if phase != unbiased[light]
        }

    def _slot(self, directive: Directive) -> tuple[dict, object]:
        if directive.kind == "bias":
            return self.biases, (directive.light, directive.phase)
        return self.holds if directive.kind == "hold" else self.services, directive.light

    def _remove(self, directive: Directive, now_s: float) -> None:
        slots, slot = self._slot(directive)
        del slots[slot]
        self.history.close(directive, directive.phase, now_s)
