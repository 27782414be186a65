"""Sweeps against a stand-in for a paid model."""

import io
import os
import signal
import threading
from dataclasses import replace

import pytest
from rich.console import Console

from pipelines.entry import Command
from pipelines.grid import plan_grid
from tests.model_server import KEY, ModelServer
from tests.support import needs_signals
from tests.sweep.conftest import SMALL
from trafficlab import evaluate
from trafficlab.errors import FatalError, InputError
from trafficlab.llm import service as llm_service
from trafficlab.llm.recording import read_calls
from trafficlab.results.catalog import catalog
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.settings import SweepSettings
from trafficlab.sweep.summary import print_summary

pytestmark = pytest.mark.slow

SINGLE = "controller=single"


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        # Forked sweeps then share the SDK's slow import.
        llm_service.preload(llm_service.resolve(llm_service.LLMSettings()))
        yield server


def files_with_the_key(out):
    return [path for path in out.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


def test_a_model_run_is_costed_traced_and_never_stores_the_key(lab, server):
    assert lab.run(SINGLE, "seed=0,1", "llm.max_cost_usd=0.5") == 0, lab.text
    assert "at most $1.00" in lab.text.splitlines()[1]
    assert f"single llm.max_cost_usd=0.5 [anthropic {llm_service.DEFAULT_MODEL}]" in lab.text
    rows = lab.rows()
    assert sum(int(row["llm_calls"]) for row in rows) == 12
    assert len({seen.prompt for seen in server.requests}) == len(server.requests) < 12  # Both start empty.
    assert all(row["llm"] == "anthropic" and float(row["llm_cost_usd"]) > 0 for row in rows)
    for tracked in lab.tracked():
        info = tracked.info
        (trace,) = lab.client().search_traces(locations=[info.experiment_id], run_id=info.run_id)
        spans = [span for span in trace.data.spans if span.parent_id]
        calls = read_calls(lab.out / tracked.data.params["run_dir"] / "calls.jsonl")
        assert [(span.inputs["messages"][1]["content"], span.outputs) for span in spans] == [
            (call.prompt, call.reply) for call in calls
        ]
    assert not files_with_the_key(lab.out)


def test_a_wrong_key_stops_the_sweep_before_any_other_run(lab, server):
    server.script = "wrong_key"
    assert lab.run("controller=mp,single", "seed=0,1") == 1
    assert "The sweep was stopped" in lab.text
    assert KEY not in lab.text
    assert not files_with_the_key(lab.out)
    assert len(server.requests) == 1
    assert sorted(entry.status for entry in catalog(lab.out)) == ["failed", "missing", "missing", "missing"]


def test_a_server_that_refuses_everything_stops_the_sweep_with_its_message(lab, server):
    server.script = "bad_request"
    assert lab.run("controller=mp,single") == 1
    assert "The sweep was stopped: The server refused 3 requests in a row (HTTP 400" in lab.text
    assert "The prompt is too long" in lab.text


def test_lifting_a_cap_or_changing_the_deadline_pays_only_for_what_is_new(lab, server):
    for words, paid in ((["llm.max_calls=4"], 4), (["llm.timeout_s=50"], 6)):
        assert lab.run(SINGLE, *words) == 0, lab.text
        assert len(server.requests) == paid


def test_a_sweep_stops_cleanly_at_its_cap_and_goes_on_under_a_higher_one(lab, server):
    price = "llm.input_usd_per_mtok=100", "llm.output_usd_per_mtok=1"
    words = (SINGLE, "seed=range(6)", "duration=120", "llm.max_cost_usd=9", *price)
    assert lab.run(*words, "llm.max_total_usd=1", base=SMALL[:2]) == 1, lab.text
    assert "and at most $1.00 (llm.max_total_usd)" in lab.text
    assert "another call could pass llm.max_total_usd=1" in lab.text
    assert 0.5 < sum(seen.size // 4 for seen in server.requests) * 100 / 1e6 <= 1
    assert {entry.status for entry in catalog(lab.out)} <= {"ok", "missing"}
    assert lab.run(*words, base=SMALL[:2]) == 0, lab.text
    assert [row["llm_fallbacks"] for row in lab.rows()] == ["0"] * 6
    assert len({seen.prompt for seen in server.requests}) == len(server.requests)


def test_a_repeat_asks_afresh_and_a_controller_without_a_model_runs_once(new_lab, server, monkeypatch):
    lab, replayed = new_lab("out"), new_lab("replayed")
    monkeypatch.setenv("MY_KEY", KEY)
    service = "llm=openai", f"llm.base_url={server.url}", "llm.api_key_env=MY_KEY", "llm.model=gpt-4o-mini"
    words = ("controller=mp,single", "repeat=0,1", "duration=20")
    assert lab.run(*words, *service, "llm.temperature=1", "+llm.request.top_p=0.5") == 0, lab.text
    rows = [(row["controller"], row["repeat"]) for row in lab.rows()]
    assert rows == [("mp", "0"), ("single", "0"), ("single", "1")]
    assert [(seen.body["temperature"], seen.body["top_p"]) for seen in server.requests] == [(1, 0.5)] * 4
    assert "llm.request.top_p=0.5" in lab.rows()[-1]["overrides"]
    assert not files_with_the_key(lab.out)
    assert replayed.run(*words, "llm=replay", f"llm.source={lab.out}") == 0, replayed.text
    assert [row["llm_latency_p50_s"] for row in replayed.rows()] == [
        r["llm_latency_p50_s"] for r in lab.rows()
    ]
    assert lab.run(SINGLE, "seed=0,0") == 2
    assert "use repeat=0,1" in lab.text


def test_evaluate_keeps_the_cap_too(tmp_path, server):
    with pytest.raises(FatalError, match="max_total_usd=0"):
        evaluate("single", out=tmp_path, network="grid3x3", duration=20, llm={"max_total_usd": 0})
    assert not server.requests
    with pytest.raises(InputError, match="use repeat"):
        evaluate("single", seeds=[1, 1], out=tmp_path)


def test_a_degraded_run_is_marked_and_tried_again(lab, server):
    server.script = "prose"
    assert lab.run(SINGLE) == 0
    assert [row["status"] for row in lab.rows()] == ["degraded"]
    assert "1 degraded" in lab.text
    assert "6 of 6 calls: invalid (JSON is malformed" in lab.text
    assert lab.tracked()[0].info.run_name.endswith("(degraded)")
    (degraded,) = catalog(lab.out)
    rival = replace(degraded, identity=replace(degraded.identity, controller="team", arm="another"))
    print_summary(console := Console(file=io.StringIO()), [degraded, rival], lab.out, 0, "")
    assert f"against {degraded.identity.label} (1 degraded)" in console.file.getvalue()
    server.script = "ok"
    assert lab.run(SINGLE) == 0
    assert [(row["status"], row["llm_fallbacks"]) for row in lab.rows()] == [("ok", "0")]
    assert len(list(lab.out.glob("attempts/*/*/calls.jsonl"))) == 1


def test_rules_is_never_labelled_with_a_model_that_did_not_answer(tmp_path):
    words = [SINGLE, "llm.model=claude-opus-5-5", "llm.latency_s=2", *SMALL, f"out={tmp_path}"]
    (run,) = plan_grid(Command("bench", SweepSettings, words))[-1]
    assert run.identity.label == "single llm.latency_s=2 [rules]"


@needs_signals
def test_an_interrupted_episode_does_not_pay_twice_and_force_loses_no_recording(lab, server):
    def interrupt_the_fourth(_seen):
        if len(server.requests) != 4:
            return "ok"
        os.kill(os.getpid(), signal.SIGTERM)
        return "hang"

    server.script = interrupt_the_fourth
    assert lab.run(SINGLE) == 128 + signal.SIGTERM
    assert lab.run(SINGLE) == 0
    (resumed,) = all_runs(lab.out)
    recording = (resumed.folder / "calls.jsonl").read_bytes()
    assert [call.reused for call in read_calls(resumed.folder / "calls.jsonl")] == [True] * 3 + [False] * 3
    assert len(server.requests) == 4 + 3

    assert lab.run(SINGLE, "force=true") == 0
    assert len(server.requests) == 4 + 3
    assert recording in [path.read_bytes() for path in lab.out.glob("attempts/*/*/calls.jsonl")]
    for name in ("delay_s", "llm_calls", "llm_input_tokens", "llm_cost_usd"):
        assert all_runs(lab.out)[0].result.metrics[name] == resumed.result.metrics[name]


def test_a_sweep_replays_to_the_same_rows_with_no_key(new_lab, server, monkeypatch):
    recorded, lab = new_lab("recorded"), new_lab("out")
    command = ("controller=mp,single", "seed=0,1")
    server.script = ["ok"] * 5 + ["truncated", "ok"]
    assert recorded.run(*command, "llm=anthropic,rules") == 0
    asked = len(server.requests)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert lab.run(*command, "llm=replay", f"llm.source={recorded.out}") == 0, lab.text
    assert len(server.requests) == asked

    def facts(rows):
        return [row | dict.fromkeys(("overrides", "run_dir", "arm")) for row in rows if row["llm"] != "rules"]

    assert facts(lab.results()) == facts(recorded.results())
    assert [row["llm_fallbacks"] for row in lab.rows()] == ["0", "0", "1", "0"]
    assert "single llm=replay" in lab.text

    assert lab.run(SINGLE, "seed=5", "llm=replay", f"llm.source={recorded.out}") == 2
    assert "no recording of controller=single scenario=normal seed=5" in lab.text
    one_run = recorded.out / recorded.rows()[-1]["run_dir"]
    assert lab.run(SINGLE, "seed=5", "llm=replay", f"llm.source={one_run}") == 1
    assert "The replay diverged" in lab.text


def test_two_recordings_of_one_run_are_not_chosen_between_silently(new_lab, server):
    recorded, lab = new_lab("recorded"), new_lab("out")
    recorded.run(SINGLE, "duration=20", "llm.model=claude-haiku-5-5,claude-sonnet-5-5")
    replay = (SINGLE, "duration=20", "llm=replay", f"llm.source={recorded.out}")
    assert lab.run(*replay) == 2
    assert "2 recordings" in lab.text
    assert lab.run(*replay, "llm.model=claude-sonnet-5-5") == 0
    assert all_runs(lab.out)[0].identity.label == "single llm=replay [anthropic claude-sonnet-5-5]"


def test_a_replay_keeps_the_timing_of_its_recording_and_is_not_pooled_with_another(new_lab):
    recorded, lab = new_lab("recorded"), new_lab("out")
    recorded.run(SINGLE, "seed=0")
    recorded.run(SINGLE, "seed=0,1", "llm.latency_s=7")
    replay = (SINGLE, "llm=replay", f"llm.source={recorded.out}")
    assert lab.run(*replay, "seed=0,1") == 0, lab.text
    waited, late = (run for run in sorted(all_runs(lab.out), key=lambda run: run.identity.seed))
    assert "latency_s" not in waited.identity.label
    assert "llm.latency_s=7" in late.identity.label
    assert late.result.settings["llm"]["real_time"]
    assert waited.identity.arm != late.identity.arm

    assert lab.run(*replay, "seed=0,1", "llm.latency_s=7") == 0, lab.text
    assert "1 reused" in lab.text
    assert sorted(row["delay_s"] for row in lab.rows()) == sorted(row["delay_s"] for row in recorded.rows())
    assert lab.run(*replay, "llm.latency_s=3") == 2
    assert "no recording of controller=single scenario=normal seed=0 llm.real_time=True" in lab.text


def test_runs_that_wait_on_a_server_share_the_cores_up_to_the_limit(lab, server):
    together = threading.Barrier(3)

    def hold_three(_seen):
        if 2 <= len(server.requests) <= 4:  # The first is of empty streets, and all four share it.
            together.wait(25)
        return "ok"

    server.script = hold_three
    words = ("seed=range(0,4)", "duration=20", "network=grid3x3", "llm.max_parallel=3")
    assert lab.run(SINGLE, *words, base=()) == 0
    assert [row["llm_fallbacks"] for row in lab.rows()] == ["0"] * 4
    assert server.most_at_once == 3
