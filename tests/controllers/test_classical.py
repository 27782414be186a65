import numpy as np
import pytest

from tests.support import network_of
from trafficlab.controllers.advanced_mp import AdvancedMaxPressure
from trafficlab.controllers.base import Setup
from trafficlab.controllers.fixed import Fixed
from trafficlab.controllers.lookahead import Lookahead
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.errors import InputError
from trafficlab.network.timing import Timing
from trafficlab.observation import Observation, Signal, Vehicles, Walkers
from trafficlab.simulation.flows import turning_flows_vph

NORTH, EAST = 1, 4
"""Links straight on in the four-arm cases, green in phases 0 and 1."""


def started(controller, inputs, **facts):
    controller.start(Setup(network_of(inputs), Timing(), **facts))
    return controller


def observation(controller, *vehicles, walkers=()):
    """Every light is free to leave phase 0. A vehicle is (link, distance, speed)."""
    link, distance_m, speed_mps = np.array(vehicles, float).reshape(-1, 3).T.copy()
    nothing = np.zeros(len(link))
    columns = Vehicles(link.astype(int), distance_m, speed_mps, nothing, np.full(len(link), -1), nothing)
    signals = tuple(Signal(0, 0.0, 5.0, light.phases[0].state) for light in controller.setup.network.lights)
    return Observation(100.0, signals, columns, walkers)


def test_pressure_is_upstream_less_downstream_moving_or_not(case_inputs):
    controller = started(MaxPressure(), case_inputs("grid3x3"))
    network = controller.setup.network
    phases = network.lights[4].phases
    link = next(n for n in phases[-1].links - phases[0].links if network.links[n].downstream)
    queue = [(link, 10 * n, n) for n in range(6)]
    ahead = [(n, 50, 10) for n in network.links[link].downstream] * 2
    alone, held = (
        controller.scores(observation(controller, *each))[4, len(phases) - 1]
        for each in (queue, queue + ahead)
    )
    assert held / alone == pytest.approx(4 / 6)


def test_max_pressure_leaves_a_green_that_nobody_can_use(case_inputs):
    controller = started(MaxPressure(), case_inputs("all-red-program"))
    seen = observation(controller, *[(NORTH, 1 + 7.5 * n, 0) for n in range(9)], (EAST, 1, 0))
    assert [controller.decide(seen).phases for _ in range(2)] == [[0], [1]]


@pytest.mark.parametrize(("far_weight", "phase"), [(1.0, 0), (0.2, 1)])
def test_weighing_by_position_prefers_the_near_vehicles(case_inputs, far_weight, phase):
    controller = started(MaxPressure(far_weight=far_weight), case_inputs("all-red-program"))
    seen = observation(controller, *[(NORTH, 170 + 15 * n, 13) for n in range(3)], (EAST, 1, 0), (EAST, 8, 0))
    assert controller.decide(seen).phases == [phase]


@pytest.mark.parametrize(
    ("running_m", "phase"), [((20, 50, 80), 0), ((20,), 1), ((150, 170, 190), 1)], ids=["many", "few", "far"]
)
def test_advanced_mp_weighs_running_vehicles_against_queues(case_inputs, running_m, phase):
    controller = started(AdvancedMaxPressure(), case_inputs("all-red-program"))
    seen = observation(controller, *[(NORTH, each, 13) for each in running_m], (EAST, 1, 0), (EAST, 8, 0))
    assert controller.decide(seen).phases == [phase]


def test_advanced_mp_decides_once_an_interval(case_inputs):
    controller = started(AdvancedMaxPressure(interval_s=10), case_inputs("all-red-program"))
    assert controller.decide(observation(controller, (NORTH, 20, 13))).phases == [0]
    queue = observation(controller, (EAST, 1, 0))
    assert [controller.decide(queue._replace(time_s=time_s)).phases for time_s in (109, 110)] == [[0], [1]]


@pytest.mark.parametrize(
    ("vehicles", "phase"),
    [
        ([], 0),
        ([(EAST, 1, 0)], 1),
        ([(EAST, 90, 13.9)], 1),
        ([(EAST, 1, 0), (NORTH, 25, 13.9), (NORTH, 50, 13.9)], 0),
        ([(EAST, 1, 0), (NORTH, 195, 13.9)], 1),
    ],
    ids=["rests", "serves a waiting car", "opens ahead of a car", "lets a platoon pass", "fits a car in"],
)
def test_lookahead_plans(case_inputs, vehicles, phase):
    controller = started(Lookahead(), case_inputs("all-red-program"))
    assert controller.decide(observation(controller, *vehicles)).phases == [phase]


@pytest.mark.parametrize(("full", "phase"), [(NORTH, 0), (EAST, 1)])
def test_lookahead_favours_the_lane_that_has_been_full(case_inputs, full, phase):
    controller = started(Lookahead(), case_inputs("all-red-program"))
    for _ in range(120):
        controller.decide(observation(controller, *[(full, 1 + 7.5 * n, 0) for n in range(26)]))
    both = [(link, 2 + 7.5 * n, 1) for link in (NORTH, EAST) for n in range(8)]
    assert controller.decide(observation(controller, *both)).phases == [phase]


def wish_for_east(inputs, loaded_s, east_cars, wait_s=0, **tuning):
    """What the red street's phase scores, once it has stood for so long beside a full green one."""
    controller = started(Lookahead(tuning), inputs)
    cars = [(NORTH, 2 + 7.5 * n, 5) for n in range(26)] + [(EAST, 1 + 7.5 * n, 0) for n in range(east_cars)]
    seen = observation(controller, *cars)
    for _ in range(loaded_s):
        controller.decide(seen)
    waited = seen.vehicles._replace(wait_s=(seen.vehicles.link == EAST) * float(wait_s))
    scores = controller.scores(seen._replace(vehicles=waited))[0]
    return scores[1] - scores[0]


def test_lookahead_expects_more_behind_a_short_full_road(case_inputs):
    inputs = case_inputs("all-red-program")
    assert wish_for_east(inputs, 120, 6) > wish_for_east(inputs, 120, 6, hidden_s=1) + 1


def test_lookahead_lets_people_wait_longer_only_under_lasting_load(case_inputs):
    inputs = case_inputs("all-red-program")
    assert wish_for_east(inputs, 150, 2, wait_s=95) > 0 > wish_for_east(inputs, 400, 2, wait_s=95)


def test_lookahead_changes_for_walkers(case_inputs):
    controller = started(Lookahead(), case_inputs("crossings"))
    assert controller.decide(observation(controller, walkers=(Walkers(0, 12, 1, 3.0),))).phases == [1]


@pytest.mark.parametrize(
    ("tuning", "message"),
    [({"headway": 2}, "headway_s"), ({"beam": 1.5}, "whole"), ({"fairness": 9}, "between 0 and 4")],
)
def test_lookahead_refuses_bad_tuning(tuning, message):
    with pytest.raises(InputError, match=message):
        Lookahead(tuning)


def test_fixed_follows_webster(case_inputs):
    flows = {("NC", "CS"): 340.0, ("WC", "CE"): 680.0}
    controller = started(Fixed(), case_inputs("all-red-program"), turning_flows_vph=lambda: flows)
    # Flow ratios of 0.2 and 0.4 and 10 s lost make a cycle of 20 / 0.4 s, with 40 s of green shared 1 to 2.
    assert controller.plans == [([0, 1], [5 + 13, 50])]


def test_turning_flows_count_the_demand(case_inputs):
    assert turning_flows_vph(case_inputs("own-emergency"))["NC", "CS"] == pytest.approx(26 * 6, rel=0.05)
