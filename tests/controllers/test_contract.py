"""What every shipped controller, and the one in the docs, must do."""

import csv
import re
import subprocess
import sys

import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from tests.support import ROOT, play, signal_log, violations

CONFIGS = {path.stem: path for path in sorted((ROOT / "conf/controller").glob("*.yaml"))}


def make(name):
    return instantiate(OmegaConf.load(CONFIGS[name]), _convert_="all")


@pytest.mark.slow
@pytest.mark.parametrize("name", CONFIGS)
def test_it_is_safe_repeatable_and_moves_the_traffic(case_inputs, tmp_path, name):
    inputs = case_inputs("tunis", "emergency", duration_s=400)
    first, second = (play(inputs, make(name), tmp_path / folder) for folder in "ab")
    assert first == second
    assert signal_log(tmp_path / "a") == signal_log(tmp_path / "b")
    assert first["arrived"] > 0.5 * first["vehicles"]
    assert name == "native" or violations(inputs, tmp_path / "a") == []


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("case", ["joined-lights", "mid-block", "stop-first-only"])
def test_it_needs_no_knowledge_of_the_network(case_inputs, tmp_path, name, case):
    metrics = play(case_inputs(case), make(name), tmp_path)
    assert metrics["arrived"] == metrics["vehicles"]
    assert name == "native" or violations(case_inputs(case), tmp_path) == []


@pytest.mark.slow
def test_the_controllers_rank_as_the_docs_say(case_inputs, tmp_path):
    inputs = case_inputs("tunis", duration_s=900)
    delay_s = {
        name: play(inputs, make(name), tmp_path / name)["delay_s"] for name in ("native", "mp", "lookahead")
    }
    assert delay_s["lookahead"] < 0.9 * delay_s["mp"] < 0.7 * delay_s["native"]


@pytest.mark.slow
def test_the_docs_example_runs(tmp_path):
    page = (ROOT / "docs/controllers.md").read_text(encoding="utf-8")
    files = re.findall(r"```\w+\n# (\S+\.(?:py|yaml))\n(.*?)```", page, re.DOTALL)
    assert len(files) == 2
    for name, text in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    command = re.search(r"^python (-m pipelines.bench .*longest_wait.*)$", page, re.MULTILINE)[1].split()
    subprocess.run([sys.executable, *command, "duration=120", "seed=0"], cwd=tmp_path, check=True)
    with (tmp_path / "outputs/results.csv").open(encoding="utf-8") as file:
        assert {(row["controller"], row["status"]) for row in csv.DictReader(file)} == {
            ("mp", "ok"),
            ("longest_wait", "ok"),
        }
