"""Every import path, example, command and key in the manual of release 0.1.0 still works."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest

from pipelines.inspect import InspectSettings
from pipelines.report import ReportSettings
from tests.sweep.conftest import SMALL
from trafficlab.rl.settings import TrainSettings

_TEXT = Path(__file__).with_name("examples.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"## (.*?)\n\n```\w+\n(.*?)```", _TEXT, re.S))
NAMES = """
    controllers.actuated.Actuated controllers.base.Controller controllers.base.Requests
    controllers.base.ScoringController controllers.fixed.Fixed controllers.lookahead.Lookahead
    controllers.max_pressure.MaxPressure controllers.native.Native controllers.rl.Learned
    controllers.rl.features.FEATURES controllers.single.Single controllers.team.Team network.audit
    network.timing.RESCO network.timing.Timing observation.Requests results.catalog.catalog
    results.frames.calls results.frames.comparison rl.LightEnv rl.NetworkEnv
"""
SWEEPS = [
    "controller=mp,native,fixed,actuated,lookahead,single,team,team_lookahead,rl",
    "scenario=normal,emergency,incident,pedestrian seed='range(0,2)'",
    "timing=default,resco simulator=libsumo,traci force=true hang_s=9 hydra.launcher.n_jobs=1",
    "timing.min_green_s=6 timing.yellow_s=4 timing.all_red_s=2 timing.keep_program_clearances=false"
    " timing.walk_speed_mps=1 timing.max_red_s=100 network.leave_alone=[C]",
    "scenario=incident scenario.emergency_vehicles=6 scenario.incidents=1 scenario.incident_s=20"
    " scenario.report_delay_s=5 scenario.crowd=9 scenario.crowd_crossings=1",
    "controller=team controller.operator=false controller.emergency=false controller.pedestrian=false"
    " controller.base.downstream_weight=0.5",
    "controller=actuated controller.max_gap_s=2,3",
    "controller.far_weight=0.2",
    "controller=lookahead +controller.tuning.walker_weight=3",
    "controller=team llm=auto,rules llm.timeout_s=300 llm.max_calls=9 llm.max_cost_usd=2 llm.max_parallel=2"
    " llm.input_usd_per_mtok=1 llm.output_usd_per_mtok=5 llm.real_time=true llm.latency_s=5",
    "llm=anthropic,local llm.model=NAME llm.base_url=http://127.0.0.1:11434/v1",
    "experiment=benchmark seed=0 scenario=normal",
    "experiment=baselines seed=0",
    "experiment=ablation seed=0 scenario=emergency llm=rules",
    "hydra/launcher=submitit_slurm hydra.launcher.partition=NAME",
]
PLACES = (
    "network=custom network.bbox=[10.1772,36.7965,10.1868,36.8028] network.add_signals=5"
    " network.left_hand=true network.signals_at=[J3] network.download_url=http://127.0.0.1:1 out=o"
)
TRAINING = (
    "network=tunis scenario=normal demand=high demand.scale=1 demand.walkers_per_crossing_ph=9 timing=resco"
    " simulator=traci duration=60 out=o seed=1 validation_seeds=[1000,1001] rounds=2 round_s=64 episode_s=64"
    " demand_range=[0.5,1.4] decision_s=2 walker_weight=2 force=true ppo.learning_rate=0.1 ppo.n_steps=64"
    " ppo.batch_size=64 ppo.n_epochs=1 ppo.gamma=0.9 ppo.gae_lambda=0.9 ppo.clip_range=0.1 ppo.ent_coef=0.1"
    " ppo.net_arch=[8]"
)


def test_import_paths():
    for name in NAMES.split():
        assert pkgutil.resolve_name(f"trafficlab.{name}")


@pytest.mark.slow
@pytest.mark.parametrize("words", SWEEPS)
def test_sweeps_pass_every_check(old, monkeypatch, words):
    monkeypatch.setattr("trafficlab.sweep.conductor.Sweep.run", lambda *_: 0)
    assert old.run(*shlex.split(words), base=SMALL) == 0, old.text


@pytest.mark.parametrize(
    ("name", "schema", "words"),
    [
        ("inspect", InspectSettings, PLACES),
        ("inspect", InspectSettings, "network=monaco out=o"),
        ("train", TrainSettings, TRAINING),
        ("report", ReportSettings, "out=o 'baseline=team [rules]' 'view=*emergency-team*'"),
    ],
)
def test_the_other_commands_take_their_keys(command, name, schema, words):
    taken = []
    assert command(name, schema, taken.append, *shlex.split(words)) == (0, "")
    assert taken[0].out == "o"


@pytest.mark.parametrize("name", ["learning 1", "learning 3", "report 1", "scenarios 1", "sweeps 1"])
def test_examples(old, monkeypatch, name):
    monkeypatch.chdir(old.out.rename(old.out.with_name("outputs")).parent)
    made = {}
    exec(EXAMPLES[name].replace("duration_s=300", "duration_s=30"), made)
    assert made.keys() & {"env", "trips", "inputs", "run"}
    if "env" in made:
        made["env"].close()
    if "run" in made:
        assert made["run"].result.status == "ok"


@pytest.mark.slow
def test_the_example_of_a_controller(old, tmp_path, monkeypatch):
    (tmp_path / "controller").mkdir()
    (tmp_path / "longest_wait.py").write_text(EXAMPLES["controllers 1"], encoding="utf-8")
    (tmp_path / "controller" / "longest_wait.yaml").write_text(EXAMPLES["controllers 2"], encoding="utf-8")
    monkeypatch.setattr("tests.sweep.conftest.PLUGINS", tmp_path)
    assert old.run("controller=longest_wait") == 0, old.text
