import pytest

from tests.network.programs import EW, crossroads, green, logic, step
from tests.support import network_of
from trafficlab.network.audit import audit, audit_program
from trafficlab.network.programs import read_programs
from trafficlab.network.reader import read_network
from trafficlab.network.timing import Timing


def states(network):
    return [phase.state for phase in network.lights[0].phases]


def test_an_all_red_is_clearance_and_no_phase(case_inputs):
    network = network_of(case_inputs("all-red-program"))
    assert states(network) == ["GGgrrrGGgrrr", "rrrGGgrrrGGg"]
    assert {(link.yellow_s, link.all_red_s) for link in network.links} == {(3, 2)}


def test_the_twin_of_a_green_is_clearance_and_no_phase(case_inputs):
    network = network_of(case_inputs("crossings"))
    assert [sorted(phase.walks) for phase in network.lights[0].phases] == [[13, 15], [12, 14]]
    assert all(network.links[n].crossing_m > 6 for n in range(12, 16))


def test_a_shared_index_keeps_all_its_movements(case_inputs):
    links = network_of(case_inputs("shared-link-index")).links
    assert sum(len(link.movements) for link in links) == 12
    assert links[4].movements == ()


def test_a_link_that_is_green_only_during_a_yellow_gets_a_phase(case_inputs, tmp_path):
    program = logic(step(30, "GrrrGrrr"), step(3, "yGrryrrr"), step(3, "ryrrrrrr"), green(EW))
    assert states(network_of(crossroads(case_inputs, tmp_path, program))) == ["GrrrGrrr", EW, "rGrrrrrr"]


def test_the_program_loaded_last_is_the_one_used(case_inputs):
    network = network_of(case_inputs("second-program"))
    assert len(states(network)) == 4
    assert (network.links[0].yellow_s, network.links[0].all_red_s) == (4.5, 2)


def test_a_plan_is_read_at_the_time_the_run_begins_and_from_an_included_file(tmp_path):
    (tmp_path / "day.xml").write_text(
        '<tlLogic id="C" programID="day"><phase duration="9" state="G"/></tlLogic>', encoding="utf-8"
    )
    (tmp_path / "a.xml").write_text(
        '<additional><include href="day.xml"/><WAUT id="w" startProg="off" period="86400">'
        '<wautSwitch time="6:00:00" to="day"/><wautSwitch time="22:00:00" to="off"/></WAUT>'
        '<wautJunction wautID="w" junctionID="C"/></additional>',
        encoding="utf-8",
    )
    running = [bool(read_programs([tmp_path / "a.xml"], hour * 3600)["C"][0].cycles) for hour in (5, 7, 23)]
    assert running == [False, True, False]


def test_nema_rings_become_the_pairs_they_can_show(case_inputs, tmp_path):
    rings = {"ring1": "1,2,0,4", "ring2": "5,6,0,8", "barrierPhases": "4,8", "coordinatePhases": "2,6"}
    body = "".join(f'<param key="{key}" value="{value}"/>' for key, value in rings.items())
    for n, name in enumerate("125648"):
        body += f'<phase name="{name}" state="{"r" * n}G{"r" * (7 - n)}" maxDur="30" yellow="3.{n}" red="2"/>'
    network = network_of(crossroads(case_inputs, tmp_path, logic(body, kind="NEMA")))
    assert states(network) == ["GrGrrrrr", "GrrGrrrr", "rGGrrrrr", "rGrGrrrr", "rrrrGGrr"]
    assert (network.links[5].yellow_s, network.links[5].all_red_s) == (3.5, 2)


@pytest.mark.parametrize(
    ("name", "controlled", "left_alone"),
    [
        ("rail-crossing", ["C"], {"X", "G"}),
        ("single-green", [], {"C"}),
        ("ramp-meter", [], {"C"}),
        ("joined-lights", ["AB"], set()),
    ],
)
def test_which_lights_are_controlled(case_inputs, name, controlled, left_alone):
    network = network_of(case_inputs(name))
    assert [light.id for light in network.lights] == controlled
    assert set(network.left_alone) == left_alone


def test_users_can_leave_a_light_alone(case_inputs):
    net = case_inputs("crossings").net_file
    assert read_network(net, leave_alone=["C"]).lights == ()


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("all-red-program", set()),
        ("no-yellow-program", {"missing or short yellow", "green before the junction cleared"}),
        ("crossings", {"green before the junction cleared", "green before the crossing cleared"}),
    ],
)
def test_the_audit_of_a_program(case_inputs, name, rules):
    network = network_of(case_inputs(name))
    assert {found.rule for found in audit_program(network, 0, Timing())} <= rules
    assert bool(audit_program(network, 0, Timing())) == bool(rules)


def test_the_audit_finds_short_and_conflicting_greens(case_inputs):
    network = network_of(case_inputs("all-red-program"))
    history = [(0, "r" * 12), (10, "G" * 12), (12, "y" * 12)]
    assert {found.rule for found in audit(network, 0, history, Timing())} == {
        "short green",
        "conflicting greens",
    }


def test_the_audit_gives_walkers_time_to_cross(case_inputs):
    network = network_of(case_inputs("crossings"))
    history = [(0, "r" * 13 + "Grr"), (10, "r" * 16), (12, "rrrrGrrrrrrrrrrr")]
    assert [found.rule for found in audit(network, 0, history, Timing())] == [
        "green before the crossing cleared"
    ]
