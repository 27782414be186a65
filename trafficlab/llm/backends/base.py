"""What a back end is asked to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trafficlab.llm.recording import OK, Tokens
from trafficlab.llm.request import Request


class Answer(NamedTuple):
    """What came back, before the arbiter has seen it."""

    outcome: str = OK
    reply: str | None = None
    error: str = ""
    tokens: Tokens | None = None
    latency_s: float | None = None
    retries: int = 0
    lost: int = 0
    """Attempts that may have been billed although their usage never arrived."""


class Backend(ABC):
    @abstractmethod
    def answers(self, requests: Mapping[int, Request]) -> Iterator[tuple[int, Answer]]:
        """Ask all at once, and yield each answer under its request's key as soon as it ends."""

    def close(self) -> None:  # noqa: B027
        """Give up whatever is still under way."""
