"""Claude, through the Messages API."""

from contextlib import suppress
from typing import Any

import anthropic
import anyio
import msgspec
from msgspec import Struct

from trafficlab.llm.backends.base import Answer
from trafficlab.llm.backends.remote import LOOKUP_S, Count, Remote, http_client
from trafficlab.llm.recording import OK, Tokens
from trafficlab.llm.request import Request
from trafficlab.llm.schema import unbounded

DOCUMENTED = {
    "claude-haiku-5-5": {"adaptive", "effort", "disabled"},
    "claude-sonnet-5-5": {"adaptive", "effort", "between_tools"},
    "claude-sonnet-5-6": {"adaptive", "effort"},
    "claude-opus-5-5": {"adaptive", "effort"},
}
"""What models accept, for a gateway that does not say. Any other model is then sent no thinking setting."""
OFF = ("disabled", "between_tools")
OUTCOMES = {
    "refusal": "refusal",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "schema_enforcement_failed": "invalid",
}


class _Support(Struct):
    supported: bool


class _Thinking(Struct):
    types: dict[str, _Support | None]


class _Effort(Struct):
    low: _Support | None = None


class _Capabilities(Struct):
    thinking: _Thinking
    effort: _Effort | None = None


class _ModelInfo(Struct):
    capabilities: _Capabilities


class _Block(Struct):
    type: str
    text: str = ""


class _OutputDetails(Struct):
    thinking_tokens: Count | None = None


class _Usage(Struct):
    input_tokens: Count
    output_tokens: Count
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens_details: _OutputDetails | None = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str | None = None
    usage: _Usage | None = None


class Anthropic(Remote):
    sdk = anthropic
    key_variable = "ANTHROPIC_API_KEY"

    @classmethod
    def preload(cls) -> None:
        client = anthropic.AsyncAnthropic(api_key="none")
        _ = client.messages.with_raw_response, client.models.with_raw_response

    def connect(self) -> Any:
        return anthropic.AsyncAnthropic(
            api_key=self.key,
            max_retries=0,
            timeout=self.settings.timeout_s + LOOKUP_S,
            http_client=http_client(),
        )

    async def prepare(self) -> None:
        model = str(self.settings.model)
        self._accepts = next((each for name, each in DOCUMENTED.items() if model.startswith(name)), set())
        # A failure here proves nothing, as gateways answer anything. The first call finds a real fault.
        lookup_s = min(LOOKUP_S, self.settings.timeout_s)
        with anyio.move_on_after(lookup_s), suppress(anthropic.APIError, msgspec.DecodeError, ValueError):
            response = await self.client.models.with_raw_response.retrieve(model)
            listed = msgspec.json.decode(response.http_response.content, type=_ModelInfo).capabilities
            supports = listed.thinking.types | {"effort": listed.effort.low if listed.effort else None}
            self._accepts = {name for name, each in supports.items() if each and each.supported}

    async def post(self, request: Request, sent: dict[str, Any]) -> bytes:
        off = next((mode for mode in OFF if mode in self._accepts), None)
        thinks = "adaptive" in self._accepts and (request.think or not off)
        mode = "adaptive" if thinks else off
        output: dict[str, object] = {"format": {"type": "json_schema", "schema": unbounded(request.schema)}}
        if thinks and "effort" in self._accepts:
            output["effort"] = "low"
        fields = {"max_tokens": request.max_tokens(thinking=mode not in OFF), "output_config": output}
        fields = self.with_own_fields(fields | ({"thinking": {"type": mode}} if mode else {}))
        sent |= {name: value for name, value in fields.items() if name != "output_config"}
        response = await self.client.messages.with_raw_response.create(
            model=self.settings.model,
            max_tokens=fields.get("max_tokens", anthropic.omit),
            system=[{"type": "text", "text": request.instructions, "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": request.prompt}],
            extra_body=fields,
        )
        return bytes(response.http_response.content)

    async def read(self, request: Request, body: bytes) -> Answer:
        message = msgspec.json.decode(body, type=_Message)
        outcome = OUTCOMES.get(message.stop_reason or "", OK)
        return Answer(
            outcome,
            reply="".join(block.text for block in message.content if block.type == "text"),
            error="" if outcome == OK else f"stop reason {message.stop_reason}",
            tokens=_tokens(message.usage) if message.usage else None,
        )


def _tokens(usage: _Usage) -> Tokens:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    thinking = usage.output_tokens_details.thinking_tokens if usage.output_tokens_details else 0
    return Tokens(usage.input_tokens + read + written, usage.output_tokens, thinking or 0, read, written)
