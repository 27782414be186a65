import inspect
import json
import shutil
import sys

import pytest

from tests.support import CASES, copy_folder
from trafficlab import fingerprint
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.network.source import NetworkSettings
from trafficlab.results.catalog import catalog
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.plan import Planner
from trafficlab.sweep.settings import RunSettings
from trafficlab.sweep.supervisor import run_one

pytestmark = pytest.mark.slow


def attempts(lab):
    return [entry.run.result.attempt for entry in catalog(lab.out)]


def test_repeating_reuses_and_force_runs_again(lab):
    assert lab.run("seed=0,1") == 0
    default = inspect.signature(MaxPressure).parameters["downstream_weight"].default
    first, results = attempts(lab), lab.results()
    assert (
        lab.run("seed=0,1,2", "llm=rules", "llm.max_calls=3", f"controller.downstream_weight={default}") == 0
    )
    assert "3 runs: 2 reused" in lab.text
    assert [run.result.attempt for run in all_runs(lab.out)][:2] == first
    assert lab.run("seed=0,1", "force=true") == 0
    assert "0 reused" in lab.text
    assert not set(attempts(lab)) & set(first)
    assert [row for row in lab.results() if row["seed"] != "2"] == results
    assert len(lab.tracked()) == 3


def test_a_moved_network_and_deleted_inputs_run_nothing_again(lab, tmp_path):
    city = copy_folder(CASES / "crossings", tmp_path / "city")
    words = ("scenario=emergency", "seed=3")
    assert lab.run(*words, f"network.path={city / 'case.sumocfg'}") == 0, lab.text
    first = attempts(lab)
    shutil.rmtree(lab.out / "inputs")
    assert lab.run(*words, f"network.path={city.rename(tmp_path / 'moved') / 'case.sumocfg'}") == 0
    assert attempts(lab) == first
    files = all_runs(lab.out)[0].named_files("route-files")
    assert len(files) > 1 and all(path.is_file() for path in files)


@pytest.mark.parametrize("name", ["result.json", "tripinfo.xml.gz"])
def test_a_damaged_run_is_run_again(lab, name):
    lab.run()
    results = lab.results()
    path = all_runs(lab.out)[0].folder / name
    path.write_bytes(path.read_bytes()[:100])
    assert lab.run() == 0
    assert "0 reused" in lab.text
    assert lab.results() == results


def test_a_newer_format_is_refused_and_left_alone(lab):
    lab.run()
    path = all_runs(lab.out)[0].folder / "result.json"
    path.write_text(json.dumps({"format": 99}), encoding="utf-8")
    assert lab.run() == 2
    assert "has format 99" in lab.text
    assert json.loads(path.read_text(encoding="utf-8")) == {"format": 99}


def test_a_changed_input_file_gives_a_new_run_and_undoing_it_brings_the_old_one_back(lab, tmp_path):
    case = copy_folder(CASES / "crossings", tmp_path / "café (1)")
    command = (f"network.path={case / 'case.sumocfg'}",)
    lab.run(*command)
    (before,) = lab.rows()
    routes = next(case.glob("*.rou.xml"))
    text = routes.read_text(encoding="utf-8")
    routes.write_text(text + "<!-- changed -->", encoding="utf-8")
    lab.run(*command)
    (after,) = lab.rows()
    assert after["run_dir"] != before["run_dir"]
    routes.write_text(text, encoding="utf-8")
    lab.run(*command)
    assert "1 reused" in lab.text
    assert lab.rows() == [before]


@pytest.fixture
def identify(tmp_path):
    network = NetworkSettings("custom", str(CASES / "crossings" / "case.sumocfg"))

    def plan(target=MaxPressure, arguments=(), **settings):
        controller = {"_target_": target, **dict(arguments)}
        return Planner(tmp_path).plan(RunSettings(controller, network=network, **settings), "x").identity

    return plan


def test_runs_pair_by_group_and_pool_by_arm(identify):
    base, seed = identify(), identify(seed=1)
    tuned, longer = identify(arguments={"downstream_weight": 7}), identify(duration=99)
    assert len({run.hash for run in (base, seed, tuned, longer)}) == 4
    assert base.group == seed.group == tuned.group != longer.group
    assert base.arm == seed.arm == longer.arm != tuned.arm
    assert identify(arguments={"downstream_weight": 7.0}) == tuned


def test_a_plugged_in_controllers_code_and_files_are_in_its_hash(identify, tmp_path, monkeypatch):
    (tmp_path / "weights").write_text("1", encoding="utf-8")
    (tmp_path / "my_helper.py").write_text("GAIN = 1\n", encoding="utf-8")
    (tmp_path / "unrelated.py").write_text("", encoding="utf-8")
    (tmp_path / "my_plugin.py").write_text(
        "from trafficlab.controllers.max_pressure import MaxPressure\n"
        "class Mine(MaxPressure):\n"
        f"    def input_files(self): return [{str(tmp_path / 'weights')!r}]\n"
        "    def start(self, setup): from my_helper import GAIN\n",
        encoding="utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)

    def after_changing(name):
        with (tmp_path / name).open("a", encoding="utf-8") as file:
            file.write("# changed\n")
        fingerprint._source_digests.cache_clear()
        return identify("my_plugin.Mine")

    runs = [after_changing(name) for name in ("unrelated.py", "my_plugin.py", "my_helper.py", "weights")]
    assert len({run.hash for run in runs}) == 4
    assert len({(run.group, run.settings_key) for run in runs}) == 1
    assert after_changing("unrelated.py") == runs[-1]
    del sys.modules["my_plugin"]


def test_a_class_in_a_notebook_counts_by_its_code_and_the_variables_that_it_reads(identify):
    def cell(gain, method="scores"):
        names = {"__name__": "__main__", "MaxPressure": MaxPressure, "GAIN": gain}
        exec(f"class Mine(MaxPressure):\n    def {method}(self, seen): return GAIN", names)
        return identify(names["Mine"]).hash

    assert cell(1) == cell(1)
    assert len({cell(1), cell(2), cell(1, "other")}) == 3


def test_code_that_changes_under_a_sweep_stops_it(lab, monkeypatch):
    monkeypatch.setattr("trafficlab.sweep.plan.code_digest", lambda: "as it was then")
    assert lab.run("seed=0,1") == 1
    assert "The code has changed" in lab.text
    assert [entry.status for entry in catalog(lab.out)] == ["failed", "missing"]


def test_a_run_is_the_same_from_python_in_a_sweep_and_through_traci(lab, tmp_path):
    lab.run("seed=3,4", "simulator=libsumo,traci")
    network = NetworkSettings("custom", str(CASES / "crossings" / "case.sumocfg"))
    settings = RunSettings({"_target_": MaxPressure}, network=network, seed=4, duration=60)
    alone = run_one(settings, "mp", tmp_path / "alone")
    assert alone.folder.name in {run.folder.name for run in all_runs(lab.out)}
    for run in all_runs(lab.out):
        same = run.result.metrics | {"wall_s": 0} == alone.result.metrics | {"wall_s": 0}
        assert same == (run.identity.seed == 4)
    assert run_one(settings, "mp", tmp_path / "alone") == alone
