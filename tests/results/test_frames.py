# ruff: noqa: F811
import pytest

from tests.report.lab import find, swept  # noqa: F401
from trafficlab.errors import InputError
from trafficlab.results import frames


@pytest.mark.slow
def test_runs_include_the_failed_and_the_missing(swept):
    runs = frames.runs(swept)
    assert runs["status"].value_counts().to_dict() == {"ok": 7, "degraded": 1, "failed": 1, "missing": 1}
    assert runs["delay_s"].isna().sum() == 2
    assert list(frames.runs(str(swept), controller="mp", seed=range(1, 3))["seed"]) == [1, 2]


@pytest.mark.slow
def test_trips_average_to_the_stored_metrics(swept):
    runs, trips = frames.runs(swept).dropna(subset="delay_s").set_index("run_dir"), frames.trips(swept)
    vehicles, evs, walkers = (
        trips.query(kind).groupby("run_dir")
        for kind in ("kind != 'walker'", "kind == 'ev'", "kind == 'walker'")
    )
    found = {name: vehicles[name].mean() for name in ("delay_s", "travel_time_s", "waiting_time_s")}
    found |= {"vehicles": vehicles.size(), "arrived": vehicles["arrived"].sum()}
    found |= {"ev_delay_s": evs["delay_s"].mean(), "ped_wait_s": walkers["waiting_time_s"].mean()}
    for name, values in found.items():
        assert values.to_dict() == pytest.approx(runs[name].to_dict(), abs=1e-3), name


@pytest.mark.slow
def test_calls_add_up_to_the_stored_metrics_from_any_kind_of_source(swept):
    run = find(swept, "team [local tiny]")
    for calls in (
        frames.calls(swept, llm="local"),
        *map(frames.calls, (run.folder, run.folder / "calls.jsonl")),
    ):
        totals = [len(calls), *calls[["fell_back", "input_tokens", "output_tokens", "cost_usd"]].sum()]
        names = ("calls", "fallbacks", "input_tokens", "output_tokens", "cost_usd")
        assert totals == pytest.approx([run.result.metrics[f"llm_{name}"] for name in names])
    by_rules = frames.calls(swept, llm="rules")
    assert len(by_rules) and by_rules[["latency_s", "cost_usd", "input_tokens"]].isna().all(axis=None)
    assert frames.calls(swept, controller="mp").empty


@pytest.mark.slow
def test_a_wrong_folder_or_column_is_named(swept):
    with pytest.raises(InputError, match="nowhere holds no runs"):
        frames.runs(swept / "nowhere")
    with pytest.raises(InputError, match="no column 'controler'"):
        frames.trips(swept, controler="mp")
