"""Demand and events on the networks that we ship, and on bare nets."""

import os
import subprocess
import sys
import xml.etree.ElementTree as ET
from collections import Counter
from itertools import pairwise
from statistics import fmean

import pytest

from tests.scenarios.support import build, custom, planned, simulate, trips
from tests.support import CASES, SHARED, needs_shared, play, referee
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.errors import InputError
from trafficlab.network.reader import read_network
from trafficlab.network.roads import read_roads
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import top_elements
from trafficlab.scenarios.config import write_options
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.simulation.episode import run_episode
from trafficlab.tools import run_tool


@pytest.mark.parametrize(("name", "count"), [("tunis", 7), ("grid3x3", 9)])
def test_every_shipped_light_has_conflicts_and_crossings(store, name, count):
    network = read_network(build(store, name, duration_s=60).net_file, (), ())
    assert len(network.lights) == count
    for light in network.lights:
        links = [network.links[number] for number in light.links]
        assert 2 <= len(light.phases) <= 4
        assert any(link.crossings for link in links)
        assert any(link.movements and network.links[foe].movements for link in links for foe in link.foes)
        assert all(movement.street for link in links for movement in link.movements)


@pytest.mark.slow
def test_tunis_carries_its_stated_load_under_max_pressure(store, tmp_path):
    run_episode(build(store), MaxPressure(), Timing(), tmp_path)
    rows = [row.attrib for row in top_elements(tmp_path / "tripinfo.xml.gz") if row.tag == "tripinfo"]
    assert 3300 <= len(rows) <= 4100
    assert 100 <= fmean(float(row["duration"]) for row in rows) <= 120
    assert fmean(float(row["arrival"]) >= 0 for row in rows) >= 0.95


@needs_shared
@pytest.mark.parametrize("name", ["tunis", "grid3x3"])
def test_shipped_programs_are_safe(store, tmp_path, name):
    inputs = build(store, name, duration_s=200)
    run_episode(inputs, Native(), Timing(), tmp_path)
    assert (
        referee("signals", inputs.net_file, tmp_path / "signals.xml.gz", "--all-red", "1")["violations"] == 0
    )


def test_scenarios_share_the_background_and_seeds_do_not(store):
    normal = build(store)
    for name in ("emergency", "incident", "pedestrian"):
        files = build(store, scenario=name).route_files
        assert files[:-1] == normal.route_files
    assert build(store, seed=101).route_files[0].read_text(encoding="utf-8") != normal.route_files[
        0
    ].read_text(encoding="utf-8")


def test_demand_levels_scale_the_traffic(store):
    low, medium, high = (
        len(planned(build(store, demand=name), "vehicle")) for name in ("low", "medium", "high")
    )
    assert (low / medium, high / medium) == pytest.approx((0.5, 1.4), rel=0.07)


@pytest.mark.slow
def test_processes_that_race_for_a_store_get_what_one_would_alone(store, tmp_path):
    code = (
        "import sys; from pathlib import Path; from trafficlab.scenarios.build import *\n"
        "scenario = ScenarioSettings('emergency', incidents=1, crowd=20)\n"
        "build_inputs(NetworkSettings('grid3x3'), scenario, DemandSettings(), 100, 300, Path(sys.argv[1]))"
    )
    racers = [
        subprocess.Popen([sys.executable, "-c", code, tmp_path], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert [racer.wait() for racer in racers] == [0, 0]
    alone = build(store, "grid3x3", ScenarioSettings("emergency", incidents=1, crowd=20), duration_s=300)
    assert len(alone.route_files) == 3
    for file in alone.route_files:
        assert (tmp_path / file.relative_to(store)).read_text(encoding="utf-8") == file.read_text(
            encoding="utf-8"
        )


@pytest.mark.parametrize("name", ["tunis", "grid3x3"])
def test_twelve_evs_cross_three_lights_and_some_meet(store, name):
    inputs = build(store, name, "emergency")
    lights = {(link.from_edge, link.to_edge): link.light for link in read_roads(inputs.net_file).connections}
    evs = [vehicle for vehicle in planned(inputs, "vehicle") if vehicle.get("type") == "ev"]
    departs_s = [float(ev.get("depart")) for ev in evs]
    assert len(evs) == 12
    for ev in evs:
        assert len({lights[turn] for turn in pairwise(ev.find("route").get("edges").split())} - {""}) >= 3
    assert departs_s == sorted(departs_s)
    assert departs_s[0] < 600 and 2900 < departs_s[-1] < 3400
    assert sum(later - earlier <= 20 for earlier, later in pairwise(departs_s)) >= 3


@pytest.mark.parametrize("network", ["tunis", CASES / "blocked-entry" / "case.sumocfg"])
def test_the_incident_stops_on_time_where_it_is_reported(store, tmp_path, network):
    inputs = build(store, network, "incident", duration_s=600)
    (incident,) = inputs.incidents
    root, warnings = simulate(inputs.config, tmp_path, "--stop-output", "stops.xml")
    (trip,) = trips(root, "incident")
    (stop,) = ET.parse(tmp_path / "stops.xml").getroot()
    lanes = {lane.id: lane for edge in read_roads(inputs.net_file).edges.values() for lane in edge.lanes}
    assert float(trip["departDelay"]) <= 45  # A queue covers its place for as long as the light is red.
    assert float(trip["arrival"]) == pytest.approx(incident.end_s, abs=3)
    assert stop.get("lane") == incident.lane
    assert lanes[incident.lane].length_m - float(stop.get("pos")) == pytest.approx(incident.distance_m, abs=1)
    assert incident.report_s == incident.begin_s + 60
    assert "collision" not in warnings


def test_the_incident_costs_max_pressure_dearly(store, tmp_path):
    normal, blocked = (
        play(build(store, scenario=name, duration_s=600), MaxPressure(), tmp_path / name)["delay_s"]
        for name in ("normal", "incident")
    )
    assert blocked > 1.15 * normal


def test_an_hour_has_a_ten_minute_incident(store):
    (incident,) = build(store, scenario="incident").incidents
    assert (incident.begin_s, incident.end_s) == (1200, 1800)


def test_a_crowd_waits_at_three_crossings_without_jamming(store, tmp_path):
    inputs = build(store, scenario="pedestrian", duration_s=600)
    crowd = [person for person in planned(inputs, "person") if person.get("id").startswith("crowd")]
    assert len(Counter(frozenset(person.find("walk").get("edges").split()) for person in crowd)) == 3
    root, warnings = simulate(inputs.config, tmp_path)
    walks = [person.find("walk") for person in root.iter("personinfo") if "crowd" in person.get("id")]
    assert len(walks) == 150
    assert fmean(float(walk.get("waitingTime")) for walk in walks) > 3
    assert max(float(walk.get("routeLength")) for walk in walks) < 100
    assert not warnings


@pytest.mark.parametrize("name", ["never-green-link", "joined-lights", "rail-crossing", "short-approach"])
def test_a_bare_net_gets_traffic_that_flows(store, tmp_path, name):
    inputs = build(store, CASES / name / "case.net.xml", "emergency", duration_s=1200)
    rows = trips(simulate(inputs.config, tmp_path)[0])
    assert len(rows) > 100
    assert all(float(row["arrival"]) >= 0 for row in rows if 0 <= float(row["depart"]) < 900)
    assert fmean(float(row["departDelay"]) for row in rows) < 5


@pytest.mark.parametrize(("middle_m", "ways"), [(12, 3), (200, 4)])
def test_no_two_streams_swap_lanes_on_a_short_edge(store, tmp_path, middle_m, ways):
    """Two roads join as one lane each of a street that forks again."""
    places = {"a": (-200, -50), "b": (-200, 50), "j": (0, 0), "k": (200, 0), "c": (400, -50), "d": (400, 50)}
    nodes = "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in places.items())
    edges = "".join(f'<edge id="{a}{b}" from="{a}" to="{b}"/>' for a, b in ("aj", "bj", "kc", "kd"))
    edges += f'<edge id="jk" from="j" to="k" numLanes="2" length="{middle_m}"/>'
    links = "".join(
        f'<connection from="{a}" to="{b}" fromLane="{i}" toLane="{j}"/>'
        for a, b, i, j in (("aj", "jk", 0, 0), ("bj", "jk", 0, 1), ("jk", "kc", 0, 0), ("jk", "kd", 1, 0))
    )
    for name, text in (("nodes", nodes), ("edges", edges), ("connections", links)):
        (tmp_path / name).write_text(f"<{name}>{text}</{name}>", encoding="utf-8")
    run_tool("netconvert", "-n=nodes", "-e=edges", "-x=connections", "--tls.set=j", about="", cwd=tmp_path)
    routes = {route.get("edges") for route in planned(build(store, tmp_path / "net.net.xml"), "route")}
    through = {route for route in routes if len(route.split()) == 3}
    assert len(through) == ways
    assert {"aj jk kc", "bj jk kd"} <= through


def test_only_drivers_on_a_bare_net_edge_past_a_blocked_junction(store):
    networks = CASES / "crossings" / "case.net.xml", CASES / "crossings" / "case.sumocfg", "tunis"
    patience_s = [build(store, network).options.get("ignore-junction-blocker") for network in networks]
    assert patience_s == ["30", None, None]


@pytest.mark.slow
@needs_shared
def test_a_net_with_weak_junctions_does_not_lock_up(store, tmp_path):
    inputs = build(store, SHARED / "data" / "monaco" / "most.net.xml.gz")
    rows = trips(simulate(inputs.config, tmp_path)[0])
    assert len(rows) > 1000
    assert fmean(float(row["arrival"]) >= 0 for row in rows) > 0.93


@pytest.mark.parametrize("name", ["out", "a,b %41 é&"])
def test_a_run_config_survives_moving_out(sumo_path, name):
    inputs = build(sumo_path / name / "inputs", duration_s=60)
    draft = sumo_path / name / "runs" / ".tmp-1"
    draft.mkdir(parents=True)
    write_options(inputs.options, draft / "run.sumocfg")
    expected = trips(simulate(inputs.config, sumo_path)[0])
    draft.rename(draft.with_name("done"))
    moved = (sumo_path / name).rename(sumo_path / "moved")
    assert expected
    assert trips(simulate(moved / "runs" / "done" / "run.sumocfg", sumo_path)[0]) == expected


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda _: ScenarioSettings("emergncy"), "no scenario=emergncy. Did you mean emergency"),
        (lambda _: ScenarioSettings(incident_s=float("nan")), "scenario.incident_s"),
        (lambda _: DemandSettings("huge"), "demand.name must be one of medium, low, high"),
        (lambda store: build(store, duration_s=1e9), "duration must be between"),
        (lambda store: build(store, seed=-1), "seed must be between"),
        (lambda store: build(store, demand=DemandSettings(scale=10), duration_s=6e5), "over the limit"),
        (lambda store: build(store, scenario=ScenarioSettings(incidents=99)), "Cannot block 99"),
        (lambda store: build(store, CASES / "late-begin" / "case.net.xml", "pedestrian"), "needs a crossing"),
        (lambda store: build(store, custom(CASES / "crossings" / "case.sumocfg", leave_alone=["Z"])), "'Z'"),
    ],
)
def test_refusals_name_the_cause(store, attempt, message):
    with pytest.raises(InputError, match=message):
        attempt(store)
