import pickle

import numpy as np
import pytest

from tests.kinds import _crossroads, _write
from tests.sensing.watching import watch
from tests.support import CASES, inputs_of, play, violations
from trafficlab.controllers.base import Setup
from trafficlab.controllers.lookahead import Lookahead
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.team import Team
from trafficlab.network.source import NetworkSettings
from trafficlab.network.timing import Timing
from trafficlab.observation import NOBODY, Observation, Signal, Vehicles, column
from trafficlab.rl import NetworkEnv
from trafficlab.scenarios.build import build_inputs
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.sensing.camera import Camera
from trafficlab.sensing.estimator import Estimator
from trafficlab.sensing.loops import Loops
from trafficlab.sensing.probes import Probes
from trafficlab.simulation.episode import run_episode
from trafficlab.simulation.flows import turning_flows_vph

KINDS = pytest.mark.parametrize("kind", [Camera, Loops, Probes])


def halted(observation):
    return int(np.sum(observation.vehicles.speed_mps < 1))


def queue_error(watched):
    """As a share of the true queues."""
    pairs = [(halted(seen), halted(exact)) for seen, exact, _ in watched]
    return sum(abs(seen - exact) for seen, exact in pairs) / sum(exact for _, exact in pairs)


@KINDS
def test_the_estimate_follows_from_detections_signals_the_map_and_planned_counts_alone(case_inputs, kind):
    inputs, sensing, told = case_inputs("joined-lights"), kind(miss_rate=0.1, delay_s=1), []
    for seen, _, _ in watch(inputs, sensing, 200):
        told.append(seen)
    # SUMO is closed by now, and nothing that has been pickled could reach it.
    bare = [Observation(seen.time_s, seen.signals, NOBODY, detections=seen.detections) for seen in told]
    given = inputs.read_network(), sensing.streets, told[-1].detections.devices, turning_flows_vph(inputs)
    given, bare = pickle.loads(pickle.dumps((given, bare)))
    estimator = Estimator(*given)
    for known, seen in zip(bare, told, strict=True):
        again = estimator.estimate(known)
        np.testing.assert_array_equal(again.vehicles, seen.vehicles)
        np.testing.assert_array_equal(again.weights, seen.weights)
        assert (again.turning, again.classes, again.lines) == (seen.turning, seen.classes, seen.lines)
    assert max(map(halted, told)) > 2


@KINDS
def test_a_turn_that_no_device_could_tell_changes_nothing(tmp_path, kind):
    """In both worlds a car comes up to a red. Only `ideal`, or its own report, would tell them apart."""

    def told(exit_edge):
        routes = f'<trip id="car" depart="0" from="WC" to="{exit_edge}"/>'
        inputs = inputs_of(_write(tmp_path / exit_edge, _crossroads(), routes), tmp_path / "store")
        sensing = Probes(0.01) if kind is Probes else kind()
        watched = watch(inputs, sensing, 24, {("WC", "CE"): 300.0, ("WC", "CS"): 200.0})
        rows = [
            (np.array(seen.vehicles).tolist(), exact.vehicles.link.tolist()) for seen, exact, _ in watched
        ]
        return zip(*rows, strict=True)

    (seen_left, links_left), (seen_right, links_right) = told("CN"), told("CS")
    assert links_left != links_right
    assert seen_left == seen_right and seen_left[-1][0]


@pytest.mark.parametrize(
    ("sensing", "most"),
    [
        (Camera(), 0.05),
        (Camera(miss_rate=0.2, delay_s=2), 0.3),
        (Loops(), 0.25),
        (Loops(miss_rate=0.1, delay_s=2), 0.45),
        (Probes(1), 0.0),
        (Probes(0.5), 0.6),
    ],
)
def test_the_queues_are_near_the_true_ones(case_inputs, sensing, most):
    assert queue_error(watch(case_inputs("short-approach"), sensing, 400)) <= most


def test_the_queue_ahead_of_a_stopped_probe_is_inferred(case_inputs):
    found = []
    for seen, exact, _ in watch(case_inputs("blocked-entry"), Probes(0.2), 120, flows_vph={}):
        for probe in seen.detections.reports:
            if probe.wait_s == 3 and probe.distance_m > 20 and seen.time_s % 25 > 10:
                ahead = [
                    (o.vehicles.link == probe.link) & (o.vehicles.distance_m < probe.distance_m)
                    for o in (seen, exact)
                ]
                found.append(abs(ahead[0].sum() - ahead[1].sum()))
    assert len(found) > 3 and np.median(found) <= 1


@KINDS
def test_rates_and_shares_are_learned_where_the_planned_counts_are_wrong(tmp_path, kind):
    routes = '<flow id="left" from="WC" to="CN" end="420" period="12" departLane="best"/>'
    inputs = inputs_of(_write(tmp_path, _crossroads(lanes=3), routes), tmp_path / "store")
    sensing = Probes(0.9) if kind is Probes else kind()
    for _ in watch(inputs, sensing, 420, {("WC", "CE"): 100.0}):
        pass
    ways, links = sensing.estimator.state.ways, inputs.read_network().links
    lanes = [links[link].movements[0].from_lane for link in ways["link"]]
    left_vph, rest_vph = (
        3600 * ways["rate_vps"][(np.array(lanes) == "WC_2") == side].sum() for side in (True, False)
    )
    assert 130 < left_vph < 300 and rest_vph < 60


def test_lookahead_is_less_keen_to_serve_a_guess_that_counts_for_little(case_inputs):
    network = case_inputs("all-red-program").read_network()
    first, second = (phase.links for phase in network.lights[0].phases)
    rows = [(min(first - second), 45.0, 13.0, 0.0, -1, 0.0), (min(second - first), 1.0, 0.0, 90.0, -1, 0.0)]
    vehicles = Vehicles(*map(column, zip(*rows, strict=True), (each.dtype for each in NOBODY), strict=True))
    seen = Observation(100.0, (Signal(0, 0.0, 0.0, network.lights[0].phases[0].state),), vehicles)

    def gain_of_changing(*weights):
        (controller := Lookahead()).start(Setup(network, Timing()))
        return np.diff(controller.scores(seen._replace(weights=column(weights, float)))).item()

    assert gain_of_changing() == gain_of_changing(1, 1) > gain_of_changing(1, 0.1)


def with_faults(tmp_path, *events):
    network = NetworkSettings(name="custom", path=str(CASES / "all-red-program" / "case.sumocfg"))
    scenario = ScenarioSettings("faulty", events=[{"kind": "detector_fault"} | each for each in events])
    return build_inputs(network, scenario, DemandSettings(), 0, None, tmp_path / "store")


@pytest.mark.parametrize("kind", [Camera, Loops])
@pytest.mark.parametrize("state", ["dead", "stuck"])
def test_a_faulty_detector_is_noticed_and_trusted_again_once_mended(tmp_path, kind, state):
    inputs = with_faults(tmp_path, {"edge": "WC", "state": state, "for_s": 450, "says": "West is out."})
    sensing, doubted = kind(), {}
    for seen, _, _ in watch(inputs, sensing, 540):
        detectors = sensing.estimator.state.detectors
        doubted[seen.time_s] = {
            sensing.streets.approaches[n].edge for n in detectors["approach"][~detectors["trusted"]]
        }
    assert (doubted[5], doubted[440], doubted[539]) == (set(), {"WC"}, set())
    assert [message.text for message in seen.messages] == ["West is out."]


def test_a_dead_light_leans_on_the_shield_only_until_the_fault_is_noticed(tmp_path):
    inputs = with_faults(tmp_path, {"light": "C", "at_s": 60})
    log = run_episode(inputs, Lookahead(), Timing(), tmp_path, sensing=Loops())
    assert log.overrides and all(60 < time_s < 480 for time_s, *_ in log.overrides)


def test_two_faults_harm_different_detectors(tmp_path):
    inputs, sensing = with_faults(tmp_path, {"share": 0.5}, {"share": 0.25, "state": "stuck"}), Loops()
    ((seen, _, _),) = watch(inputs, sensing, 1)
    assert sorted(sensing.faulty(0).values()) == [False] * 4 + [True] * 2
    assert len(seen.detections.occupied) == 2


def test_nobody_starves_when_every_loop_has_failed(tmp_path):
    inputs = with_faults(tmp_path, {"share": 0.5}, {"share": 0.5, "state": "stuck"})
    metrics = play(inputs, Lookahead(), tmp_path / "run", sensing=Loops())
    assert metrics["arrived"] == metrics["vehicles"] and metrics["delay_s"] < 45


@KINDS
@pytest.mark.parametrize(
    ("name", "controller"),
    [
        ("crossings", Team),
        ("joined-lights", Lookahead),
        ("bike-second-signal", MaxPressure),
        ("rail-crossing", MaxPressure),
    ],
)
def test_controllers_run_unchanged(case_inputs, tmp_path, kind, name, controller):
    metrics = play(case_inputs(name), controller(), tmp_path, sensing=kind())
    assert metrics["arrived"] == metrics["vehicles"]
    assert violations(case_inputs(name), tmp_path) == []


@pytest.mark.parametrize("kind", ["camera", "loops", "probes"])
def test_an_environment_senses_every_second_and_can_still_be_pickled(kind):
    env = NetworkEnv(CASES / "crossings" / "case.sumocfg", sensing=kind, decision_s=10)
    env.reset(seed=0)
    for _ in range(6):
        seen = env.step({})[0]
        assert all(env.observation_space(agent).contains(seen[agent]) for agent in env.agents)
    assert env.observation.detections.time_s == 60 and halted(env.observation) > 2
    assert pickle.loads(pickle.dumps(env)).possible_agents == env.possible_agents
    env.close()
