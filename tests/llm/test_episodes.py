"""Whole episodes against a loopback server."""

from itertools import cycle
from statistics import mean

import pytest

from tests.llm.episodes import run
from tests.model_server import FAILURES
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.single import Single
from trafficlab.controllers.team import Team
from trafficlab.llm import accounting
from trafficlab.llm.settings import LLMSettings

both = pytest.mark.parametrize("controller", [Single, Team])


@pytest.mark.slow
@both
def test_with_every_call_failing_the_traffic_is_that_of_the_base(controller, serve, tmp_path):
    modes = cycle(FAILURES)
    server = serve(lambda seen: next(modes))
    busy = {"duration_s": 400, "emergency_vehicles": 12, "incidents": 1}
    failing = run(tmp_path, controller(), LLMSettings("anthropic", timeout_s=0.25), **busy)
    totals = accounting.columns(failing.calls)
    assert totals["llm_fallbacks"] == totals["llm_calls"]
    assert len(server.requests) >= len(FAILURES)
    assert failing.traffic == run(tmp_path, MaxPressure(), **busy).traffic


@both
@pytest.mark.parametrize("real_time", [False, True])
def test_an_episode_replays_exactly_with_the_server_unused(controller, real_time, serve, tmp_path):
    modes = cycle(["ok", "ok", "ok", "html", "ok", "refusal"])
    server = serve(lambda seen: next(modes))
    recorded = run(tmp_path, controller(), LLMSettings("anthropic", real_time=real_time))
    asked = len(server.requests)
    replayed = run(tmp_path, controller(), LLMSettings("replay"), replay=recorded.log)
    assert replayed.traffic == recorded.traffic
    assert accounting.metrics(replayed.calls) == accounting.metrics(recorded.calls)
    assert len(server.requests) == asked
    assert all(call.delay_s == call.latency_s * real_time for call in replayed.calls)


@pytest.mark.slow
def test_a_model_that_asks_for_little_is_called_rarely_and_briefly(serve, tmp_path):
    server = serve("silent")
    everything = {"name": "emergency", "incidents": 1}
    ran = run(tmp_path, Team(), LLMSettings("anthropic"), network="tunis", duration_s=3600, **everything)
    assert 12 < len(ran.calls) <= 30
    assert mean(seen.size for seen in server.requests) <= 2100
    thinking = {call.trigger for call in ran.calls if call.tokens.thinking}
    assert "incident" in thinking
    assert thinking <= {"incident", "conflict", "congestion", "follow-up"}
