"""An edit runs again what uses the edited file, and nothing else."""

from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.support import CASES
from trafficlab import configs, files, fingerprint
from trafficlab.network.source import NetworkSettings
from trafficlab.scenarios.settings import ScenarioSettings
from trafficlab.sweep.facts import inspect_controller
from trafficlab.sweep.plan import Planner
from trafficlab.sweep.settings import RunSettings
from trafficlab.team.roles.operator import Operator

CONTROLLERS = sorted(configs.options(configs.CONF / "controller"))
NETWORK = NetworkSettings("custom", str(CASES / "crossings" / "case.sumocfg"))


def forget():
    fingerprint._source_digests.cache_clear()
    fingerprint.code_digest.cache_clear()
    fingerprint.folder_digest.cache_clear()


@pytest.fixture(scope="module")
def identities(tmp_path_factory):
    """Of each shipped controller's run, if a file of the package were different. `read` notes every file."""
    digest, out = files._file_digest, tmp_path_factory.mktemp("out")

    @cache
    def plan(edited="", scenario="normal", shipped=""):
        def edited_digest(path, *version):
            plan.read.add(path)
            return "edited" if path == files.PACKAGE / edited else digest(path, *version)

        network = NetworkSettings(shipped) if shipped else NETWORK
        runs = {
            name: RunSettings(
                configs.choice("controller", name), network=network, scenario=ScenarioSettings(scenario)
            )
            for name in CONTROLLERS
        }
        with patch.object(files, "_file_digest", edited_digest), ExitStack() as stack:
            forget()
            stack.callback(forget)
            planner = Planner(out)
            return {name: planner.plan(run, name).identity for name, run in runs.items()}

    plan.read = set()
    return plan


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edited", "rerun"),
    [
        ("controllers/lookahead/search.py", {"lookahead", "team_lookahead"}),
        ("controllers/actuated.py", {"actuated"}),
        ("llm/model.py", {"single", "team", "team_lookahead"}),
        ("team/roles/pedestrian.py", {"team", "team_lookahead"}),
        ("team/roles/single.md", {"single"}),
        ("scenarios/events/crowd.py", set()),
        ("data/policy.npz", {"rl"}),
        ("sweep/conductor.py", set()),
    ],
)
def test_an_edit_reruns_what_uses_it_and_leaves_it_paired(identities, edited, rerun):
    assert (files.PACKAGE / edited).is_file()
    before, after = identities(), identities(edited)
    assert {name for name in before if before[name].hash != after[name].hash} == rerun
    assert len({run.group for run in (*before.values(), *after.values())}) == 1


def test_an_edit_to_the_core_begins_another_group(identities):
    assert identities()["mp"].group != identities("simulation/episode.py")["mp"].group


def test_an_edit_to_an_event_reruns_its_scenario(identities):
    before, after = (identities(edited, "pedestrian") for edited in ("", "scenarios/events/crowd.py"))
    assert before["mp"].group != after["mp"].group == after["team"].group


def test_every_file_that_can_change_a_result_is_in_some_hash(identities):
    identities.read.clear()
    identities(scenario="dispatch", shipped="tunis")
    cannot = {"sweep", "tuning", "retiming", "results", "report", "viewer", "rl", "shell.py"}
    cannot |= {"events", "sensing", "__pycache__", "__init__.py"}
    only_check = {"configs.py", "fingerprint.py", "redaction.py", "world.py", "audit.py"}
    paths = [path for path in files.PACKAGE.rglob("*") if path.is_file() and path.name not in only_check]
    unhashed = [path.relative_to(files.PACKAGE) for path in paths if path not in identities.read]
    assert [path for path in unhashed if set(path.parts).isdisjoint(cannot)] == []


def test_an_input_file_counts_by_its_content_and_not_its_place(tmp_path):
    def identity(folder):
        policy = tmp_path / folder / f"{folder}.npz"
        policy.parent.mkdir()
        policy.write_bytes(Path(files.PACKAGE, "data", "policy.npz").read_bytes())
        config = configs.choice("controller", "rl") | {"policy": str(policy)}
        return Planner(tmp_path).plan(RunSettings(config, network=NETWORK), "rl").identity

    assert identity("here").hash == identity("there").hash


def test_a_roles_prompt_counts_beside_its_own_files(monkeypatch):
    monkeypatch.setattr(Operator, "input_files", lambda self: [__file__])
    found = inspect_controller(configs.choice("controller", "team")).files
    assert {"operator.md", "test_hash.py"} <= {path.name for path in found}
