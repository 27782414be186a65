"""Scenario files: their events, places and profiles."""

from collections import Counter
from statistics import fmean

import pytest
import yaml

from tests.scenarios.support import build, planned, simulate, trips
from tests.support import CASES, copy_folder, play
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.errors import InputError
from trafficlab.network.source import NetworkSettings
from trafficlab.network.xmlfiles import top_elements
from trafficlab.scenarios.build import check_inputs
from trafficlab.scenarios.messages import read_messages, write_messages
from trafficlab.scenarios.settings import DemandSettings, ScenarioSettings

MATCH_DAY = yaml.safe_load("""
- {kind: blockage, at_s: 20, for_s: 100, street: avenue de paris, report_delay_s: 30}
- kind: convoy
  at_s: 150
  lights: [independance, bourguiba_grece, Bourguiba / Carthage]
  vehicles: 5
  notice_s: 120
  says: Five official cars come down Rue de Rome in two minutes, then east on Bourguiba past Carthage.
- {kind: crowd, at_s: 100, for_s: 60, light: paris_attia, people: 20, says: "<b>School's out</b>"}
- {kind: note, at_s: 10, says: Street lamps on Rue de Turquie will be serviced tonight.}
- {kind: bus, line: 12, every_s: 60, for_s: 120, street: Bourguiba, heading: W}
- {kind: surge, at_s: 50, for_s: 60, vehicles: 15, street: Radhia Haddad}
- {kind: emergency, at_s: 60, street: Mohamed V, heading: southbound}
- {kind: closure, at_s: 200, for_s: 50, edge: carthage1s, report_delay_s: 10}
""")


def timeline(*events, **more):
    return ScenarioSettings("mine", events=list(events), **more)


class Listener(MaxPressure):
    def start(self, setup):
        super().start(setup)
        self.seen = {}

    def decide(self, observation):
        self.seen[observation.time_s] = observation
        return super().decide(observation)


@pytest.fixture(scope="module")
def match_day(store, tmp_path_factory):
    folder, listener = tmp_path_factory.mktemp("match_day"), Listener()
    inputs = build(store, scenario=timeline(*MATCH_DAY), demand="low", duration_s=360)
    metrics = play(inputs, listener, folder)
    rows = {row.get("id"): row for row in top_elements(folder / "tripinfo.xml.gz")}
    return inputs, metrics, rows, listener.seen


def own(rows, prefix):
    return [row for name, row in rows.items() if name.startswith(prefix)]


def delay_s(rows):
    return fmean(float(row.get("timeLoss")) + float(row.get("departDelay")) for row in rows)


def test_every_kind_brings_its_travellers(match_day):
    _, metrics, rows, _ = match_day
    counts = Counter(name.partition("_")[0] for name in rows)
    assert [counts[name] for name in ("convoy", "crowd", "bus", "surge", "ev", "incident")] == [
        5,
        20,
        2,
        15,
        1,
        1,
    ]
    assert all(float(row.get("arrival")) > 0 for row in own(rows, ("convoy", "bus", "ev")))
    assert all(float(row.get("stopTime")) >= 15 for row in own(rows, "bus"))
    assert metrics["vehicles"] == len(rows) - counts["walker"] - counts["crowd"] - 1


def test_controllers_hear_each_message_at_its_time_and_nothing_more(match_day):
    *_, seen = match_day
    assert [len(seen[time_s].messages) for time_s in (9, 10, 29, 30, 100, 359)] == [0, 1, 1, 2, 3, 3]
    assert seen[100].messages[2] == (2, 100, "<b>School's out</b>")
    assert {ev.id for each in seen.values() for ev in each.emergencies} == {"ev_0"}


def test_a_convoy_comes_as_its_message_says(match_day):
    inputs, _, rows, _ = match_day
    facts = inputs.notices[1].facts
    assert [turn.from_edge for turn in facts.turns] == ["rome1s", "bourguiba1e", "bourguiba2e"]
    assert (facts.turns[-1].to_edge, facts.at_s, facts.vehicles) == ("bourguiba3e", 150, 5)
    lead = rows["convoy_0"]
    unhindered_s = float(lead.get("arrival")) - delay_s([lead])
    assert unhindered_s == pytest.approx(facts.at_s + facts.turns[-1].after_s + 7, abs=4)


def test_only_announced_events_count_in_event_delay(match_day):
    _, metrics, rows, _ = match_day
    waits_s = [float(row.find("walk").get("waitingTime")) for row in own(rows, "crowd")]
    expected_s = fmean([delay_s(own(rows, "convoy")), fmean(waits_s)])
    assert metrics["event_delay_s"] == pytest.approx(expected_s, abs=0.01)
    assert metrics["bus_delay_s"] == pytest.approx(delay_s(own(rows, "bus")), abs=0.01)
    assert metrics["others_delay_s"] == pytest.approx(
        delay_s(own(rows, ("car", "bus", "surge", "ev"))), abs=0.01
    )


def test_blockages_and_closures_are_reported_after_their_delay(match_day):
    *_, seen = match_day
    assert [len(seen[time_s].incidents) for time_s in (49, 50, 120, 209, 210, 250)] == [0, 1, 0, 0, 1, 0]
    (blocked,), (closed,) = seen[50].incidents, seen[210].incidents
    assert (blocked.street, blocked.closed, closed.closed) == ("Avenue de Paris", False, True)
    assert blocked.links and closed.links and closed.entered_by


def test_an_obstruction_that_is_told_in_words_gets_no_typed_report(store):
    events = [{"kind": kind, "edge": "paris1n", "says": "Shut"} for kind in ("blockage", "closure")]
    inputs = build(store, scenario=timeline(*events), duration_s=360)
    assert not inputs.incidents
    assert [(each.facts.edges, each.facts.closed) for each in inputs.notices] == [
        (("paris1n",), c) for c in (0, 1)
    ]


def test_messages_and_events_are_read_back_whole(match_day, tmp_path):
    inputs, *_ = match_day
    write_messages(tmp_path / "messages.json", inputs.notices, inputs.happenings)
    assert read_messages(tmp_path / "messages.json") == (inputs.notices, inputs.happenings)
    assert {each.kind for each in inputs.happenings} == {event["kind"] for event in MATCH_DAY}


@pytest.mark.parametrize(
    "place", [{}, {"street": "Avenue de Paris"}, {"street": "Bourguiba", "heading": "east"}]
)
def test_nobody_enters_a_closed_road(store, tmp_path, place):
    inputs = build(
        store, scenario=timeline({"kind": "closure", "at_s": 100, "for_s": 200} | place), duration_s=400
    )
    closed = set(inputs.happenings[0].edges)
    simulate(
        inputs.config,
        tmp_path,
        *(f"--vehroute-output{o}" for o in ("=r.xml", ".exit-times", ".write-unfinished")),
    )
    entered_s = []
    for vehicle in top_elements(tmp_path / "r.xml"):
        for route in vehicle.findall(".//route[@exitTimes]"):
            edges, exits_s = route.get("edges").split(), map(float, route.get("exitTimes").split())
            entered_s += [
                s
                for a, b, s in zip(edges, edges[1:], exits_s, strict=False)
                if a not in closed and b in closed
            ]
    assert any(0 < time_s < 100 for time_s in entered_s) and any(time_s > 300 for time_s in entered_s)
    assert not [time_s for time_s in entered_s if 105 < time_s < 300]


@pytest.mark.parametrize("kind", ["emergency", "convoy", "bus", "blockage", "surge", "crowd"])
def test_times_count_from_the_begin_of_a_users_scenario(store, tmp_path, case, kind):
    case.write_text(
        case.read_text(encoding="utf-8").replace('begin value="0"', 'begin value="100"'), encoding="utf-8"
    )
    inputs = build(
        store, case, timeline({"kind": kind, "at_s": 60, "light": "C", "says": "x"}), duration_s=200
    )
    assert inputs.happenings[0].begin_s == inputs.notices[0].time_s == 160
    first = next(row for row in top_elements(inputs.route_files[-1]) if row.get("depart"))
    assert 130 <= float(first.get("depart")) <= 175
    assert any(row.get("id") == first.get("id") for row in simulate(inputs.config, tmp_path)[0])


def test_a_profile_multiplies_generated_demand_from_each_second_on(store):
    inputs = build(store, scenario=ScenarioSettings("mine", profile={1200: 0, 2400: 2}))
    thirds = Counter(int(car.get("depart")) // 1200 for car in planned(inputs, "vehicle"))
    assert [thirds[n] for n in range(3)] == pytest.approx([3700 / 3, 0, 7400 / 3], rel=0.07)


@pytest.mark.parametrize(
    "demand",
    [
        'flow begin="0" end="900" period="10"',
        'flow number="90"',
        'flow vehsPerHour="360" number="90"',
        'flow end="900" probability="0.1"',
        "trips",
    ],
)
def test_a_profile_multiplies_a_users_demand(store, tmp_path, demand):
    many = "".join(f'<trip id="t{n}" depart="{n * 10}" from="WC" to="CE"/>' for n in range(90))
    routes = many if demand == "trips" else f'<{demand} id="f" from="WC" to="CE"/>'
    bus = '<flow id="bus" line="1" begin="0" end="900" period="100" from="NC" to="CS"/>'
    user = copy_folder(CASES / "tailgaters", tmp_path / "user")
    (user / "case.rou.xml").write_text(f"<routes>{bus}{routes}</routes>", encoding="utf-8")
    (user / "case.sumocfg").write_text(
        (user / "case.sumocfg").read_text(encoding="utf-8").replace("600", "900"), encoding="utf-8"
    )
    inputs = build(store, user / "case.sumocfg", ScenarioSettings("mine", profile={300: 0, 600: 2}))
    rows = trips(simulate(inputs.config, tmp_path)[0])
    cars = [row for row in rows if not row["id"].startswith("bus")]
    due_s = [
        (float(row["depart"]) if row["depart"] != "-1" else 900) - float(row["departDelay"]) for row in cars
    ]
    thirds = Counter(time_s // 300 for time_s in due_s)
    assert [thirds[n] for n in range(3)] == pytest.approx([30, 0, 60], rel=0.4 if "prob" in demand else 0)
    assert len(rows) - len(cars) == 9


def test_a_profile_does_not_pass_over_demand_in_additional_files(store):
    with pytest.raises(InputError, match=r"case\.add\.xml holds some too"):
        build(store, CASES / "unused-fleet" / "case.sumocfg", "rush_hour")


def test_the_user_hears_of_an_event_after_the_end(store, caplog):
    scenario = timeline({"kind": "convoy", "at_s": 900, "says": "x"})
    check_inputs(NetworkSettings("tunis"), scenario, DemandSettings(), 360, store)
    assert "ends after 360 s, before these events: convoy" in caplog.text
    assert build(store, scenario=scenario, duration_s=360).notices == ()


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"street": "Avenue de Pari"}, r"events\.0 \(convoy\).* nearest names are 'Avenue de Paris'"),
        ({"street": "Burgiba"}, "nearest names are 'Avenue Habib Bourguiba'"),
        ({"street": "Habib"}, "any of 2, such as 'Avenue Habib Bourguiba', 'Avenue Habib Thameur'"),
        ({"street": "Rome", "heading": "north"}, "heads south.*, not north"),
        ({"street": "Rome", "heading": "up"}, "heading must be one of north"),
        ({"street": "Rome", "light": "paris_attia"}, "No road of .* fits 'Rome' and 'paris_attia'"),
        ({"edge": "rome1"}, "nearest are 'rome1s'"),
        ({"light": "independence"}, "nearest are 'independance'"),
        ({"light": "Rome & Paris"}, "No lights .* at 'Rome & Paris'. Give an id: .*independance"),
        ({"route": ["rome1s", "paris1n"]}, "cannot drive from edge 'rome1s' to 'paris1n'"),
        ({"edge": "paris2n"}, "No controlled light lies ahead"),
        ({"at_s": -5}, r"events\.0\.at_s should be greater than or equal to 0"),
        ({"vehicles": 10**6}, r"events\.0\.vehicles should be less than"),
        ({"says": "x" * 3000}, "at most 2000 characters"),
        ({"kind": "note"}, "needs `says`"),
        ({"kind": "closure", "street": "Nations Unies"}, "nobody could go round"),
    ],
)
def test_a_wrong_event_is_refused_with_the_way_out(store, event, message):
    with pytest.raises(InputError, match=message):
        build(store, scenario=timeline({"kind": "convoy"} | event), duration_s=360)
