import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from tests.llm.samples import ask_each, emergency, operator, pedestrian, reviews
from trafficlab.errors import InputError
from trafficlab.llm import accounting
from trafficlab.llm.model import open_model
from trafficlab.llm.recording import read_calls
from trafficlab.llm.request import InvalidReplyError
from trafficlab.llm.service import ceilings, identity, resolve
from trafficlab.llm.settings import LLMSettings

ANTHROPIC, RULES, REPLAY = LLMSettings("anthropic"), LLMSettings("rules"), LLMSettings("replay")


def test_cost_follows_the_list_price_with_cached_tokens_cheaper(serve, tmp_path):
    serve()
    (call,) = ask_each(LLMSettings("anthropic", "claude-sonnet-5-5"), tmp_path / "a", [operator()])
    assert call.tokens.cache_read == 100
    in_full_usd = (call.tokens.input * 2 + call.tokens.output * 10) / 1e6
    assert in_full_usd - 100 * 2 / 1e6 < call.cost_usd < in_full_usd


def test_an_unknown_price_is_never_zero(serve, tmp_path):
    serve(["ok", "bad_request"])
    settings = resolve(LLMSettings("anthropic", "claude-new"))
    totals = accounting.columns(ask_each(settings, tmp_path / "a", reviews(2)))
    assert totals["llm_cost_usd"] is None
    assert totals["llm_input_tokens"] > 0
    assert "unknown" in ceilings([resolve(ANTHROPIC), settings])[-1]
    with pytest.raises(InputError, match=r"max_total_usd cannot hold.*llm\.input_usd_per_mtok"):
        ceilings([replace(settings, max_total_usd=5)])


def test_a_local_server_gets_one_episode_at_a_time_unless_asked(serve):
    serve()
    choices = LLMSettings("local", "m"), LLMSettings("local", "m", max_parallel=4), ANTHROPIC
    assert [resolve(each).max_parallel for each in choices] == [1, 4, 12]


def test_a_ceiling_covers_the_whole_sweep(serve):
    serve()
    episodes = [ANTHROPIC, LLMSettings("anthropic", real_time=True, max_cost_usd=2), RULES]
    _, line = ceilings(list(map(resolve, episodes)))
    assert "2,000 calls in 2 episodes, and at most $3.00" in line
    episodes.append(LLMSettings("anthropic", "claude-sonnet-5-5"))
    assert ceilings(list(map(resolve, episodes)))[-1] == "In all, at most $4.00."
    (line,) = ceilings([resolve(ANTHROPIC)] * 1000)
    assert line.endswith("at most $20.00 (llm.max_total_usd).")


def test_the_caps_are_never_passed(serve, tmp_path):
    server = serve()
    calls = ask_each(LLMSettings("anthropic", max_calls=2), tmp_path / "a", reviews(4))
    assert [call.outcome for call in calls] == ["ok", "ok", "max_calls", "max_calls"]
    assert len(server.requests) == 2
    priced = LLMSettings("anthropic", "mine", max_cost_usd=0.008, input_usd_per_mtok=1, output_usd_per_mtok=1)
    calls = ask_each(priced, tmp_path / "b", reviews(20))
    assert (calls[1].outcome, calls[-1].outcome) == ("ok", "max_cost_usd")
    assert 0 < accounting.columns(calls)["llm_cost_usd"] <= 0.008


def test_calls_that_may_have_been_billed_unseen_count_against_the_cap(serve, tmp_path):
    serve("html")
    calls = ask_each(LLMSettings("anthropic", max_cost_usd=0.003), tmp_path / "a", reviews(5))
    assert (calls[0].outcome, calls[-1].outcome) == ("bad_response", "max_cost_usd")


def test_totals_by_role_and_reason(serve, tmp_path):
    serve(["ok", "refusal", "html", "ok"])
    calls = ask_each(ANTHROPIC, tmp_path / "a", [operator(), operator(1), emergency(), pedestrian()])
    calls[0].changed_s = 4
    assert accounting.fallbacks(calls) == {("emergency", "bad_response"): 1, ("operator", "refusal"): 1}
    metrics = accounting.metrics(calls)
    assert metrics["llm_output_tokens"] == sum(calls[n].tokens.output for n in (0, 1, 3))
    assert metrics["llm_latency_p50_s"] == pytest.approx(sum(sorted(c.latency_s for c in calls)[1:3]) / 2)
    assert (metrics["operator/llm_useful_share"], metrics["operator/fallbacks/refusal"]) == (0.5, 1)
    assert accounting.degraded(calls)
    assert accounting.commonest_error([*calls, calls[1]]) == "2 of 5 calls: refusal (stop reason refusal)"
    assert not accounting.degraded([calls[0]] * 4 + [calls[1]])


@pytest.mark.parametrize(
    "reply",
    ["{", "{}", '{"1":{},"2":5}', '{"1":' + "[" * 100_000, '{"1":true,"2":5}', '{"1":5,"2":5,"3":5}'],
    ids=lambda reply: reply[:20],
)
def test_a_reply_of_the_wrong_form_is_invalid(reply):
    with pytest.raises(InvalidReplyError):
        operator().judge(SimpleNamespace(reply=reply))


@pytest.mark.parametrize("wrapped", ["```json\n%s\n```", "<think>{1} or 2?</think> Here: %s"])
def test_a_reply_may_be_fenced_or_follow_thinking(wrapped):
    operator().judge(call := SimpleNamespace(reply=wrapped % '{"1": 7, "2": 9}'))
    assert [each["amount"] for each in call.directives] == [7, 9]


def test_rules_reports_no_tokens_cost_or_latency(tmp_path):
    totals = accounting.columns(ask_each(RULES, tmp_path / "a", reviews(2)))
    assert {name: value for name, value in totals.items() if value is not None} == {
        "llm_calls": 2,
        "llm_fallbacks": 0,
    }


def test_rules_loads_no_sdk(tmp_path):
    code = (
        "import sys, trafficlab.controllers.team, trafficlab.llm.model, trafficlab.llm.service as s;"
        "s.preload(r := s.resolve(s.LLMSettings('rules'))); s.ceilings([r]);"
        "print({'anthropic', 'openai', 'genai_prices'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_replay_repeats_failures_and_names_who_answered(serve, tmp_path):
    server = serve(["ok", "html", "unknown_light", "truncated"])
    recorded = ask_each(LLMSettings("anthropic", max_calls=4, real_time=True), tmp_path / "a", reviews(5))
    replayed = ask_each(REPLAY, tmp_path / "b", reviews(5), replay=tmp_path / "a")
    assert len(server.requests) == 4
    assert accounting.answered_by(replayed) == ("anthropic", "claude-haiku-5-5")
    for call in recorded:
        call.reused = True
    assert replayed == recorded
    with pytest.raises(InputError, match="latency_s"):
        ask_each(LLMSettings("replay", latency_s=9), tmp_path / "c", [], replay=tmp_path / "a")


@pytest.mark.parametrize(
    ("requests", "message"),
    [
        ([*reviews(1), operator(1, queue=8)], r"call 1 \(operator, at 1 s\).*'1\|8'.*'1\|1'"),
        ([*reviews(1), pedestrian(1)], "the recorded call was for operator"),
        (reviews(3), "call 2 .* no such call"),
    ],
)
def test_a_replay_says_where_it_diverged(requests, message, tmp_path):
    ask_each(RULES, tmp_path / "a", reviews(2))
    with pytest.raises(InputError, match=message):
        ask_each(REPLAY, tmp_path / "b", requests, replay=tmp_path / "a")


def test_an_interrupted_episode_pays_only_for_what_it_lacks(serve, tmp_path):
    server = serve(["ok", "refusal", *["ok"] * 8, "html", "ok"])
    with open_model(ANTHROPIC, tmp_path / "a") as model:
        for request in reviews(11):
            model.ask([request])
        (tmp_path / "killed").write_bytes((tmp_path / "a").read_bytes() + b'{"format":1,"number":11,"ti')
    calls = ask_each(ANTHROPIC, tmp_path / "b", reviews(12), earlier=[tmp_path / "killed"])
    assert [call.reused for call in calls] == [True] * 10 + [False] * 2
    assert [call.number for call in calls if call.fell_back] == [1]
    assert len(server.requests) == 13
    assert calls[0].cost_usd == model.calls[0].cost_usd


def test_a_degraded_episode_asks_again_what_failed(serve, tmp_path):
    serve(["refusal", "ok"])
    ask_each(ANTHROPIC, tmp_path / "a", reviews(2))
    calls = ask_each(ANTHROPIC, tmp_path / "b", reviews(2), earlier=[tmp_path / "a"])
    assert [(call.outcome, call.reused) for call in calls] == [("ok", False), ("ok", True)]


def test_a_recording_is_not_overwritten_and_a_newer_or_damaged_one_is_refused(tmp_path):
    log = tmp_path / "a"
    ask_each(RULES, log, reviews(1))
    with pytest.raises(InputError, match="never overwritten"):
        ask_each(RULES, log, [])
    line = log.read_text(encoding="utf-8")
    log.write_text(json.dumps({"format": 99}) + "\n", encoding="utf-8")
    with pytest.raises(InputError, match="format 99"):
        read_calls(log)
    log.write_text(line[:50] + "\n" + line, encoding="utf-8")
    with pytest.raises(InputError, match="Line 1"):
        read_calls(log)


def test_auto_follows_the_key_and_only_what_matters_is_in_the_identity(serve, monkeypatch):
    serve()
    assert resolve(resolve(LLMSettings())) == LLMSettings("anthropic", "claude-haiku-5-5", max_parallel=12)
    assert identity(resolve(LLMSettings(max_parallel=2))) == identity(resolve(ANTHROPIC))
    assert identity(resolve(LLMSettings(timeout_s=2))) != identity(resolve(ANTHROPIC))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert identity(resolve(LLMSettings(timeout_s=2, model="x"))) == identity(resolve(RULES))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (LLMSettings("gpt"), "auto, anthropic, openai, local, rules, oracle"),
        (LLMSettings("anthropic"), "ANTHROPIC_API_KEY"),
        (LLMSettings("replay"), "llm.source"),
        (LLMSettings(source="out"), "llm=replay"),
        (LLMSettings(base_url="http://127.0.0.1:11434/v1"), "llm=local"),
        (LLMSettings(timeout_s=0), "llm.timeout_s"),
        (LLMSettings(max_cost_usd=float("nan")), "llm.max_cost_usd"),
        (LLMSettings(max_total_usd=-1), "llm.max_total_usd"),
        (LLMSettings(temperature=7), "llm.temperature"),
        (LLMSettings(request={"stream": True}), "cannot change stream"),
        (LLMSettings(request={"max_tokens": "many"}), "llm.request.max_tokens"),
        (LLMSettings(request="top_p"), "JSON fields"),
        (LLMSettings(latency_s=-1), "llm.latency_s"),
        (LLMSettings(input_usd_per_mtok=1), "together"),
        (LLMSettings("local", base_url="localhost:8080"), "must look like"),
        (LLMSettings("local", base_url="http://me:secret@127.0.0.1"), "^(?!.*secret).*LOCAL_API_KEY"),
    ],
)
def test_bad_settings_are_named(settings, message, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    with pytest.raises(InputError, match=message):
        resolve(settings)
