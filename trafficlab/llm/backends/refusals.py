"""What an HTTP error from a model's server means, and how to quote it without a key."""

import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec

from trafficlab.errors import FatalError
from trafficlab.llm.backends.base import Answer

REJECTED = "rejected"
_NO_CREDIT = re.compile(
    r"credit balance|billing_error|insufficient_quota|reached .{0,40}(usage|spend\w*) limit"
)
_WRONG_KEY = re.compile(r"API key not valid|valid API key|API_KEY_INVALID|Incorrect API key")
_NO_MODEL = re.compile(
    r"model.{0,120}(not found|not exist)|(unknown|invalid|not a valid) model|model_decommissioned", re.I
)


class _Error(msgspec.Struct):
    message: str
    metadata: Any = None
    """Where OpenRouter puts what the model's provider said."""


class _Body(msgspec.Struct):
    error: _Error


def _message(text: str) -> str:
    try:
        error = msgspec.json.decode(text, type=_Body).error
    except msgspec.DecodeError, RecursionError:
        return text
    return f"{error.message} {error.metadata or ''}".strip()


def refusal(
    status: int, text: str, model: str | None, key_variable: str | None, scrub: Callable[[str], str]
) -> Answer:
    """Raises FatalError for what every other call would meet too."""
    said = f"HTTP {status}: {scrub(_message(text))[:400]!r}"
    if status == 402 or (status in (400, 403, 429) and _NO_CREDIT.search(text)):
        raise FatalError(f"The account has no credit left, or has reached its spending limit ({said})")
    if status == 400 and "json_validate_failed" in text:  # Groq's word for a reply of the wrong form.
        return Answer("invalid", error=said, unseen=True)
    if status in (401, 403) or (status == 400 and _WRONG_KEY.search(text)):
        if key_variable:
            raise FatalError(f"The server refused the key in {key_variable} ({said})")
        raise FatalError(f"The server wants a key: name its variable in llm.api_key_env ({said})")
    if status == 404 or (status == 400 and _NO_MODEL.search(text)):
        raise FatalError(f"The server does not know the model {model!r}, or the address ({said})")
    if status < 500 and status not in (408, 409, 429):
        return Answer(REJECTED, error=said)
    if reason := {429: "rate_limit", 503: "overloaded", 529: "overloaded"}.get(status):
        return Answer(reason, error=said)
    # A gateway's 502 or 504 says nothing of what the model behind it did.
    return Answer("server_error", error=said, unseen=True)


class Scrubber:
    """Servers quote a key that they refuse, and the address, in which a gateway may want its token."""

    def __init__(self, key: str) -> None:
        address = urlsplit(os.environ.get("ANTHROPIC_BASE_URL", ""))
        private = f"{address.netloc.rpartition('@')[0]}/{address.path}/{address.query}"
        headers = re.findall(r"(?m)\S+$", os.environ.get("ANTHROPIC_CUSTOM_HEADERS", ""))
        words = {key, os.environ.get("ANTHROPIC_AUTH_TOKEN", ""), *headers, *re.split("[/:&=]", private)}
        forms = {form for word in words for form in (word, unquote(word), quote(word, safe=""))}
        # A word of a few letters, such as a stand-in for a key, would match innocent text.
        self._secrets = sorted((form for form in forms if len(form) >= 8), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text
