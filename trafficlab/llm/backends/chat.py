"""Any service that speaks OpenAI's chat completions."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import msgspec
import openai
from msgspec import Struct

from trafficlab.llm.addresses import service_at
from trafficlab.llm.backends.base import Answer
from trafficlab.llm.backends.dialects import Ladder, dialect_of
from trafficlab.llm.backends.remote import LOOKUP_S, Count, Remote, http_client
from trafficlab.llm.recording import OK, Tokens
from trafficlab.llm.request import Request
from trafficlab.llm.schema import as_text

OUTCOMES = {"length": "truncated", "content_filter": "refusal"}
BROKEN_OFF = ("error", "insufficient_system_resource")


class _Details(Struct):
    cached_tokens: Count | None = None
    reasoning_tokens: Count | None = None


class _Usage(Struct):
    prompt_tokens: Count
    completion_tokens: Count = 0
    total_tokens: Count | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(Struct):
    message: _Message = msgspec.field(default_factory=_Message)
    finish_reason: str | None = None


class _Failure(Struct):
    code: Any = None


class _Completion(Struct):
    choices: list[_Choice] = []
    usage: _Usage | None = None
    error: _Failure | None = None


class Chat(Remote):
    sdk = openai

    @classmethod
    def preload(cls) -> None:
        client = openai.AsyncOpenAI(api_key="none")
        _ = client.chat.completions.with_raw_response, client.models.with_raw_response

    def connect(self) -> Any:
        # The SDK fills in whatever it is not given from OPENAI_ variables, which are meant for OpenAI.
        kept = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID") * (service_at(self.settings.base_url) == "openai")
        names = [name for name in os.environ if name.startswith("OPENAI_") and name not in kept]
        hidden = {name: os.environ.pop(name) for name in names}
        try:
            return openai.AsyncOpenAI(
                api_key=self.key or "none",
                base_url=self.settings.base_url,
                max_retries=0,
                timeout=self.settings.timeout_s + LOOKUP_S,
                http_client=http_client(),
            )
        finally:
            os.environ.update(hidden)

    async def prepare(self) -> None:
        self.dialect = dialect_of(service_at(self.settings.base_url), str(self.settings.model))

    def longest_reply(self, request: Request) -> int:
        return self.dialect.longest_reply(request)

    async def post(self, request: Request, sent: dict[str, Any]) -> bytes:
        ladders = self.dialect.ladders(request, self.settings.temperature)
        rungs = {ladder.name: self._first_rung(ladder) for ladder in ladders}
        refused: list[Path] = []
        while True:
            fields = {key: value for each in ladders for key, value in each.rungs[rungs[each.name]].items()}
            try:
                body = await self._send(request, self.with_own_fields(fields), sent)
                break
            except openai.APIStatusError as error:
                if not (ladder := self._blamed(error, ladders, rungs)):
                    raise
                refused.append(self._mark(ladder, rungs[ladder.name]))
                rungs[ladder.name] += 1
        for mark in refused:  # Only now is it clear that those fields were the trouble.
            mark.parent.mkdir(exist_ok=True)
            mark.touch()
        return body

    async def _send(self, request: Request, fields: dict[str, Any], sent: dict[str, Any]) -> bytes:
        form = fields.get("response_format")
        kind = form.get("type") if isinstance(form, dict) else form
        sent.clear()
        sent |= fields | ({"response_format": kind} if kind else {})
        prompt = request.prompt
        if kind != "json_schema" or self.dialect.may_ignore_schema:
            prompt += f"\n\nReply with one JSON object that fits this JSON Schema: {as_text(request.schema)}"
        response = await self.client.chat.completions.with_raw_response.create(
            model=self.settings.model,
            messages=[
                {"role": "system", "content": request.instructions},
                {"role": "user", "content": prompt},
            ],
            extra_body=fields,
        )
        return bytes(response.http_response.content)

    def _blamed(self, error: Any, ladders: list[Ladder], rungs: dict[str, int]) -> Ladder | None:
        """The ladder whose fields a refusal names, if it has a rung left. The user's own are not dropped."""
        text = error.response.text[:2000].replace(str(self.settings.model), "")
        if error.status_code not in (400, 422) or "json_validate_failed" in text:
            return None
        for ladder in ladders:
            rung = rungs[ladder.name]
            ours = rung + 1 < len(ladder.rungs) and not ladder.rungs[rung].keys() & self.settings.request
            if ours and re.search(ladder.refused_by, text, re.IGNORECASE):
                return ladder
        return None

    def _first_rung(self, ladder: Ladder) -> int:
        last = len(ladder.rungs) - 1
        return next((rung for rung in range(last) if not self._mark(ladder, rung).exists()), last)

    def _mark(self, ladder: Ladder, rung: int) -> Path:
        """A file that tells the command's other episodes not to try that rung."""
        settings = self.settings
        what = settings.base_url, settings.model, settings.temperature, settings.request, ladder.name, rung
        return self.episode.command / "refused" / hashlib.sha256(repr(what).encode()).hexdigest()[:16]

    async def read(self, request: Request, body: bytes) -> Answer:
        completion = msgspec.json.decode(body, type=_Completion)
        if not completion.choices:
            # OpenRouter has sent its 200 by the time that the model's provider fails.
            if completion.error and completion.error.code in range(400, 600):
                return self.refused(completion.error.code, body.decode(errors="replace"))
            raise msgspec.DecodeError("no choices")
        message, reason = completion.choices[0].message, completion.choices[0].finish_reason
        if reason in BROKEN_OFF:
            return Answer("server_error", error=f"finish reason {reason}")
        outcome = "refusal" if message.refusal else OUTCOMES.get(reason or "", OK)
        content = message.content or message.refusal or ""
        reply = content if isinstance(content, str) else "".join(part.text for part in content)
        aloud = re.search(r"<think>\s*[^<\s]", reply)
        return Answer(
            outcome,
            reply,
            error="" if outcome == OK else f"finish reason {reason}",
            tokens=_tokens(completion.usage) if completion.usage else None,
            thought=bool(message.reasoning or message.reasoning_content or aloud),
        )


def _tokens(usage: _Usage) -> Tokens:
    # Gemini bills thinking as output, but counts it only in the total.
    output = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    thinking = (usage.completion_tokens_details or _Details()).reasoning_tokens
    cached = min((usage.prompt_tokens_details or _Details()).cached_tokens or 0, usage.prompt_tokens)
    return Tokens(usage.prompt_tokens, output, thinking or output - usage.completion_tokens, cached)
