"""What calls to any server have in common: one deadline, retries inside it, and a name for each failure."""

import asyncio
import os
import random
import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, NamedTuple

import anyio
import httpx2
import msgspec
from anyio.from_thread import start_blocking_portal

from trafficlab.errors import FatalError
from trafficlab.llm.backends.base import Answer, Backend
from trafficlab.llm.backends.queueing import Queue
from trafficlab.llm.backends.refusals import Scrubber, refusal
from trafficlab.llm.budget import Budget
from trafficlab.llm.recording import Tokens
from trafficlab.llm.request import Request
from trafficlab.llm.schema import as_text
from trafficlab.llm.settings import LIMIT_FIELDS, LLMSettings

Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]

RETRIES = 2
"""For faults that may have been billed. A server that is busy is waited for as the deadline allows."""
FIRST_PAUSE_S = 0.25
LOOKUP_S = 5.0
LONGEST_BODY_BYTES = 1_000_000
FRAMING_TOKENS = 400
"""Allows for what a provider adds to a prompt."""
UNLIMITED_TOKENS = 65_536
"""What a reply is taken to reach if the user has removed its limit."""
_WORTH_A_RETRY = ("rate_limit", "overloaded", "server_error", "connection")


class Episode(NamedTuple):
    """What a back end is given by the episode that it serves."""

    budget: Budget
    heartbeat: Callable[[], None]
    queue: Queue
    command: Path
    """A folder that the command's episodes share."""


def http_client() -> httpx2.AsyncClient:
    """It follows no redirect, which could take a key elsewhere. An SDK's own cannot connect under Wine."""
    return httpx2.AsyncClient(follow_redirects=False)


class Remote(Backend):
    sdk: ModuleType
    client: Any
    episode: Episode

    def __init__(self, settings: LLMSettings, episode: Episode | None = None) -> None:
        """Without an episode it can only look the server up."""
        self.settings = settings
        if episode:
            self.episode = episode
        self.key = os.environ.get(self.key_variable or "", "").strip()
        if not re.fullmatch("[!-~]*", self.key):
            raise FatalError(f"{self.key_variable} holds a space or another character that no key has")
        self.scrub = Scrubber(self.key)
        self._jitter = random.Random()
        self._down = False
        """Whether the last call gave up on the server. Waiting out every deadline would take hours."""
        self.client = self.connect()
        with ExitStack() as stack:
            # A loop of its own works inside a notebook too, whose thread already runs one.
            loop = {"loop_factory": asyncio.SelectorEventLoop}  # Windows' default cannot connect under Wine.
            self.portal = stack.enter_context(start_blocking_portal(backend_options=loop))
            stack.callback(self.portal.call, self.portal.stop, True)
            stack.callback(self.portal.call, self.client.close)
            self.portal.call(self.prepare)
            self._stack = stack.pop_all()

    @property
    def key_variable(self) -> str | None:
        return self.settings.api_key_env

    @classmethod
    @abstractmethod
    def preload(cls) -> None:
        """Import what the SDK would otherwise import during the first call."""

    @abstractmethod
    def connect(self) -> Any:
        """The SDK's client, which must neither retry nor follow a redirect with the key."""

    @abstractmethod
    async def prepare(self) -> None:
        """Learn what is needed before the first call."""

    @abstractmethod
    async def post(self, request: Request, sent: dict[str, Any]) -> bytes:
        """The body of a 2xx response, unparsed: the SDKs let a malformed one through. Fills in `sent`."""

    @abstractmethod
    async def read(self, request: Request, body: bytes) -> Answer: ...

    def longest_reply(self, request: Request) -> int:
        return request.max_tokens(thinking=True)

    def most_tokens(self, request: Request) -> Tokens:
        # A token is at least a byte, and writing to the cache is the dearest input.
        own = self.settings.request
        text = request.instructions + request.prompt + as_text(request.schema) + as_text(own)
        size = len(text.encode()) + FRAMING_TOKENS
        limits = [own[name] or 0 for name in LIMIT_FIELDS if name in own] or [self.longest_reply(request)]
        return Tokens(size, max(limits) or UNLIMITED_TOKENS, cache_write=size)

    def with_own_fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        """A request's fields as the user's `llm.request` changes them. A limit there replaces ours."""
        own = self.settings.request
        replaced = LIMIT_FIELDS if own.keys() & LIMIT_FIELDS else ()
        return _merged({name: value for name, value in fields.items() if name not in replaced}, own)

    def answers(self, requests: Mapping[int, Request]) -> Iterator[tuple[int, Answer]]:
        pending = {self.portal.start_task_soon(self._call, *item): item[0] for item in requests.items()}
        fatal = None
        while pending:
            done, _ = wait(pending, timeout=1, return_when=FIRST_COMPLETED)
            self.episode.heartbeat()
            for future in done:
                number = pending.pop(future)
                try:
                    answer = future.result()
                except FatalError as error:
                    fatal = error  # The others may be paid for, so they are recorded first.
                    self.episode.budget.settle(number, None)
                else:
                    yield number, answer
        if fatal:
            raise fatal

    def close(self) -> None:
        self._stack.close()

    async def _call(self, number: int, request: Request) -> Answer:
        budget, queue, timeout_s = self.episode.budget, self.episode.queue, self.settings.timeout_s
        await queue.wait(timeout_s)
        used_s = latency_s = 0.0
        retries = faults = lost = 0
        busy = False
        while True:
            await budget.admit(number)  # Outside the deadline: a cap must not change a result.
            started_s, sent = time.monotonic(), dict[str, Any]()
            answer = Answer("timeout", error=f"no complete reply within {timeout_s:g} s", unseen=True)
            pause_s = 0.0
            with anyio.move_on_after(timeout_s - used_s):
                answer, pause_s = await self._attempt(request, sent)
            taken_s = time.monotonic() - started_s
            used_s, latency_s, lost = used_s + taken_s, latency_s + taken_s, lost + answer.unseen
            limited = answer.outcome == "rate_limit"
            busy |= answer.outcome in ("overloaded", "connection") and not answer.unseen
            faults += answer.unseen or (self._down and not limited)
            # The jitter keeps episodes that were refused together from returning together.
            backoff_s = FIRST_PAUSE_S * 2 ** min(retries, 4)
            pause_s = max(pause_s, backoff_s) + backoff_s * self._jitter.uniform(0, 0.25)
            if (
                answer.outcome not in _WORTH_A_RETRY
                or faults > RETRIES
                or used_s + pause_s + 2 * FIRST_PAUSE_S >= timeout_s
                or (answer.unseen and not budget.write_off(number))
            ):
                break
            if limited:
                queue.hold(pause_s)
            await anyio.sleep(pause_s)
            # A rate limit's wait measures how many episodes run at once, and must not delay one's traffic.
            used_s, latency_s, retries = (
                used_s + pause_s,
                0.0 if limited else latency_s + pause_s,
                retries + 1,
            )
        self._down = busy and answer.reply is None
        answer.reply, answer.error = answer.reply and self.scrub(answer.reply), self.scrub(answer.error)
        answer.latency_s = round(used_s if answer.reply is None else latency_s, 4)
        answer.retries, answer.lost, answer.sent = retries, lost, sent
        return answer

    async def _attempt(self, request: Request, sent: dict[str, Any]) -> tuple[Answer, float]:
        """The answer, and the least pause that the server asks for before another try."""
        try:
            body = await self.post(request, sent)
        except self.sdk.APIStatusError as error:
            # Judged outside this block, or a stored traceback would chain the SDK's error, key and all.
            response = error.response
        except self.sdk.APIConnectionError as error:
            cause = error.__cause__ or error
            reached = type(cause).__name__ != "ConnectError"
            return Answer("connection", error=f"{type(cause).__name__}: {cause}", unseen=reached), 0.0
        else:
            return await self._accepted(request, body), 0.0
        asked = re.fullmatch(r"\d+(\.\d+)?", response.headers.get("retry-after", ""))
        return self.refused(response.status_code, response.text), float(asked[0]) if asked else 0.0

    def refused(self, status: int, text: str) -> Answer:
        return refusal(status, text[:LONGEST_BODY_BYTES], self.settings.model, self.key_variable, self.scrub)

    async def _accepted(self, request: Request, body: bytes) -> Answer:
        if len(body) > LONGEST_BODY_BYTES:
            return Answer("bad_response", error=f"a response of {len(body):,} bytes", unseen=True)
        try:
            answer = await self.read(request, body)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            text = self.scrub(body.decode(errors="replace"))
            return Answer("bad_response", error=f"{error}, in {text[:200]!r}", unseen=True)
        answer.unseen = answer.tokens is None
        return answer


def _merged(fields: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A JSON merge patch: tables merge, and null removes."""
    merged = dict(fields)
    for name, value in changes.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict):
            merged[name] = _merged(old if isinstance(old := merged.get(name), dict) else {}, value)
        else:
            merged[name] = value
    return merged
