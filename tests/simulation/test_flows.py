"""The counts that `fixed` is timed by follow whatever shapes the demand."""

import shutil

import pytest

from tests.support import CASES, inputs_of
from trafficlab.simulation.flows import turning_flows_vph

TIMES = 'begin="0" end="1800" period="10"'
FLOW = f'<flow id="f" from="WC" to="CE" {TIMES}/>'
NORTH, EAST = '<route id="n" edges="WC CN"/>', '<route id="e" edges="WC CE"/>'
SHAPES = {
    "plain": (FLOW, "", "", 360, 0),
    "past capacity": (FLOW, "", '<scale value="12"/><max-num-vehicles value="5"/>', 4320, 0),
    "scaled type": ('<vType id="DEFAULT_VEHTYPE" scale="0.5"/>' + FLOW, "", "", 180, 0),
    "in an additional file": ("", FLOW, "", 360, 0),
    "begun earlier": (FLOW, "", '<begin value="900"/>', 360, 0),
    "zones": (
        f'<flow id="f" fromTaz="a" toTaz="b" {TIMES}/>',
        '<taz id="a" edges="WC"/><taz id="b" edges="CN"/>',
        "",
        0,
        360,
    ),
    "route distribution": (
        f'<routeDistribution id="d">{NORTH}{EAST}</routeDistribution><flow id="f" route="d" {TIMES}/>',
        "",
        "",
        180,
        180,
    ),
    "rerouter": (
        FLOW,
        '<rerouter id="r" edges="WC"><interval end="9999"><destProbReroute id="CN"/></interval></rerouter>',
        "",
        0,
        360,
    ),
    "calibrator": (
        FLOW,
        f'{EAST}<calibrator id="c" edge="WC" pos="20"><flow begin="0" end="1800" route="e" '
        'vehsPerHour="720" speed="13"/></calibrator>',
        "",
        720,
        0,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_turns_are_counted_as_sumo_plays_them(tmp_path, shape):
    shutil.copy(CASES / "unused-car" / "case.net.xml", tmp_path)
    routes, additional, options, east_vph, north_vph = SHAPES[shape]
    (tmp_path / "r.xml").write_text(f"<routes>{routes}</routes>", encoding="utf-8")
    (tmp_path / "a.xml").write_text(f"<additional>{additional}</additional>", encoding="utf-8")
    (tmp_path / "c.sumocfg").write_text(
        '<configuration><n value="case.net.xml"/><r value="r.xml"/>'
        f'<a value="a.xml"/><end value="1800"/>{options}</configuration>',
        encoding="utf-8",
    )
    flows = turning_flows_vph(inputs_of(tmp_path / "c.sumocfg", tmp_path / "store"))
    counted = [flows.get(("WC", edge), 0) for edge in ("CE", "CN")]
    assert counted == pytest.approx([east_vph, north_vph], rel=0.15)


def test_a_saved_state_is_counted_from_its_time_on(case_inputs):
    assert turning_flows_vph(case_inputs("saved-state"))["WC", "CE"] == pytest.approx(3600 / 11, rel=0.1)
