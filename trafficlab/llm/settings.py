"""Which back end answers, and within what limits. Keys come from the environment and are never held here."""

import json
import math
from dataclasses import dataclass, field
from typing import Any

from trafficlab.errors import InputError

SCRIPTED = ("rules", "oracle", "random")
"""The back ends that are no language model."""
REMOTE = ("anthropic", "openai", "local")
BACKENDS = ("auto", *REMOTE, *SCRIPTED, "replay")
DEFAULT_MODEL = "claude-haiku-5-5"
MAX_PARALLEL = 12
MAX_TOTAL_USD = 20.0
LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_OUR_FIELDS = ("model", "messages", "system", "stream", "n")
_LONGEST_REQUEST_BYTES = 100_000


@dataclass
class LLMSettings:
    backend: str = "auto"
    model: str | None = None
    """By default `DEFAULT_MODEL` for `anthropic`, and the one model that the server has for `local`."""
    timeout_s: float = 90.0
    """The deadline of a call, retries included. It outlasts a rate limit that is counted by the minute."""
    max_calls: int = 1000
    max_cost_usd: float = 1.0
    """Both caps are for one episode."""
    max_total_usd: float = MAX_TOTAL_USD
    """For a whole command."""
    source: str | None = None
    """For `replay`: the `out` of an earlier command."""
    base_url: str | None = None
    """For `openai` and `local`: the server's OpenAI-compatible address."""
    api_key_env: str | None = None
    """The name of the variable that holds the key for `base_url`."""
    temperature: float | None = None
    """By default the model's own, but 0 for `local`."""
    request: dict[str, Any] = field(default_factory=dict)
    """Fields to add to each request, or to remove from it where they are null."""
    real_time: bool = False
    """Whether traffic keeps moving while the model answers."""
    latency_s: float | None = None
    """A fixed latency for `real_time`, in place of the measured one. Setting it turns `real_time` on."""
    input_usd_per_mtok: float | None = None
    output_usd_per_mtok: float | None = None
    """A price of your own, for a model that the price list lacks."""
    max_parallel: int | None = None
    """The most episodes that call the model at once: by default `MAX_PARALLEL`, and one for `local`."""

    @property
    def remote(self) -> bool:
        """Whether an episode spends its time waiting for a server. Ask this of resolved settings."""
        return self.backend in REMOTE


def check_values(settings: LLMSettings) -> None:
    for name in ("timeout_s", "max_parallel"):
        value = getattr(settings, name)
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"llm.{name} must be a number above 0, not {value}")
    prices = ("input_usd_per_mtok", "output_usd_per_mtok")
    for name in ("max_calls", "max_cost_usd", "max_total_usd", "latency_s", *prices):
        value = getattr(settings, name)
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"llm.{name} must be a number from 0 up, not {value}")
    if (settings.input_usd_per_mtok is None) != (settings.output_usd_per_mtok is None):
        raise InputError("llm.input_usd_per_mtok and llm.output_usd_per_mtok must be given together")
    if settings.temperature is not None and not 0 <= settings.temperature <= 2:
        raise InputError(f"llm.temperature must be a number from 0 to 2, not {settings.temperature}")
    _check_request(settings.request)


def _check_request(fields: dict[str, Any]) -> None:
    try:
        size = len(json.dumps(dict(**fields), allow_nan=False))
    except TypeError, ValueError, RecursionError:
        raise InputError("llm.request must hold JSON fields, as in +llm.request.top_p=0.9") from None
    if size > _LONGEST_REQUEST_BYTES:
        raise InputError(f"llm.request is over the limit of {_LONGEST_REQUEST_BYTES:,} bytes")
    for name, value in fields.items():
        if name in _OUR_FIELDS:
            raise InputError(f"llm.request cannot change {name}: trafficlab depends on that field")
        if name in LIMIT_FIELDS and value is not None and (type(value) is not int or value < 1):
            raise InputError(f"llm.request.{name} must be a whole number above 0, or null, not {value!r}")
