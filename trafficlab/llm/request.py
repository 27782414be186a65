"""A question for a model, which also knows how to read the answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar

import msgspec

from trafficlab.directives.arbiter import InvalidReplyError, Scope, Verdict, arbitrate
from trafficlab.directives.types import Proposal

THINKING_TRIGGERS = frozenset({"conflict", "incident", "congestion"})
THINKING_TOKENS = 1500


class Form(msgspec.Struct, forbid_unknown_fields=True):
    """A part of a reply. Fields have no bounds, which Anthropic's schemas refuse: the arbiter clips."""


@dataclass(frozen=True)
class Request(ABC):
    """The fields of a subclass are exactly what its prompt shows, so `rules` knows no more than a model."""

    role: ClassVar[str]
    reply_type: ClassVar[type[Form]]
    time_s: float
    trigger: str

    @abstractmethod
    def situation(self) -> str:
        """The part of the prompt that changes from call to call."""

    @abstractmethod
    def scope(self) -> Scope: ...

    @abstractmethod
    def proposals(self, reply: Any) -> list[Proposal]: ...

    @property
    def most_items(self) -> int:
        """The length of the longest list that a sensible reply holds."""
        return len(self.scope().phase_counts)

    @property
    def think(self) -> bool:
        return self.trigger in THINKING_TRIGGERS

    @property
    def instructions(self) -> str:
        return _instructions(self.role)

    @property
    def prompt(self) -> str:
        return f"Time {self.time_s:.0f} s. Reason for this call: {self.trigger}.\n{self.situation()}"

    @property
    def schema(self) -> dict[str, Any]:
        """The same for all of a role's calls, so that the provider compiles and caches it once."""
        return _schema(self.reply_type)

    @property
    def bounded_schema(self) -> dict[str, Any]:
        """The schema narrowed to this call's lights, for servers that enforce bounds: small models ramble."""
        schema = deepcopy(self.schema)
        (items,) = schema["properties"].values()
        items["maxItems"] = self.most_items
        if light := items["items"].get("properties", {}).get("light"):
            light["enum"] = list(self.scope().phase_counts)
        else:
            items["minItems"] = self.most_items
        return schema

    def max_tokens(self, thinking: bool) -> int:
        return 100 + 50 * self.most_items + THINKING_TOKENS * thinking

    def judge(self, reply: str, call: int, begin_s: float) -> Verdict:
        """The directives in a reply. Raises `InvalidReplyError`."""
        try:
            parsed = msgspec.json.decode(reply, type=self.reply_type)
        except msgspec.DecodeError as error:
            raise InvalidReplyError(str(error)) from error
        return arbitrate(self.proposals(parsed), self.scope(), self.role, call, begin_s)


def table(header: str, rows: Iterable[Sequence[object]]) -> str:
    return "\n".join([header, *("|".join(map(str, row)) for row in rows)])


@cache
def _instructions(role: str) -> str:
    return files("trafficlab.llm").joinpath("prompts", f"{role}.md").read_text("utf-8").strip()


@cache
def _schema(reply_type: type[Form]) -> dict[str, Any]:
    (root,), definitions = msgspec.json.schema_components([reply_type], ref_template="{name}")

    def inline(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inline(definitions[node["$ref"]])
        typed = {"type": "string"} if "enum" in node else {}
        return typed | {
            key: inline(value) for key, value in node.items() if key not in ("title", "description")
        }

    return inline(root)
