"""Users' own scenarios run as they meant, and their folders are left alone."""

import gzip

import pytest

from tests.scenarios.support import build, custom, planned, simulate, trips
from tests.support import CASES, blue_lights, copy_folder, play
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.errors import InputError
from trafficlab.network.store import readable_by_sumo
from trafficlab.network.xmlfiles import top_elements
from trafficlab.scenarios.build import check_inputs, input_files
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings
from trafficlab.simulation.episode import Simulation

FLOW = '<flow id="f" from="WC" to="CE" {}/>'
OURS = ("ev", "incident")


def edit(file, old, new):
    assert old in file.read_text(encoding="utf-8")
    file.write_text(file.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")


def configure(case, options, **files):
    for name, text in files.items():
        (case.parent / f"{name}.xml").write_text(text, encoding="utf-8")
    case.write_text(
        f'<configuration><net-file value="case.net.xml"/>{options}</configuration>', encoding="utf-8"
    )


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "name", ["crossings", "late-begin", pytest.param("own-emergency", marks=blue_lights), "rail-crossing"]
)
def test_the_copy_gives_the_trips_of_plain_sumo(store, tmp_path, name):
    original = CASES / name / "case.sumocfg"
    plain = readable_by_sumo(original.parent) / original.name
    expected = trips(simulate(plain, tmp_path, "--seed", "100", "--time-to-teleport", "-1")[0])
    assert expected
    assert trips(simulate(build(store, original).config, tmp_path)[0]) == expected


def test_their_outputs_and_random_seed_give_way(store, tmp_path):
    inputs = build(store, CASES / "own-outputs café" / "case.sumocfg")
    assert inputs.until_empty
    assert set(inputs.options) == {
        "net-file",
        "route-files",
        "begin",
        "seed",
        "time-to-teleport",
        "collision.action",
    }
    assert all(float(row["arrival"]) > 0 for row in trips(simulate(inputs.config, tmp_path)[0]))


def test_their_other_options_are_kept_under_any_spelling(store, case):
    configure(case, '<r v="case.rou.xml"/><e v="0:10:00"/><time-to-teleport value="90"/><remote-port v="9"/>')
    inputs = build(store, case)
    assert (inputs.end_s, inputs.options["time-to-teleport"]) == (600, "90")
    assert "remote-port" not in inputs.options


def test_nothing_is_written_whatever_asks_for_output(tmp_path, case):
    user = case.parent
    (user / "deep").mkdir()
    (user / "deep" / "edges.txt").write_text("edge:WC\n", encoding="utf-8")
    (user / "deep" / "more.xml").write_text(
        '<additional><edgeData id="e" file="edges.xml" edgesFile="edges.txt"/><vType id="watched">'
        '<param key="has.ssm.device" value="true"/></vType></additional>',
        encoding="utf-8",
    )
    configure(
        case,
        '<route-files value="case.rou.xml, own.xml"/><additional-files value="add.xml"/><end value="60"/>'
        '<log value="log.txt"/><device.rerouting.output value="weights.xml"/>',
        own='<routes><trip id="t" type="watched" depart="0" from="WC" to="CE"/></routes>',
        add=f'<additional><inductionLoop id="d" lane="WC_1" pos="9" period="9" file="{user}/loop.xml"/>'
        '<timedEvent type="SaveTLSStates" dest="tls.xml"/><include href="deep/more.xml"/>'
        '<calibrator id="c" edge="WC" pos="5" output="calibrator.xml"/></additional>',
    )
    assert user / "deep" / "more.xml" in input_files(custom(case))
    inputs = build(tmp_path / "store", case)
    before = snapshot(tmp_path)
    assert trips(simulate(inputs.config, tmp_path)[0], "watched")
    assert snapshot(tmp_path).keys() - before.keys() == {tmp_path / "trips.xml"}
    assert not (user / "loop.xml").exists()


def test_odd_paths_gzip_and_encodings_change_nothing(store, tmp_path, case):
    expected = trips(simulate(build(store, case).config, tmp_path)[0])
    user = copy_folder(case.parent, tmp_path / "a,b %41 é&")
    (user / "my net é.xml.gz").write_bytes(gzip.compress((user / "case.net.xml").read_bytes()))
    text = (
        case.read_text(encoding="utf-8")
        .replace("case.net.xml", "my%20net é.xml.gz")
        .replace("UTF-8", "UTF-16")
    )
    (user / "x,y.sumocfg.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    assert trips(simulate(build(store, user / "x,y.sumocfg.gz").config, tmp_path)[0]) == expected


def test_an_edited_file_is_not_served_from_the_store(store, case):
    before = build(store, case)
    assert build(store, case) == before
    edit(case.parent / "case.rou.xml", "</routes>", "<!-- edited --></routes>")
    assert build(store, case).route_files != before.route_files


@pytest.mark.parametrize("flows", [['number="10"'], ['period="100"', 'begin="800" number="2" period="9"']])
def test_a_shorter_duration_leaves_flows_as_they_were(store, tmp_path, case, flows):
    routes = "".join(FLOW.format(text).replace('"f"', f'"f{n}"') for n, text in enumerate(flows))
    configure(case, '<route-files value="own.xml"/><end value="1000"/>', own=f"<routes>{routes}</routes>")
    inputs = build(store, case, duration_s=250)
    departs_s = [float(row["depart"]) for row in trips(simulate(inputs.config, tmp_path)[0])]
    assert [time_s for time_s in departs_s if time_s < inputs.end_s] == [0, 100, 200]


@pytest.mark.parametrize("scale", ["1", "0.3", "2"])
def test_evs_are_added_beside_the_users_own(store, tmp_path, case, scale):
    own = (
        '<routes><vType id="ev" vClass="emergency"/><trip id="ev_0" type="ev" depart="1" from="WC" to="CE"/>'
    )
    own = own if scale == "1" else "<routes>"
    options = f'<route-files value="own.xml"/><end value="600"/><scale value="{scale}"/>'
    configure(case, options, own=own + FLOW.format('begin="2" end="600" period="9"') + "</routes>")
    evs = trips(simulate(build(store, case, "emergency").config, tmp_path)[0], "ev")
    assert len(evs) == 3 + (scale == "1")
    assert all(float(ev["arrival"]) > 0 for ev in evs)


def test_events_fall_within_flows_that_take_their_times_from_an_interval(store, case):
    flows = '<interval begin="100" end="400">' + FLOW.format('number="40"') + "</interval>"
    configure(case, '<route-files value="own.xml"/>', own=f"<routes>{flows}</routes>")
    inputs = build(store, case, ScenarioSettings("emergency", incidents=1))
    departs_s = [float(vehicle.get("depart")) for vehicle in planned(inputs, "vehicle")]
    assert len(departs_s) == 4
    assert max(departs_s) < 400


def test_evs_keep_off_roads_that_the_scenario_closes(store, tmp_path, case):
    closing = '<closingReroute id="CW" disallow="all"/><closingLaneReroute id="CN_1" disallow="all"/>'
    configure(
        case,
        '<route-files value="own.xml"/><additional-files value="add.xml"/><end value="600"/>',
        own="<routes>" + FLOW.format('begin="0" end="600" period="20"') + "</routes>",
        add=f'<additional><rerouter id="x" edges="NC"><interval begin="0" end="999">{closing}</interval>'
        "</rerouter></additional>",
    )
    inputs = build(store, case, ScenarioSettings(emergency_vehicles=12))
    evs = trips(simulate(inputs.config, tmp_path)[0], "ev")
    assert [float(ev["arrival"]) > 0 for ev in evs] == [True] * 12


@pytest.mark.parametrize(
    ("option", "param"),
    [('<max-depart-delay value="5"/>', ""), ("", '<param key="has.tripinfo.device" value="false"/>')],
)
def test_no_vehicle_goes_unrecorded(store, tmp_path, case, option, param):
    flow = FLOW.format('type="t" begin="0" end="100" period="1"')
    own = f'<routes><vType id="t">{param}</vType>{flow}</routes>'
    configure(case, f'<route-files value="own.xml"/><end value="120"/>{option}', own=own)
    assert len(trips(simulate(build(store, case).config, tmp_path)[0])) == 100


@pytest.mark.parametrize(("first", "is_kept"), [("", False), ('line="7"', True)])
def test_only_a_file_that_is_out_of_order_is_rewritten(store, tmp_path, case, first, is_kept):
    own = f'<trip id="a" depart="50" from="WC" to="CE" {first}/>' + FLOW.format('end="9" number="2"')
    configure(case, '<route-files value="own.xml"/>', own=f"<routes>{own}</routes>")
    inputs = build(store, case)
    assert (inputs.route_files[0].read_text(encoding="utf-8") == f"<routes>{own}</routes>") == is_kept
    assert len(trips(simulate(inputs.config, tmp_path)[0])) == 3


def test_our_types_stay_apart_from_the_users_of_the_same_name(store, tmp_path, case):
    flows = [FLOW.replace('"f"', f'"{n}_0"').format(f'type="{n}" end="300" period="20"') for n in OURS]
    own = "".join([*(f'<vType id="{name}"/>' for name in OURS), *flows])
    configure(case, '<route-files value="own.xml"/><end value="400"/>', own=f"<routes>{own}</routes>")
    metrics = play(build(store, case, ScenarioSettings("incident", emergency_vehicles=1)), Native(), tmp_path)
    (ev,) = [row for row in top_elements(tmp_path / "tripinfo.xml.gz") if row.get("vType") == "ev_"]
    assert metrics["vehicles"] == 31
    assert metrics["ev_delay_s"] == pytest.approx(float(ev.get("timeLoss")) + float(ev.get("departDelay")))


def test_a_plan_in_an_included_file_does_not_take_its_light_back(store, tmp_path, case):
    dark = f'<tlLogic id="C" type="static" programID="x"><phase duration="9" state="{"O" * 16}"/></tlLogic>'
    plan = '<WAUT id="w" refTime="0" startProg="0"><wautSwitch time="30" to="x"/></WAUT>'
    configure(
        case,
        '<r value="case.rou.xml"/><a value="add.xml"/><end value="60"/>',
        add='<additional><include href="plan.xml"/></additional>',
        plan=f'<additional>{dark}{plan}<wautJunction wautID="w" junctionID="C"/></additional>',
    )
    with Simulation(build(store, case), None, take_over=["C"]) as simulation:
        simulation.show("C", "r" * 16)
        while not simulation.done:
            simulation.step()
        assert simulation.api.trafficlight.getProgram("C") == "online"


@pytest.fixture
def saved(case):
    """The case, begun from a state with walkers and random generators in it."""
    saving = "--save-state.times", "100", "--save-state.files", "state.xml", "--save-state.rng"
    simulate(case.name, case.parent, *saving, "--save-state.transportables")
    configure(case, '<r value="case.rou.xml"/><load-state value="state.xml"/><end value="700"/>')
    return case


def test_the_seed_counts_after_a_saved_state(store, tmp_path, saved):
    first, second = (play(build(store, saved, seed=seed), Native(), tmp_path) for seed in (1, 2))
    assert first["delay_s"] != second["delay_s"]


def test_everybody_in_a_saved_state_is_served(store, tmp_path, saved):
    inputs = build(store, saved)
    metrics = play(inputs, MaxPressure(), tmp_path)
    assert inputs.begin_s == 100
    assert metrics["arrived"] == metrics["vehicles"] == play(inputs, Native(), tmp_path)["vehicles"]
    assert metrics["ped_wait_max_s"] < 120


def test_an_unused_car_does_not_prolong_a_scenario_without_an_end(store, tmp_path, case):
    own = '<trip id="parked" depart="triggered" from="WC" to="CE"/>' + FLOW.format('end="60" number="6"')
    configure(case, '<route-files value="own.xml"/>', own=f"<routes>{own}</routes>")
    metrics = play(build(store, case), Native(), tmp_path)
    assert metrics["vehicles"] == 6
    assert metrics["throughput_vph"] > 100


@pytest.mark.parametrize("is_off", [True, False])
def test_the_user_hears_when_no_light_can_be_controlled(store, caplog, case, is_off):
    off = '<tlLogic id="C" type="static" programID="off"/>' * is_off
    configure(case, '<r value="case.rou.xml"/><a value="add.xml"/>', add=f"<additional>{off}</additional>")
    check_inputs(custom(case), ScenarioSettings(), DemandSettings(), None, store)
    assert ("all controllers give the same result" in caplog.text) == is_off


@pytest.mark.parametrize("step_s", [0.5, 1, 2])
def test_the_user_hears_of_a_step_at_which_vehicles_collide(store, caplog, case, step_s):
    configure(case, f'<r value="case.rou.xml"/><step-length value="{step_s}"/>')
    check_inputs(custom(case), ScenarioSettings(), DemandSettings(), None, store)
    assert ("run into each other" in caplog.text) == (step_s == 2)


def test_a_route_over_an_unknown_edge_is_refused_however_late(store, case):
    late = '<vehicle id="late" depart="5000"><route edges="WC nowhere"/></vehicle></routes>'
    edit(case.parent / "case.rou.xml", "</routes>", late)
    with pytest.raises(InputError, match=r"case\.sumocfg.*'nowhere'"):
        build(store, case)


@pytest.mark.parametrize(
    ("options", "own", "message"),
    [
        ('<route-files value="gone.xml"/>', "", r"gone\.xml, which does not exist"),
        ('<route-files value="own.xml"/>', "", r"own\.xml is empty"),
        ('<route-files value="own.xml"/>', "<routes><trip id=", r"own\.xml is cut short"),
        ('<route-files value="own.xml"/>', '<routes><include href="own.xml"/></routes>', "includes itself"),
        ('<route-files value="own.xml"/>', "<a>" * 60, "nested deeper"),
        ('<route-files value="own.xml"/>', '<!DOCTYPE r [<!ENTITY a "b">]><routes/>', "XML entity"),
        ('<route-files value="case.rou.xml"/><begin value="90000"/>', "", "no vehicle that leaves"),
        ("", "", "no vehicle that leaves"),
        ('<route-files value="case.rou.xml"/><end value="1e8"/>', "", "over the limit"),
        ('<route-files value="case.net.xml"/>', "", "holds <net> and not <routes>"),
        ('<step-length value="0,5"/>', "", "sets step-length to '0,5'"),
        ('<mesosim value="true"/>', "", "mesosim"),
        ('<no-such-option value="1"/>', "", "no-such-option"),
        ('<a value="own.xml"/>', '<additional><busStop id="s" lane="no"/></additional>', "lane.* no|'no'"),
    ],
)
def test_bad_scenarios_are_refused(store, case, options, own, message):
    configure(case, options, own=own)
    with pytest.raises(InputError, match=message):
        build(store, case, "emergency")


@pytest.mark.parametrize("demand", ["high", DemandSettings(walkers_per_crossing_ph=100)])
def test_a_demand_setting_is_not_silently_ignored(store, case, demand):
    with pytest.raises(InputError, match="brings its own demand"):
        build(store, case, demand=demand)
