import os
import subprocess
import sys

import pytest

import trafficlab
from tests.support import CASES, ROOT
from tests.sweep.conftest import PLUGINS
from trafficlab.controllers.fixed import Fixed
from trafficlab.errors import FatalError, InputError
from trafficlab.network.timing import Timing

CASE = CASES / "crossings" / "case.sumocfg"


@pytest.mark.slow
def test_it_shares_runs_with_the_command_and_returns_only_those_asked_for(lab):
    assert lab.run("controller=mp,native", "timing=resco") == 0
    assert lab.run("controller.lead=1", "timing=resco") == 0
    before = {row["run_dir"]: row for row in lab.rows()}
    controllers = ["mp", {"_target_": "mp", "lead": 1}, Fixed]
    frame = trafficlab.evaluate(controllers, network=CASE, duration=60, timing="resco", out=lab.out)
    assert sorted(frame.label) == ["Fixed", "mp", "mp lead=1"]
    assert frame.group.nunique() == 1
    reused = frame[frame.run_dir.isin(before)]
    assert list(reused.wall_s) == [float(before[name]["wall_s"]) for name in reused.run_dir]
    assert len(reused) == 2
    assert len(lab.rows()) == len(lab.tracked()) == 4
    assert len({row["overrides"] for row in lab.rows() if "lead=" not in row["overrides"]}) == 1


@pytest.mark.slow
def test_a_script_needs_no_guard_and_other_seeds_rerun_nothing_of_its_class(lab, tmp_path):
    def run(seeds):
        (tmp_path / "study.py").write_text(
            "import sys, trafficlab\n"
            "assert 'numpy' not in sys.modules\n"
            "from trafficlab.controllers.base import Controller\n"
            "TURN_S = 10\n"
            "class Rota(Controller):\n"
            "    def decide(self, seen):\n"
            "        return [int(seen.time_s // TURN_S) % 2 for _ in self.setup.network.lights]\n"
            f"city = {str(CASE)!r}\n"
            f"rows = trafficlab.evaluate(Rota, seeds={seeds}, network=city, duration=60, out='out')\n"
            "print(*rows.status)\n",
            encoding="utf-8",
        )
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(ROOT)}, "text": True}
        return subprocess.check_output([sys.executable, "study.py"], **options).splitlines()

    assert run([0, 1])[-1] == "ok ok"
    assert run([1])[0].startswith("1 run: 1 reused")


@pytest.mark.slow
def test_a_failure_is_a_row_and_a_fatal_one_is_raised(lab, faults):
    (faults / "0").write_text("exception", encoding="utf-8")
    (faults / "2").write_text("fatal", encoding="utf-8")
    settings = {"network": CASE, "duration": 20, "out": lab.out, "config_dir": PLUGINS}
    frame = trafficlab.evaluate({"mine": "faulty"}, seeds=range(2), timing=Timing(yellow_s=4), **settings)
    assert list(zip(frame.label, frame.status, strict=True)) == [("mine", "failed"), ("mine", "ok")]
    assert "timing.yellow_s=4" in frame.overrides[0]
    with pytest.raises(FatalError, match="The key is wrong"):
        trafficlab.evaluate("faulty", seeds=2, **settings)


@pytest.mark.parametrize(
    ("controllers", "settings", "message"),
    [
        ("teem", {}, "Did you mean team"),
        (Fixed(), {}, "a name, a class or a dictionary"),
        ("mp", {"duraton": 5}, "Did you mean duration"),
        ("mp", {"timing": {"yellow_s": "long"}}, "timing.yellow_s should be a valid number"),
        ("mp", {"seed": 3}, "seeds="),
        ([], {}, "nothing to run"),
    ],
)
def test_bad_input_is_named(tmp_path, controllers, settings, message):
    with pytest.raises(InputError, match=message):
        trafficlab.evaluate(controllers, out=tmp_path, **settings)
