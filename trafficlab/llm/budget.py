"""The caps on one episode's calls and dollars."""

from trafficlab.llm.prices import find_price
from trafficlab.llm.recording import Tokens
from trafficlab.llm.request import Request
from trafficlab.llm.settings import LLMSettings

FRAMING_TOKENS = 600
"""Allows for the schema and for what the provider adds to a prompt."""


class Budget:
    """Sets aside the most that a call can cost before it is sent, so that the cap is never passed."""

    def __init__(self, settings: LLMSettings) -> None:
        self._settings = settings
        self._price = find_price(settings) if settings.remote else None
        self._spent_usd = 0.0
        self._reserved_usd: dict[int, float] = {}

    def reserve(self, number: int, request: Request) -> str | None:
        """Returns the cap that forbids this call, if any."""
        if number >= self._settings.max_calls:
            return "max_calls"
        if self._price:
            # A token of ASCII is at least a character, and writing to the cache is the dearest input.
            size = len(request.instructions) + len(request.prompt) + FRAMING_TOKENS
            worst_usd = self._price(Tokens(size, request.max_tokens(thinking=True), cache_write=size))
            if self._spent_usd + sum(self._reserved_usd.values()) + worst_usd > self._settings.max_cost_usd:
                return "max_cost_usd"
            self._reserved_usd[number] = worst_usd
        return None

    def settle(self, number: int, tokens: Tokens | None, lost: int = 0) -> float | None:
        """Returns the call's known cost. Lost attempts count against the cap at their worst."""
        if not self._price:
            return None
        cost_usd = self._price(tokens) if tokens else 0.0
        self._spent_usd += cost_usd + lost * self._reserved_usd.pop(number, 0.0)
        return cost_usd
