"""The parts in docs/examples, which stand for a user's own."""

import re
import subprocess
import sys

import pytest

from tests.llm.conftest import serve  # noqa: F401
from tests.support import ROOT, SHARED, inputs_of, needs_shared
from trafficlab.controllers.team import Team
from trafficlab.llm.model import open_model
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.timing import Timing
from trafficlab.results import frames
from trafficlab.results.metrics import scored_trips
from trafficlab.simulation.episode import run_episode

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "docs" / "examples"


@pytest.fixture
def with_bus_role(monkeypatch, tmp_path_factory):
    monkeypatch.syspath_prepend(EXAMPLES)
    from bus_priority import BusPriority

    def run(inputs, backend):
        """The buses' delay, and for how long the role changed a light. Without a back end it is absent."""
        folder, roles = tmp_path_factory.mktemp("bus"), {"bus": BusPriority()} if backend else {}
        with open_model(LLMSettings(backend or "rules"), folder / "calls.jsonl") as model:
            log = run_episode(inputs, Team(roles=roles), Timing(), folder, model=model)
        assert not any(call.fell_back for call in model.calls)
        buses = [trip for trip in scored_trips(folder / "tripinfo.xml.gz", log.roster) if trip.type == "bus"]
        changed_s = sum(call.changed_s for call in model.calls if call.role == "bus")
        return sum(trip.delay_s for trip in buses) / len(buses), changed_s

    return run


def test_the_command_of_the_docs_runs_a_users_role_event_and_sensing(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    command = re.search(r"^python (-m pipelines.bench .*)$", page, re.MULTILINE)[1].split()
    subprocess.run([sys.executable, *command, "duration=120", f"out={tmp_path}"], cwd=ROOT, check=True)
    runs = frames.runs(tmp_path).set_index(["controller", "sensing"])
    assert list(runs.status) == ["ok"] * 4
    assert runs.delay_s["mp", "fog"] != runs.delay_s["mp", "ideal"]
    trips = frames.trips(tmp_path, controller="team_bus", sensing="fog")
    assert ((trips.type == "lorry").sum(), (trips.kind == "ev").sum()) == (3, 1)


@pytest.mark.parametrize(("within_m", "acts"), [(100, True), (0, False)])
def test_the_bus_role_does_as_a_model_answers(within_m, acts, with_bus_role, case_inputs, serve):  # noqa: F811
    serve(lambda seen: f'{{"1":{within_m}}}' if seen.role == "bus" else "ok")
    assert bool(with_bus_role(case_inputs("own-emergency"), "anthropic")[1]) == acts


@needs_shared
def test_the_bus_role_cuts_bus_delay_in_bologna(with_bus_role, tmp_path):
    inputs = inputs_of(SHARED / "data/cities/bologna_acosta/run.sumocfg", tmp_path, duration_s=480)
    assert with_bus_role(inputs, "rules")[0] < 0.9 * with_bus_role(inputs, None)[0]
