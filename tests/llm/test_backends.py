import json
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from tests.llm.samples import ask_each, emergency, operator, pedestrian, reviews, settings_for
from tests.model_server import FAILURES, FATAL, KEY, ModelServer
from tests.sweep.conftest import wait_until
from trafficlab.errors import FatalError, InputError
from trafficlab.llm.backends.queueing import Queue
from trafficlab.llm.model import Sharing, open_model
from trafficlab.llm.recording import read_calls
from trafficlab.llm.service import resolve
from trafficlab.llm.settings import LLMSettings

both = pytest.mark.parametrize("backend", ["anthropic", "openai", "local"])


@both
def test_every_role_gets_directives_from_a_good_server(backend, serve, log):
    calls = ask_each(settings_for(backend, serve()), log, [operator(), emergency(), pedestrian()])
    assert [call.directives[0]["kind"] for call in calls] == ["operator", "emergency", "pedestrian"]
    assert all(call.backend == backend and call.tokens.input > 200 and call.latency_s > 0 for call in calls)
    assert read_calls(log) == calls


@pytest.mark.parametrize("backend", ["anthropic", "openai"])
@pytest.mark.parametrize("mode", FAILURES)
def test_each_failure_is_a_fallback_with_its_reason(backend, mode, serve, log, hasty):
    server = serve(["ok", mode], retry_after=3600)
    timeout_s = 0.3 if FAILURES[mode] == "timeout" else 10
    _, call = ask_each(settings_for(backend, server, timeout_s=timeout_s), log, reviews(2))
    assert (call.outcome, call.directives) == (FAILURES[mode], ())
    assert call.error
    assert all("elsewhere" not in seen.path for seen in server.requests)
    assert bool(call.tokens) == (FAILURES[mode] in ("refusal", "truncated", "invalid"))


@pytest.mark.parametrize(
    ("script", "retries"), [(["drop", "overloaded", "ok"], 2), (["rate_limit"] * 3 + ["drop", "ok"], 4)]
)
def test_a_retry_is_not_another_call(script, retries, serve, log, hasty):
    (call,) = ask_each(settings_for("anthropic", serve(script)), log, [operator()])
    assert (call.outcome, call.retries) == ("ok", retries)


def test_a_burst_of_overload_is_waited_out(serve, log, hasty):
    (call,) = ask_each(settings_for("anthropic", serve(["overloaded"] * 12 + ["ok"])), log, [operator()])
    assert (call.outcome, call.retries, call.lost) == ("ok", 12, 0)


def test_a_server_that_stays_down_is_not_waited_for_on_every_call(serve, log, hasty):
    server = serve(lambda seen: "overloaded" if "1|2" not in seen.prompt else "ok")
    calls = ask_each(settings_for("anthropic", server, timeout_s=1), log, reviews(4))
    assert [call.fell_back for call in calls] == [True, True, False, True]
    assert [call.retries > 2 for call in calls] == [True, False, False, True]


@pytest.mark.parametrize(
    ("script", "asked", "sent"),
    [("bad_request", 9, 3), ("bad_request", 1, 1), (["ok", "bad_request"], 20, 11)],
)
def test_a_server_that_refuses_everything_stops_the_run_with_its_message(script, asked, sent, serve, log):
    server = serve(script)
    with pytest.raises(FatalError, match=r"HTTP 400.*The prompt is too long"):
        ask_each(settings_for("openai", server), log, reviews(asked))
    assert len(server.requests) == len(read_calls(log)) == sent


def test_a_retry_waits_as_long_as_the_server_asks(serve, log):
    arrivals_s = []

    def script(_seen):
        arrivals_s.append(time.monotonic())
        return "ok" if arrivals_s[1:] else "rate_limit"

    settings = settings_for("anthropic", serve(script, retry_after=0.6), real_time=True)
    (call,) = ask_each(settings, log, [operator()])
    assert call.outcome == "ok"
    assert arrivals_s[1] - arrivals_s[0] >= 0.6
    # The wait is no part of the model's latency, so traffic does not suffer it.
    assert call.delay_s == call.latency_s <= time.monotonic() - arrivals_s[0] - 0.6


def test_no_episode_starts_a_call_while_another_waits_out_a_rate_limit(serve, tmp_path):
    server, queue = serve(["rate_limit", "ok"], retry_after=1), tmp_path / ".rate-limit"
    settings = settings_for("anthropic", server)
    with open_model(settings, tmp_path / "b", Sharing(tmp_path)) as newcomer, ThreadPoolExecutor() as pool:
        refused = pool.submit(ask_each, settings, tmp_path / "a", [operator()], out=tmp_path)
        wait_until(queue.exists, "the first call is refused")
        newcomer.ask([emergency()])
    assert [seen.role for seen in server.requests] == ["operator", "operator", "emergency"]
    assert [call.outcome for call in refused.result() + newcomer.calls] == ["ok", "ok"]


def test_a_hold_from_a_machine_with_a_wrong_clock_delays_a_call_by_one_deadline_at_most(tmp_path):
    Queue(tmp_path / "queue").hold(86400)
    anyio.run(Queue(tmp_path / "queue").wait, 0.01)
    assert (tmp_path / "queue").stat().st_mtime > time.time() + 86000


@both
@pytest.mark.parametrize("mode", FATAL)
def test_what_every_run_would_meet_stops_at_once_without_showing_the_key(
    backend, mode, serve, log, monkeypatch
):
    monkeypatch.setenv("TRAFFICLAB_LOCAL_API_KEY", KEY)
    server = serve(mode)
    cause = {"wrong_key": "refused the key", "unknown_model": "does not know the model"}.get(
        mode, "no credit"
    )
    with pytest.raises(FatalError, match=cause) as raised:
        ask_each(settings_for(backend, server), log, [operator(), operator(1)])
    assert len(server.requests) == 1
    assert KEY not in "".join(traceback.format_exception(raised.value))


def test_a_reply_that_arrives_beside_a_fatal_error_is_kept(serve, log):
    server = serve(lambda seen: "no_credit" if seen.role == "emergency" else "ok")
    with pytest.raises(FatalError), open_model(settings_for("anthropic", server), log) as model:
        model.ask([emergency(), operator()])
    assert [(call.role, call.outcome) for call in read_calls(log)] == [("operator", "ok")]


def test_a_key_quoted_in_a_reply_is_not_recorded(serve, log):
    ask_each(settings_for("anthropic", serve(json.dumps({KEY: 1}))), log, [operator()])
    assert "[key]" in log.read_text(encoding="utf-8")
    assert KEY not in log.read_text(encoding="utf-8")


def test_a_token_in_the_gateways_address_is_not_recorded(serve, log, monkeypatch):
    server = serve(lambda seen: json.dumps({seen.path: 1}))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/t0ken-of-the-gateway")
    ask_each(settings_for("anthropic", server), log, [operator()])
    assert "/[key]/v1/messages" in log.read_text(encoding="utf-8")
    assert "t0ken" not in log.read_text(encoding="utf-8")


def test_roles_woken_together_are_called_at_once_and_returned_in_order(serve, log):
    together = threading.Barrier(3, timeout=20)
    beats = []

    def script(seen):
        together.wait()
        return "ok"

    with open_model(
        settings_for("anthropic", serve(script)), log, heartbeat=lambda: beats.append(1)
    ) as model:
        calls = model.ask([emergency(), pedestrian(), operator()])
    assert [(call.role, call.outcome) for call in calls] == [
        (r, "ok") for r in ("emergency", "pedestrian", "operator")
    ]
    assert beats


@pytest.mark.parametrize(
    ("model", "listed", "routine", "hard"),
    [
        ("claude-haiku-5-5", None, "disabled", "adaptive"),
        ("claude-sonnet-5-5", None, "between_tools", "adaptive"),
        ("claude-opus-5-5", None, "adaptive", "adaptive"),
        ("claude-new", None, None, None),
        ("claude-new", ["between_tools", "adaptive"], "between_tools", "adaptive"),
        ("claude-haiku-5-5", ["disabled", "enabled"], "disabled", "disabled"),
    ],
)
def test_a_model_is_sent_only_the_thinking_it_accepts(model, listed, routine, hard, serve, log):
    server = serve(capabilities=listed)
    calls = ask_each(LLMSettings("anthropic", model), log, [operator(), operator(1, "incident")])
    for seen, call, mode in zip(server.requests, calls, (routine, hard), strict=True):
        assert seen.body.get("thinking") == (mode and {"type": mode})
        assert seen.body["output_config"].get("effort") == ("low" if mode == "adaptive" else None)
        assert call.tokens.thinking == (30 if mode in ("adaptive", None) else 0)
        assert call.outcome == "ok"
        assert not {"temperature", "stream", "tools"} & seen.body.keys()


def test_the_stable_part_comes_first_and_the_schema_has_nothing_that_anthropic_refuses(serve, log):
    server = serve()
    ask_each(LLMSettings("anthropic"), log, [operator(), operator(9, queue=7), emergency(), pedestrian()])
    first, second = server.requests[:2]
    assert (first.body["system"], first.schema) == (second.body["system"], second.schema)
    assert first.body["system"][0]["cache_control"]
    for seen in server.requests:
        text = json.dumps(seen.schema)
        assert not any(word in text for word in ("maxItems", "minimum", "maximum", "oneOf", "$ref"))
        assert text.count('"object"') == text.count('"additionalProperties": false')


def test_a_local_server_gets_no_providers_key_and_a_schema_with_bounds(serve, log, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Secret: {KEY}")
    server = serve()
    (call,) = ask_each(settings_for("local", server), log, [pedestrian()])
    assert KEY not in repr([server.requests, server.lookups])
    assert server.requests[0].schema["properties"]["2"] == {"type": "integer", "minimum": 5, "maximum": 40}
    assert (call.model, call.cost_usd) == ("tiny", None)


def test_a_local_server_that_is_missing_or_ambiguous_is_named(serve):
    with pytest.raises(InputError, match=r"llm\.model to one of \['a', 'b'\]"):
        resolve(settings_for("local", serve(models=("a", "b"))))
    with ModelServer() as gone:
        pass
    with pytest.raises(FatalError, match="No server answers"):
        resolve(settings_for("local", gone))


def test_a_server_that_is_loading_its_model_is_waited_for(serve, monkeypatch):
    monkeypatch.setattr("trafficlab.llm.backends.local.LOADING_POLL_S", 0.01)
    server, loading = serve(), (503, {"error": {"message": "Loading model"}})
    server.pages["/v1/models"] = lambda: loading if len(server.lookups) < 3 else None
    assert resolve(settings_for("local", server)).model == "tiny"
    server.pages["/v1/models"] = lambda: loading
    with pytest.raises(FatalError, match=r"^(?!.*llm\.model).*still loading.*Loading model"):
        resolve(settings_for("local", server, timeout_s=0.1))


def test_llama_cpp_is_not_let_answer_under_another_models_name(serve, log):
    server = serve()
    server.owned_by = "llamacpp"
    with pytest.raises(FatalError, match=r"'large'\. It has 'tiny'"):
        ask_each(settings_for("local", server, model="large"), log, [operator()])
    assert not server.requests
