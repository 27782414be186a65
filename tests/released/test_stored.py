"""What release 0.1.0 stored opens whole."""

import pytest

from pipelines.report import ReportSettings, report
from trafficlab.results import frames
from trafficlab.results.catalog import catalog

SAME_SETTINGS = (
    "network=grid3x3",
    "scenario=emergency",
    "demand=low",
    "duration=150",
    "hydra.launcher.n_jobs=1",
)


def test_its_runs_trips_and_recording_open_as_frames(old):
    written = {row["run_dir"]: row for row in old.rows()}
    runs, trips = frames.runs(old.out).set_index("run_dir"), frames.trips(old.out)
    assert len(written) == len(runs) == 5 and set(runs["status"]) == {"ok"} and not runs["stale"].any()
    for name in ("vehicles", "delay_s", "ev_delay_s", "ped_wait_s", "llm_calls"):
        assert runs[name].to_dict() == {run: float(row[name]) for run, row in written.items()}
    delay_s = trips.query("kind != 'walker'").groupby("run_dir")["delay_s"].mean()
    assert delay_s.to_dict() == pytest.approx(runs["delay_s"].to_dict(), abs=1e-3)
    (by_model,) = runs.query("llm == 'local'").index
    calls = frames.calls(old.out / by_model / "calls.jsonl")
    assert (len(calls), calls["fell_back"].sum()) == (5, 1) and calls["directives"].sum() > 0
    assert calls["cost_usd"].sum() == pytest.approx(float(written[by_model]["llm_cost_usd"]))


def test_it_has_a_report_and_its_runs_play_as_they_were_scored(old, command):
    status, text = command("report", ReportSettings, report, f"out={old.out}", "view=*seed0*")
    assert status == 0 and "Report on 5 ok" in text and "not the traffic" not in text, text
    assert len(list((old.out / "report" / "viewers").iterdir())) == 3
    page = (old.out / "report" / "index.html").read_text(encoding="utf-8")
    assert "+1.89" in page and "There is no map" not in page


@pytest.mark.slow
def test_it_can_be_swept_into_with_its_own_policy_and_its_mlflow_store_keeps_everything(old):
    before = {path: path.read_bytes() for path in old.out.glob("runs/*/*")}
    (policy,) = old.out.glob("training/*/policy.npz")
    assert old.run("controller=rl", f"controller.policy={policy}", base=SAME_SETTINGS) == 0, old.text
    assert "behind" not in old.text
    assert all(path.read_bytes() == content for path, content in before.items())
    assert [
        (entry.status, entry.stale) for entry in catalog(old.out) if entry.identity.controller == "rl"
    ] == [("ok", False)]
    assert sorted(row["stale"] for row in old.rows()) == ["", *["stale"] * 5]
    client, tracked = old.client(), old.tracked()
    assert len(tracked) == 6 and all(client.list_artifacts(run.info.run_id) for run in tracked)
    assert len(old.tracked(experiment="trafficlab-training")) == 1
    (trace,) = client.search_traces(locations=[tracked[0].info.experiment_id])
    assert len(trace.data.spans) == 6
