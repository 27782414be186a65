import subprocess
from dataclasses import dataclass, field

import pytest
import yaml

from pipelines import entry
from pipelines.entry import Command
from pipelines.grid import plan_grid
from tests.support import ROOT, needs_shared, referee
from tests.sweep.conftest import SMALL
from trafficlab.network.timing import RESCO, Timing
from trafficlab.results.run_folder import all_runs
from trafficlab.sweep.settings import SweepSettings
from trafficlab.tools import binary

MAIN = ("controller=mp,single,team", "scenario=normal,emergency,incident", "seed=0,1,2")
EXPERIMENTS = sorted(path.stem for path in (ROOT / "conf" / "experiment").glob("*.yaml"))


@pytest.mark.slow
def test_the_main_command_in_miniature(lab):
    assert lab.run(*MAIN, "duration=60", base=()) == 0, lab.text
    rows = lab.rows()
    assert len({(row["controller"], row["scenario"], row["seed"]) for row in rows}) == len(rows) == 27
    assert {(row["network"], row["status"], row["overrides"]) for row in rows} == {
        ("tunis", "ok", "duration=60")
    }
    assert {(row["controller"], row["llm"]) for row in rows} == {
        ("mp", "none"),
        ("single", "rules"),
        ("team", "rules"),
    }
    assert len({(row["scenario"], row["seed"], row["vehicles"]) for row in rows}) == 9
    assert [run.info.status for run in lab.tracked()] == ["FINISHED"] * 27
    mean = (
        sum(
            float(row["delay_s"])
            for row in rows
            if (row["scenario"], row["controller"]) == ("normal", "team")
        )
        / 3
    )
    (line,) = [line for line in lab.text.splitlines() if line.split()[:3] == ["normal", "team", "[rules]"]]
    assert f"{mean:.2f}" in line.split()
    assert "-m mlflow ui" in lab.text
    assert f"-m pipelines.report out={lab.out}" in lab.text
    plain = [binary("sumo"), "-c", lab.out / rows[0]["run_dir"] / "run.sumocfg"]
    assert subprocess.run(plain, capture_output=True, cwd="/").returncode == 0


@pytest.mark.slow
@needs_shared
def test_the_referee_agrees_with_the_row(lab):
    lab.run("duration=300")
    (row,) = lab.rows()
    scores = referee("trips", lab.out / row["run_dir"] / "tripinfo.xml.gz")
    for name in ("vehicles", "arrived", "travel_time_s", "waiting_time_s", "delay_s", "ped_wait_s"):
        assert float(row[name]) == pytest.approx(scores[name], abs=0.01)


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("controler=mp,team", "no setting controler. Did you mean controller? Valid choices: network,"),
        ("+colour=red", "no setting colour"),
        ("controller=mp,teem", "no controller=teem. Did you mean team? Valid choices: actuated,"),
        ("scenario=3", "Valid choices: closure, dispatch, emergency"),
        (
            "controller.downstream_wieght=1",
            "no setting controller.downstream_wieght. Did you mean downstream_weight?",
        ),
        (
            "controller.downstream_weight=1,dear",
            "controller.downstream_weight should be a valid number, not 'dear'",
        ),
        ("controller._target_=nowhere.Nothing", "Cannot import controller._target_"),
        ("timing.yelow_s=4", "Did you mean yellow_s?"),
        ("llm.timeout_s=-1", "llm.timeout_s must be"),
        ("seed=0,abc", "seed should be a valid integer, not 'abc'"),
        ("seed=-1", "seed must be between"),
        ("seed=range(0,999999999)", "more than 20,000 runs"),
        ("simulator=tracy", "Valid choices: libsumo, traci, gui"),
        ("force=maybe", "force should be a valid boolean"),
        ("out=a,b", "out takes one value"),
        ("out=12:30", "SUMO cannot use a path with ':'"),
        ("network.path=né (1).sumocfg", "né (1).sumocfg"),
        ("seed", "key=value"),
    ],
)
def test_bad_input_stops_before_any_simulation_with_one_line(lab, word, message):
    assert lab.run(word) == 2
    (line,) = lab.text.splitlines()
    assert message in line
    assert not (lab.out / "runs").exists()


@pytest.mark.slow
def test_a_users_own_class_and_yaml_run_with_any_argument_overridden(lab, tmp_path):
    (tmp_path / "controller").mkdir()
    (tmp_path / "controller" / "rota.yaml").write_text("_target_: rota.Rota\n", encoding="utf-8")
    (tmp_path / "rota.py").write_text(
        "from trafficlab.controllers.base import Controller\n"
        "class Rota(Controller):\n"
        "    def __init__(self, turn_s: float = 10):\n"
        "        self.turn_s = turn_s\n"
        "    def decide(self, observation):\n"
        "        print('deciding')\n"
        "        turn = int(observation.time_s // self.turn_s)\n"
        "        return [turn % len(light.phases) for light in self.setup.network.lights]\n",
        encoding="utf-8",
    )
    assert lab.run("--config-dir", str(tmp_path), "controller=rota", "controller.turn_s=15,40") == 0, lab.text
    short, long = lab.rows()
    assert "controller.turn_s=15" in short["overrides"]
    assert short["delay_s"] != long["delay_s"]
    folder = lab.out / long["run_dir"]
    assert yaml.safe_load((folder / "config.yaml").read_text(encoding="utf-8"))["controller"]["turn_s"] == 40
    assert "deciding" in (folder / "output.log").read_text(encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if name != "sensing"])
def test_each_named_experiment_runs_in_miniature(lab, name):
    """`sensing` has tests/sensing/test_study.py."""
    assert lab.run(f"experiment={name}", "seed=0", "scenario=normal", "duration=30") == 0, lab.text
    labels = [run.identity.label for run in all_runs(lab.out)]
    assert len(set(labels)) == len(labels) > 1


def test_commas_in_a_folder_that_exists_are_no_sweep(tmp_path):
    (tmp_path / "Smith, J").mkdir()
    out = tmp_path / "Smith, J" / "new" / "out"
    command = entry.Command("bench", SweepSettings, [f"out={out}"])
    assert command.settings(command.compose(command.overrides)).out == str(out)


def test_an_experiments_variants_are_each_swept(tmp_path):
    words = ["+experiment=ablation", "scenario=normal", "seed=0,1", *SMALL, f"out={tmp_path}"]
    runs = plan_grid(entry.Command("bench", SweepSettings, words))[-1]
    assert len({run.identity.hash for run in runs}) == 10
    assert {run.identity.label for run in runs} == {
        "mp",
        "team [rules]",
        *(f"team {role}=false [rules]" for role in ("operator", "emergency", "pedestrian")),
    }


@dataclass
class Other:
    timing: Timing = field(default_factory=Timing)
    out: str = "outputs"


def test_another_entry_point_gets_dataclasses_and_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "other.yaml").write_text(
        "defaults: [{timing: default}, _self_]\nout: outputs\n", encoding="utf-8"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", ["other", "--config-dir", ".", "timing=resco", "out=2024.10"])
    seen = []
    with pytest.raises(SystemExit):
        entry.main("other", Other, seen.append)
    assert seen == [Other(RESCO, "2024.10")]
    assert [path.name for path in tmp_path.iterdir()] == ["other.yaml"]


@pytest.mark.parametrize("flag", [["--cfg", "job"], ["--help"]])
def test_the_config_is_shown_for_any_setting_that_a_sweep_takes(flag, capsys, monkeypatch):
    monkeypatch.setenv("MY_MODEL", "secret")
    with pytest.raises(SystemExit, match="0"):
        Command("bench", SweepSettings, ["llm.max_total_usd=7.5", "+controller.x=${oc.env:MY_MODEL}", *flag])
    shown = capsys.readouterr().out
    assert "max_total_usd: 7.5" in shown and "MY_MODEL" in shown and "secret" not in shown
    assert ("mp_weighted" in shown) == (flag == ["--help"])
