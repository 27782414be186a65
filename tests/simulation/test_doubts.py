import re
from collections import Counter

import pytest

from tests.kinds import FAST, FLOWS, SIDEWALKS, WALKS, _crossroads, _program, _write
from tests.simulation.test_unseen import FirstPhase
from tests.support import inputs_of
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import top_elements
from trafficlab.results.metrics import trip_metrics
from trafficlab.simulation.episode import run_episode
from trafficlab.simulation.sensing import Sensors
from trafficlab.tools import run_tool

NORTH_SOUTH = _program("own", (400, "GGgrrrGGgrrr"), (3, "yyyrrryyyrrr"), (9, "rrrGGgrrrGGg"))


def log_of(inputs, controller, folder, timing=None):
    log = run_episode(inputs, controller, timing or Timing(), folder)
    tripinfo = folder / "tripinfo.xml.gz"
    metrics = trip_metrics(tripinfo, log.span_s, log.roster)
    log.reconcile(metrics, tripinfo, inputs.net_file)
    return log, metrics


def doubts_of(config, controller, timing=None):
    return log_of(inputs_of(config, config.parent / "store"), controller, config.parent, timing)[0].doubts


def test_a_program_that_leaves_a_street_at_red_is_doubted(tmp_path):
    config = _write(tmp_path, _crossroads(), FLOWS, additional=NORTH_SOUTH)
    (doubt,) = doubts_of(config, Native())
    assert re.match(r"A vehicle stood on edge [WE]C at light C for 3\d\d s with no queue ahead", doubt)
    assert doubts_of(config, Native(), Timing(max_red_s=400)) == []


@pytest.mark.parametrize(
    ("routes", "options", "who"),
    [(FLOWS, (), "A vehicle stood"), (FAST, (), "A vehicle waited to enter"), (WALKS, SIDEWALKS, "A walker")],
    ids=["vehicle", "entering", "walker"],
)
def test_somebody_whom_the_shield_cannot_see_is_found(tmp_path, monkeypatch, routes, options, who):
    config = _write(tmp_path, _crossroads(), '<trip id="t" depart="0" from="NC" to="CS"/>' + routes, *options)
    assert doubts_of(config, FirstPhase()) == []
    monkeypatch.setattr(Sensors, "wanted_links", lambda self: [])
    monkeypatch.setattr(Sensors, "walkers", lambda self, now_s: ())
    (doubt,) = doubts_of(config, FirstPhase())
    assert doubt.startswith(who) and "light C" in doubt


def test_a_ring_that_has_filled_up_is_locked_for_good(tmp_path):
    corners = {"A": (0, 0), "B": (40, 0), "C": (40, 40), "D": (0, 40)}
    nodes = "".join(f'<node id="{name}" x="{x}" y="{y}"/>' for name, (x, y) in corners.items())
    nodes += '<node id="L" x="-60" y="-60" type="traffic_light"/><node id="M" x="-99" y="-60"/>'
    nodes += '<node id="N" x="-60" y="-99"/>'
    edges = "".join(
        f'<edge id="{a}{b}" from="{a}" to="{b}" name="Ring"/>' for a, b in ["AB", "BC", "CD", "DA"]
    )
    edges += "".join(f'<edge id="{a}{b}" from="{a}" to="{b}" priority="9"/>' for a, b in ["ML", "NL", "LA"])
    routes = '<vType id="pushy" jmIgnoreKeepClearTime="0"/><flow id="f" type="pushy" end="400" period="2">'
    routes += f'<route edges="ML LA {"AB BC CD DA " * 5}"/></flow>'
    (doubt,) = doubts_of(_write(tmp_path, (nodes, edges, ""), routes), Native())
    assert doubt.startswith("Traffic locked for good on ")


def test_many_teleports_are_doubted(tmp_path):
    settings = '<time-to-teleport value="20"/>'
    config = _write(tmp_path, _crossroads(), FLOWS, additional=NORTH_SOUTH, settings=settings)
    (doubt,) = doubts_of(config, Native())
    assert re.fullmatch(r"SUMO teleported \d+ vehicles, most of all from edge [WE]C\.", doubt)


def test_many_removals_are_doubted(case_inputs, tmp_path):
    (doubt,) = log_of(case_inputs("calibrator"), Native(), tmp_path)[0].doubts
    assert re.fullmatch(
        r"SUMO removed 38 of 181 vehicles before they arrived, most of all on edge \w+\.", doubt
    )


@pytest.mark.parametrize("controller", [Native, MaxPressure])
def test_plain_heavy_traffic_is_not_doubted(case_inputs, tmp_path, controller):
    assert log_of(case_inputs("blocked-entry"), controller(), tmp_path)[0].doubts == []


def test_a_queue_behind_a_long_stop_is_not_doubted(tmp_path):
    stop = '<trip id="t" depart="0" from="NC" to="CS"><stop lane="CS_0" endPos="15" until="999"/></trip>'
    assert doubts_of(_write(tmp_path, _crossroads(), stop + FLOWS), MaxPressure()) == []


def test_the_delay_by_edge_is_the_tables_and_lies_where_sumo_puts_it(case_inputs, sumo_path):
    inputs = case_inputs("tunis", duration_s=900)
    log, metrics = log_of(inputs, Native(), sumo_path)
    total_s = metrics["vehicles"] * metrics["delay_s"]
    assert sum(log.delay_by_edge_s.values()) == pytest.approx(total_s, rel=1e-3)

    edges = sumo_path / "edges.xml"
    run_tool("sumo", "-c", inputs.config, "--edgedata-output", edges, about="Plain SUMO")
    exact_s = Counter(
        {e.get("id"): float(e.get("timeLoss", 0)) for each in top_elements(edges) for e in each}
    )
    for edge, lost_s in exact_s.most_common(5):
        assert log.delay_by_edge_s[edge] == pytest.approx(lost_s, rel=0.25)
