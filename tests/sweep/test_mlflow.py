import contextlib
import json
import shutil
import sqlite3

import pytest

from pipelines.report import ReportSettings, report
from tests.model_server import ModelServer
from tests.sweep.conftest import closed_port
from trafficlab.results import mirror, mlflow_view
from trafficlab.results.run_folder import all_runs
from trafficlab.results.table import NOTE_COLUMNS, RUN_COLUMNS
from trafficlab.sheets import spreadsheet_safe

pytestmark = pytest.mark.slow


def test_mlflow_has_every_column_the_settings_the_series_and_the_files(lab):
    assert lab.run("controller=team", "scenario=pedestrian", "duration=200") == 0
    (row,), (tracked,), (run,) = lab.rows(), lab.tracked(), all_runs(lab.out)
    params, metrics = tracked.data.params, tracked.data.metrics
    assert {name: params[name] for name in RUN_COLUMNS} == {name: row[name] for name in RUN_COLUMNS}
    numbers = {
        name: float(value) for name, value in row.items() if name not in RUN_COLUMNS + NOTE_COLUMNS and value
    }
    assert numbers.items() <= metrics.items()
    assert {"delay_s", "ped_wait_s", "llm_calls"} <= numbers.keys()
    assert "llm_cost_usd" not in metrics
    assert (
        sum(value for name, value in metrics.items() if name.endswith("/llm_calls")) == metrics["llm_calls"]
    )
    assert metrics["llm_calls_so_far"] == metrics["llm_calls"] > 0
    assert (params["llm"], params["timing.min_green_s"]) == ("rules", "5.0")
    assert tracked.info.run_name.startswith("team [rules] / pedestrian / seed 0 / custom ")
    client = lab.client()
    history = client.get_metric_history(tracked.info.run_id, "queue_vehicles")
    assert sorted([point.step, point.value] for point in history) == run.episode()["queue"]
    assert {file.path for file in client.list_artifacts(tracked.info.run_id)} == {
        path.name for path in run.folder.iterdir()
    }
    assert run.directives()


def test_a_locked_store_is_caught_up_by_the_next_command(lab, monkeypatch):
    monkeypatch.setattr(mirror, "_LOCKED_WAIT_S", 0.1)
    with contextlib.closing(sqlite3.connect(lab.out / "mlflow.db")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert lab.run("seed=0,1") == 0
    assert "MLflow is behind: database is locked" in lab.text
    assert len(lab.rows()) == 2
    assert lab.run("seed=0") == 0
    assert [run.info.status for run in lab.tracked(view=3)] == ["FINISHED"] * 2


def test_an_unreachable_server_costs_no_result_and_shows_no_password(lab, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ada:hunter2@127.0.0.1:{closed_port()}")
    assert lab.run() == 0
    assert "MLflow is behind" in lab.text
    assert "hunter2" not in lab.text
    assert [row["status"] for row in lab.rows()] == ["ok"]


@pytest.mark.parametrize("then", ["force=false", "force=true"])
def test_logging_that_was_cut_short_leaves_no_duplicate_and_none_running(lab, monkeypatch, then):
    def cut(*_arguments):
        raise ConnectionError("cut")

    with monkeypatch.context() as patch:
        patch.setattr("mlflow.MlflowClient.set_terminated", cut)
        lab.run()
    assert [run.info.status for run in lab.tracked()] == ["RUNNING"]
    lab.run(then)
    (tracked,) = lab.tracked()
    assert tracked.info.status == "FINISHED"
    assert tracked.data.tags["attempt"] == all_runs(lab.out)[0].result.attempt
    assert "RUNNING" not in [run.info.status for run in lab.tracked(view=3)]
    assert len(lab.client().get_metric_history(tracked.info.run_id, "delay_s")) == 1


def test_a_repeat_leaves_mlflow_alone_unless_the_store_has_changed(lab, monkeypatch, empty_store):
    lab.run()
    with monkeypatch.context() as patch:
        patch.delattr("trafficlab.results.tracking.Tracker")
        lab.run()
    assert "behind" not in lab.text
    shutil.copy(empty_store, lab.out)
    lab.run()
    assert len(lab.tracked()) == 1


def test_a_moved_out_keeps_its_runs_and_files(lab):
    lab.run()
    old = lab.out
    lab.out = old.rename(old.with_name("résultats #2?"))
    assert lab.run("seed=0,1") == 0
    assert "1 reused" in lab.text
    assert not old.exists()
    assert [bool(lab.client().list_artifacts(run.info.run_id)) for run in lab.tracked()] == [True, True]


def test_a_shared_store_gets_one_run_for_a_hash_whichever_out_made_it(new_lab, monkeypatch):
    store, first, second = new_lab("store"), new_lab("first"), new_lab("second")
    assert mirror.Mirror(store.out).finish() == ""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mirror.local_uri(store.out))
    first.run()
    assert "/#/experiments/1/runs?compareRunsMode=CHART" in first.text
    second.run("seed=0,1")
    assert sorted(run.data.tags["out"].rpartition("/")[2] for run in store.tracked(view=3)) == [
        "first",
        "second",
    ]


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "+a", "-a", "@a", "\t=a", "a=b", -1.5]
    assert list(map(spreadsheet_safe, cells)) == ["'=1+1", "'+a", "'-a", "'@a", "'\t=a", "a=b", -1.5]


def test_the_report_of_a_moved_out_revives_its_artifacts(lab, capsys):
    lab.run()
    lab.out = lab.out.rename(lab.out.with_name("moved"))
    assert report(ReportSettings(out=str(lab.out), view="none")) == 0
    assert mirror.local_uri(lab.out) in capsys.readouterr().out
    assert lab.client().list_artifacts(lab.tracked()[0].info.run_id)


def test_the_printed_link_opens_the_experiment_that_was_logged_to(lab, monkeypatch):
    lab.run()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "paper")
    lab.run()
    (tracked,) = lab.tracked(experiment="paper")
    assert (
        f"/#/experiments/{tracked.info.experiment_id}/runs?compareRunsMode=CHART&viewStateShareKey="
        in lab.text
    )
    view = json.loads(lab.client().get_experiment_by_name("paper").tags[mlflow_view.TAG])
    assert tracked.data.metrics[view["compareRunCharts"][0]["metricKey"]] == tracked.data.metrics["delay_s"]
    assert tracked.data.tags[view["groupBy"]["groupByKeys"][0]["groupByData"]].startswith("mp / normal / ")


def test_a_refused_trace_or_run_holds_up_no_other(lab, monkeypatch):
    from mlflow import MlflowClient
    from mlflow.exceptions import MlflowException

    def refuse(*_arguments):
        raise MlflowException("No such endpoint")

    def log_artifact(client, run_id, path, inside):
        return refuse() if "seed0" in path else original(client, run_id, path, inside)

    original = MlflowClient.log_artifact
    monkeypatch.setattr("trafficlab.results.tracking.log_trace", refuse)
    monkeypatch.setattr(MlflowClient, "log_artifact", log_artifact)
    with ModelServer() as server:
        lab.run("controller=single", "llm=local", f"llm.base_url={server.url}", "llm.model=m", "seed=0,1,2")
    logged = [run for run in lab.tracked() if run.info.status == "FINISHED"]
    assert sorted(run.data.params["seed"] for run in logged) == ["1", "2"]
    assert all("did not take the trace" in run.data.tags["no_trace"] for run in logged)
    assert "MLflow is behind" in lab.text and "No such endpoint" in lab.text
