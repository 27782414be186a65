"""The answers that all runs of an `out` share, so that no question is paid for twice."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from trafficlab.files import replacing
from trafficlab.llm.backends.base import Answer
from trafficlab.llm.request import Request


class AnswerStore:
    """A file for each answer, named by all that the model was given. Files work on a cluster's disk too."""

    def __init__(
        self, folder: Path, asked: Mapping[str, object], patience_s: float, heartbeat: Callable[[], None]
    ) -> None:
        """`asked` tells one answerer from another. `patience_s` is the longest wait for a turn."""
        self._folder, self._asked = folder, asked
        self._patience_s, self._heartbeat = patience_s, heartbeat

    def get(self, request: Request) -> Answer | None:
        try:
            return msgspec.json.decode(self._path(request).read_bytes(), type=Answer)
        except FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError:  # A power cut may empty a file.
            return None

    def put(self, request: Request, answer: Answer) -> None:
        with replacing(self._path(request)) as draft:
            draft.write_bytes(msgspec.json.encode(answer))

    def recording_of(self, episode: str) -> Path:
        """Where the last run of an episode leaves its recording, if any call of it went unanswered."""
        return self._folder / "episodes" / f"{_key([self._asked, episode])}.jsonl"

    @contextmanager
    def turn(self, requests: Iterable[Request]) -> Iterator[None]:
        """Wait while another episode asks one of these same questions, and have the others wait in turn."""
        until_s = time.monotonic() + self._patience_s
        with ExitStack() as held:
            for path in sorted(set(map(self._path, requests))):  # In one order, so that none deadlock.
                path.parent.mkdir(parents=True, exist_ok=True)
                lock = FileLock(path.with_suffix(".lock"))
                while not lock.is_locked and time.monotonic() < until_s:
                    with suppress(Timeout):
                        held.enter_context(lock.acquire(timeout=min(1, self._patience_s)))
                        held.callback(_remove_once_answered, path)
                    self._heartbeat()
            yield

    def _path(self, request: Request) -> Path:
        key = _key([self._asked, request.instructions, request.prompt, request.schema, request.think])
        return self._folder / key[:2] / f"{key[2:]}.json"


def _key(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def _remove_once_answered(path: Path) -> None:
    """Whoever then makes a second lock finds the answer, and asks nothing."""
    if path.exists():
        with suppress(OSError):
            path.with_suffix(".lock").unlink()
