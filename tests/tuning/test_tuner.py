import csv
import shutil
from typing import ClassVar

import pandas as pd
import pytest
from mlflow import MlflowClient
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from pipelines.entry import Command
from pipelines.grid import plan_grid
from pipelines.tune import tune
from tests.support import CASES
from tests.sweep.conftest import SMALL, empty_store  # noqa: F401
from trafficlab import configs
from trafficlab.controllers.base import Controller
from trafficlab.errors import InputError, TrafficlabError
from trafficlab.results.mirror import local_uri
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.facts import build_controller
from trafficlab.sweep.settings import SweepSettings
from trafficlab.tuning import judge, tuner
from trafficlab.tuning.settings import TuneSettings
from trafficlab.tuning.space import Space


class Bowl(Controller):
    search_space: ClassVar = {"x": (0, 10), "turns": (1, 9)}

    def __init__(self, x: float = 9.0, turns: int = 2):
        if 4 < x < 4.5:
            raise InputError("x is in the hole")

    def decide(self, observation):
        return []


class Planned(Bowl):
    own_search = f"{__name__}.search_by_itself"


def search_by_itself(world, controller, seeds, store, folder, say):
    (folder / "sheet.csv").write_text(str(seeds), encoding="utf-8")
    return {"x": 3.0}


@pytest.fixture
def asked(monkeypatch):
    """Stands in for SUMO with a known best, x = 3, so that the search itself is tested. Notes every run."""
    runs = []

    def evaluate(controllers, scenarios, seeds, network, **_):
        rows = []
        for name, config in controllers.items():
            for size in (1, 100) if isinstance(network, list) else (1,):
                for seed in seeds:
                    x = config.get("x", 9.0)
                    runs.append((name, seed))
                    value = size * (14 + (x - 3) ** 2 + seed % 3)
                    row = {
                        "controller": name,
                        "group": size,
                        "seed": seed,
                        "delay_s": value,
                        "arrived": value,
                    }
                    row |= {"status": "failed" if x < 0.5 else "ok", "error": "crashed" * (x < 0.5)}
                    rows.append(row | dict.fromkeys(("network", "scenario", "overrides", "run_dir"), "a"))
        return pd.DataFrame(rows)

    monkeypatch.setattr(judge, "evaluate", evaluate)
    monkeypatch.setattr(tuner.Curves, "log", lambda *_: None)
    return runs


def tuned(tmp_path, target=Bowl, **settings):
    found = tuner.Tuner(TuneSettings({"_target_": target}, out=str(tmp_path), **settings), "bowl")
    return found, found.run()


def test_it_finds_the_best_drops_the_hopeless_and_validates_on_other_seeds(tmp_path, asked):
    found, outcome = tuned(tmp_path, networks=["tunis", "grid3x3"])
    x = outcome.values["x"]
    assert x == pytest.approx(3, abs=0.7)
    assert outcome.gain.difference == pytest.approx((36 - (x - 3) ** 2) / 51)
    assert outcome.verdict.endswith("better.")
    dropped = [trial.name for trial in found.trials if trial.status == "dropped"]
    assert len(dropped) > 5
    assert {seed for name, seed in asked if name in dropped} == {2000}
    assert {name for name, seed in asked if seed >= 3000} == {"untuned", "bowl_tuned"}
    assert configs.choice("controller", "bowl_tuned", [tmp_path / "tuned"])["x"] == x


def test_more_trials_retrace_the_earlier_ones(tmp_path, asked):
    few, many = (tuned(tmp_path, trials=trials)[0].trials for trials in (14, 20))
    assert many[:14] == few


def test_the_untuned_settings_stay_if_nothing_beats_them(tmp_path, asked):
    _, outcome = tuned(tmp_path, trials=4, objective="arrived", space={"x": [1, 8]})
    assert outcome.verdict.startswith("No trial beat")
    assert configs.choice("controller", "bowl_tuned", [tmp_path / "tuned"])["x"] == 9


def test_a_trial_that_is_refused_or_crashes_fails_alone(tmp_path, asked):
    found, outcome = tuned(tmp_path, trials=8, space={"x": {"choices": [0.1, 4.2, 5.0]}})
    assert outcome.values == {"x": 5.0}
    notes = {trial.note for trial in found.trials if trial.status == "failed"}
    assert notes == {"x is in the hole", "failed on a, a, seed 2000: crashed"}
    with pytest.raises(TrafficlabError, match="Every trial failed"):
        tuned(tmp_path, trials=2, space={"x": [0, 0.4]})


def test_a_controller_may_bring_its_own_search(tmp_path, asked):
    found, outcome = tuned(tmp_path, Planned)
    assert outcome.gain.difference == pytest.approx(36 / 51)
    assert found.config_file.with_name("sheet.csv").read_text(encoding="utf-8") == "[2000, 2001, 2002]"


def test_ranges_take_the_type_of_their_argument():
    assert Space({"_target_": Bowl}, {}).distributions == {
        "x": FloatDistribution(0, 10),
        "turns": IntDistribution(1, 9),
    }
    team = configs.choice("controller", "team")
    assert "base.lead" in Space(team, {}).distributions
    space = Space(team, {"base": {"lead": [0, 9]}, "operator": {"choices": [True, False]}})
    assert space.distributions["operator"] == CategoricalDistribution([True, False])
    assert build_controller(space.configured({"base.lead": 7.0})).base.lead == 7


def test_without_a_default_the_controller_says_whether_a_range_is_whole():
    space = Space(
        configs.choice("controller", "lookahead"), {"tuning": {"exit_share": [0, 1], "beam": [1, 8]}}
    )
    assert list(space.distributions.values()) == [FloatDistribution(0, 1), IntDistribution(1, 8)]


def test_the_printed_comparisons_meet_what_was_tuned(tmp_path, monkeypatch, asked):
    printed = []
    monkeypatch.setattr("pipelines.tune.python_command", lambda _module, *words: printed.append(words))
    places = f"networks=[grid3x3,'{CASES / 'crossings' / 'case.sumocfg'}']"
    words = "controller.lead=1", places, "scenarios=[normal,emergency]", "co2=true", "duration=60"
    tune(Command("tune", TuneSettings, [*words, "trials=1", "tuning_seeds=range(5,7)", f"out={tmp_path}"]))
    assert {seed for _, seed in asked if seed < 3000} == {5, 6}
    grids = [
        [run.settings for run in plan_grid(Command("bench", SweepSettings, each))[2]] for each in printed
    ]
    assert [{run.network.name for run in grid} for grid in grids] == [{"grid3x3"}, {"custom"}]
    for grid in grids:
        assert {(run.scenario.name, run.controller["lead"], run.co2) for run in grid} == {
            ("normal", 1, True),
            ("emergency", 1, True),
        }


@pytest.mark.parametrize("name", sorted(configs.options(configs.CONF / "controller")))
def test_every_declared_space_can_be_built_at_both_ends(name):
    config = configs.choice("controller", name)
    if build_controller(config).search_space:
        space = Space(config, {})
        ranges = {key: span for key, span in space.distributions.items() if "low" in vars(span)}
        for end in ("low", "high"):
            build_controller(space.configured({key: vars(span)[end] for key, span in ranges.items()}))


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("controller=native", "declares no search_space"),
        ("space.laed=[0,1]", "Did you mean lead"),
        ("space.lead=[5,1]", "a low below its high"),
        ("space.lead=0,10", "written in brackets"),
        ("space.lead={min:0,max:9}", "no setting space.lead.min.*low, high"),
        ("space.lead=3", r"must be \[low,high\]"),
        ("objective=dealy_s", "Did you mean delay_s"),
        ("validation_seeds=[2000,7]", "twice"),
        ("trials=0", "trials must be between"),
        ("network=tunis,grid3x3", "one value for each"),
    ],
)
def test_bad_input_is_refused_before_any_run(tmp_path, word, message):
    with pytest.raises(InputError, match=message):
        tune(Command("tune", TuneSettings, [word, f"out={tmp_path}"]))
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_tunes_on_sumo_resumes_and_logs_once(tmp_path, capsys, empty_store):  # noqa: F811
    shutil.copy(empty_store, tmp_path)
    words = [*SMALL, "controller.lead=1000", "trials=2", "tuning_seeds=[5]", "validation_seeds=[6,7]"]
    attempts = []
    for _ in range(2):
        tune(Command("tune", TuneSettings, [*words, f"out={tmp_path}"]))
        attempts.append({run.result.attempt for run in all_runs(tmp_path / "tuning")})
    assert attempts[0] == attempts[1]
    with (tmp_path / "tuning" / "results.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["seed"] != "5"]
    after, before = (
        sum(float(row["delay_s"]) for row in rows if row["controller"] == name)
        for name in ("mp_tuned", "untuned")
    )
    assert f"not tuned on: {1 - after / before:+.1%}" in capsys.readouterr().out
    client = MlflowClient(local_uri(tmp_path))
    (run,) = client.search_runs([client.get_experiment_by_name(tuner.EXPERIMENT).experiment_id])
    assert run.info.status == "FINISHED"
    assert run.data.metrics["validation_gain"] == pytest.approx(1 - after / before)
    assert len(client.get_metric_history(run.info.run_id, "gain")) == 2
