import csv

import pytest

from tests.kinds import KINDS
from tests.support import (
    CASES,
    SHARED,
    RandomPhases,
    inputs_of,
    libsumo_raises,
    needs_shared,
    network_of,
    play,
    referee,
    referee_signals,
    signal_log,
    violations,
)
from trafficlab.controllers.actuated import Actuated
from trafficlab.controllers.lookahead import Lookahead
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.controllers.team import Team
from trafficlab.errors import InputError, TrafficlabError
from trafficlab.network.xmlfiles import top_elements
from trafficlab.simulation import backends
from trafficlab.tools import run_tool

with (CASES / "expected.csv").open(encoding="utf-8") as file:
    EXPECTED = {row["name"]: row for row in csv.DictReader(file)}


def trips(path):
    return [element.attrib for element in top_elements(path)]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_has_its_expected_values(case_inputs, tmp_path, name):
    inputs, expected = case_inputs(name), EXPECTED[name]
    metrics = play(inputs, MaxPressure(), tmp_path)
    people = sum(element.tag == "personinfo" for element in top_elements(tmp_path / "tripinfo.xml.gz"))
    assert (metrics["vehicles"], people) == (int(expected["vehicles"]), int(expected["persons"]))
    assert len(network_of(inputs).lights) == int(expected["lights"])
    assert metrics["arrived"] >= int(expected["arrived"]) * (0.9 if name == "blocked-entry" else 1)
    assert violations(inputs, tmp_path) == []


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("controller", [MaxPressure, Lookahead, RandomPhases, Actuated, Team])
def test_every_kind_of_light_is_run_safely(case_inputs, tmp_path, name, controller):
    inputs = case_inputs(name)
    metrics = play(inputs, controller(), tmp_path)
    assert violations(inputs, tmp_path) == []
    assert metrics["arrived"] >= metrics["vehicles"] * (0.6 if controller is RandomPhases else 0.97)
    people = [each for each in top_elements(tmp_path / "tripinfo.xml.gz") if each.tag == "personinfo"]
    assert all(float(person.find("walk").get("arrival")) > 0 for person in people)


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("name", [*EXPECTED, *KINDS, "tunis"])
def test_the_referee_passes_random_requests(case_inputs, tmp_path, name):
    inputs = case_inputs(name, duration_s=420)
    play(inputs, RandomPhases(), tmp_path)
    verdict = referee_signals(inputs, tmp_path)
    assert (verdict["violations"], verdict["lights_not_logged"]) == (0, 0), verdict


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    ("name", "scenario"), [("tunis", "emergency"), ("tunis", "incident"), ("blocked-entry", "normal")]
)
def test_the_referee_agrees_with_the_metrics(case_inputs, tmp_path, name, scenario):
    metrics = play(case_inputs(name, scenario, duration_s=600), MaxPressure(), tmp_path)
    theirs = referee("trips", tmp_path / "tripinfo.xml.gz")
    assert {key: metrics[key] for key in theirs} == theirs
    assert ("ev_delay_s" in theirs) == (scenario == "emergency")


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize(
    "config", sorted(SHARED.glob("data/*/*/*.sumocfg")), ids=lambda path: path.parent.name
)
def test_other_peoples_scenarios_are_run_safely(tmp_path, config):
    inputs = inputs_of(config, tmp_path / "store", duration_s=150)
    assert play(inputs, Team(), tmp_path / "run")["vehicles"] > 0
    verdict = referee_signals(inputs, tmp_path / "run")
    assert (verdict["violations"], verdict["lights_not_logged"]) == (0, 0), verdict


def test_vehicles_that_can_enter_only_on_a_green_are_not_lost(case_inputs, tmp_path):
    metrics = play(case_inputs("fast-entry"), MaxPressure(), tmp_path)
    assert metrics["vehicles"] == metrics["arrived"] == 14


@pytest.mark.parametrize("answer", [None, 1, {"C": 0}])
def test_a_controller_that_returns_no_list_is_told_so(case_inputs, tmp_path, answer):
    class Forgetful(RandomPhases):
        def decide(self, observation):
            return answer

    with pytest.raises(TrafficlabError, match=r"decide\(\) must return a list"):
        play(case_inputs("crossings"), Forgetful(), tmp_path)


def test_a_users_own_ambulances_are_scored(case_inputs, tmp_path):
    metrics = play(case_inputs("own-emergency"), Native(), tmp_path)
    losses_s = [
        float(t["timeLoss"]) + float(t["departDelay"])
        for t in trips(tmp_path / "tripinfo.xml.gz")
        if "ambulance" in t["id"]
    ]
    assert metrics["ev_delay_s"] == pytest.approx(sum(losses_s) / 3, abs=0.001)


@pytest.mark.parametrize("name", ["crossings", "late-begin", "own-outputs café", "nema", "short-steps"])
def test_native_gives_the_trips_of_plain_sumo(case_inputs, sumo_path, name):
    inputs = case_inputs(name, seed=5)
    play(inputs, Native(), sumo_path)
    options = ["--tripinfo-output", sumo_path / "plain.xml", "--tripinfo-output.write-unfinished"]
    run_tool("sumo", "-c", inputs.config, *options, about="Plain SUMO")
    assert trips(sumo_path / "tripinfo.xml.gz") == trips(sumo_path / "plain.xml")


@pytest.mark.slow
def test_traci_gives_the_results_of_libsumo(case_inputs, tmp_path):
    inputs = case_inputs("tunis", "emergency", duration_s=200)
    results = [play(inputs, Team(Lookahead()), tmp_path / way, simulator=way) for way in ("libsumo", "traci")]
    assert results[0] == results[1]
    assert signal_log(tmp_path / "libsumo") == signal_log(tmp_path / "traci")


def test_without_libsumo_traci_takes_over_with_advice(case_inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(
        backends, "_libsumo", lambda: ImportError("libGL.so.1: cannot open shared object file")
    )
    assert "apt-get install libgl1" in backends.advice()
    assert play(case_inputs("crossings", duration_s=60), MaxPressure(), tmp_path)["vehicles"] > 0


@pytest.mark.parametrize("simulator", [pytest.param("libsumo", marks=libsumo_raises), "traci"])
def test_sumos_reason_for_stopping_is_given(tmp_path, simulator):
    inputs = inputs_of(CASES / "crossings" / "case.sumocfg", tmp_path / "store")
    inputs.route_files[0].write_text(
        '<routes><trip id="t" depart="0" from="nowhere" to="CE"/></routes>', encoding="utf-8"
    )
    with pytest.raises(InputError, match="nowhere"):
        play(inputs, Native(), tmp_path / "run", simulator=simulator)
