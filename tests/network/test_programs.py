"""Programs are read as SUMO runs them: controllers serve what they serve, and gain nothing they withhold."""

from itertools import pairwise

import pytest

from tests.network.programs import EW, EW_LEFT, NS, NS_LEFT, RED, crossroads, day_plan, green, logic, step
from tests.support import play, signal_log, violations
from trafficlab.controllers.actuated import Actuated
from trafficlab.controllers.fixed import Fixed
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.network.programs import read_programs
from trafficlab.network.reader import read_network
from trafficlab.network.xmlfiles import top_elements

BOTH = green(NS) + green(EW)
FLASH = "OoooOooo"
NO_LEFTS = green("GrrrGrrr") + green("rrGrrrGr")


def resting(rule):
    wake = step(20, NS, earlyTarget="wake") + step(3, "yyrryyrr")
    rest = step(300, RED, minDur=1, maxDur=300)
    return logic(f'<condition id="wake" value="{rule}"/>', wake, green(EW), rest, kind="actuated")


TAKEN_OVER = {
    "a step that is skipped": (logic(green(NS, next=4), green(NS_LEFT), green(EW)), [NS, EW]),
    "a static program takes its first target": (
        logic(green(NS, next="4 2"), green(NS_LEFT), green(EW)),
        [NS, EW],
    ),
    "an actuated one takes any": (
        logic(green(NS, next="4 2"), green(NS_LEFT), green(EW), kind="actuated"),
        [NS, EW, NS_LEFT],
    ),
    "a delay-based one ignores them": (
        logic(green(NS, next=4), green(NS_LEFT), green(EW), kind="delay_based"),
        [NS, NS_LEFT, EW],
    ),
    "an offset picks one of two loops": (
        logic(green(NS), green(EW, next=0), green(NS_LEFT), green(EW_LEFT, next=4), offset=-50),
        [NS_LEFT, EW_LEFT],
    ),
    "an offset alone starts no program": (
        logic(NO_LEFTS, name="old") + logic(BOTH) + logic(name="old", offset=9),
        [NS, EW],
    ),
    "an all-red that lasts its minDur": (logic(BOTH, step(99, RED, minDur=2), kind="delay_based"), [NS, EW]),
    "a rest in red that any vehicle ends": (resting("a:n or (z:e &lt; 2)"), [NS, EW]),
    "short greens that stretch": (
        logic(step(2, NS, maxDur=40), step(2, EW, maxDur=40), kind="actuated"),
        [NS, EW],
    ),
    "red and yellow": (logic(step(1, "uurruurr"), green(NS), step(1, "rruurruu"), green(EW)), [NS, EW]),
    "blinking arrows": (logic(green("GorrGorr"), green(EW)), ["GorrGorr", EW]),
    "a phase of stop signs": (logic(green(NS), step(9, "rrssrrss")), [NS, "rrssrrss"]),
    "a turn that waits for its foes to be held": (logic(BOTH, green("rgrrrrrr")), [NS, EW, "rgrrrrrr"]),
    "a day plan that only retimes": (
        logic(BOTH) + logic(green(EW, 40), green(NS), name="peak") + day_plan("own", (99, "peak")),
        [NS, EW],
    ),
    "a night flash after the end": (
        logic(BOTH) + logic(step(9, FLASH), name="night") + day_plan("own", (9000, "night")),
        [NS, EW],
    ),
}
LEFT_ALONE = {
    "a later program bans a turn": (
        logic(BOTH) + logic(NO_LEFTS, name="peak") + day_plan("own", (99, "peak")),
        "time-of-day",
    ),
    "a night flash": (
        logic(BOTH) + logic(step(9, FLASH), name="night") + day_plan("own", (99, "night")),
        "time-of-day",
    ),
    "off at night": (logic(BOTH) + day_plan("own", (99, "off")), "switched off for part"),
    "the type off": (logic(BOTH, kind="off"), "switched off"),
    "a flash in every cycle": (logic(BOTH, green(FLASH)), "blinks"),
    "a long start-up": (logic(step(200, RED), green(NS), green(EW, next=1)), "only once"),
    "a turn served once": (logic(green(NS), green("GrrrGrrr"), green(EW, next=2)), "only once"),
    "a program that ends in red": (logic(green(NS, 99), green(EW), step(9, RED, next=4)), "only once"),
    "a red held while a train is near": (resting("!a:train"), "a condition"),
    "a red held by the clock": (
        logic(BOTH, step(2, RED, maxDur=60, earliestEnd=80), kind="actuated"),
        "clock",
    ),
    "shuttle working": (logic(green(NS), step(25, RED), green(EW), step(25, RED)), "long all-reds"),
    "an all-red on call": (
        logic(green(NS), green(EW, next="0 4"), step(25, RED), kind="actuated"),
        "long all-reds",
    ),
    "a meter of two roads": (logic(step(2, NS), step(3, RED), step(2, EW), step(3, RED)), "meters"),
    "a meter of two lanes": (logic(green("Grrrrrrr", 6), step(5, RED), green("rGrrrrrr", 6)), "meters"),
}


@pytest.mark.parametrize("name", TAKEN_OVER)
def test_the_phases_are_those_that_sumo_would_show(case_inputs, tmp_path, name):
    additional, states = TAKEN_OVER[name]
    network = crossroads(case_inputs, tmp_path, additional).read_network()
    assert [([phase.state for phase in light.phases], light.pause) for light in network.lights] == [
        (states, None)
    ]
    assert max(link.all_red_s for link in network.links) <= 2


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_a_program_that_no_controller_could_stand_in_for_is_kept(case_inputs, tmp_path, name):
    additional, reason = LEFT_ALONE[name]
    assert reason in crossroads(case_inputs, tmp_path, additional).read_network().left_alone["C"]


@pytest.mark.parametrize("more", ["", 'refTime="50"', 'period="100"', 'period="100" refTime="50"'])
@pytest.mark.parametrize("begin_s", [0, 30, 230])
def test_a_day_plan_is_followed_as_sumo_follows_it(case_inputs, tmp_path, more, begin_s):
    programs = "".join(logic(step(999, state), name=state) for state in (NS, EW, RED))
    plan = day_plan(NS, (20, EW), (60, RED), more=more)
    inputs = crossroads(case_inputs, tmp_path, programs + plan, begin_s=begin_s, end_s=begin_s + 95)
    play(inputs, Native(), tmp_path)
    read = read_programs(inputs.additional_files, inputs.begin_s, inputs.end_s)["C"]
    shown = dict.fromkeys(state for _, state in signal_log(tmp_path)["C"])
    assert [each.cycles[0][0].state for each in read] == list(shown)


def test_a_day_plan_in_an_included_file_does_not_take_its_light_back(case_inputs, tmp_path):
    plan = logic(BOTH) + logic(green(EW, 40), green(NS), name="peak") + day_plan("own", (50, "peak"))
    (tmp_path / "day.xml").write_text(f"<additional>{plan}</additional>", encoding="utf-8")
    play(crossroads(case_inputs, tmp_path, '<include href="day.xml"/>', end_s=100), Actuated(), tmp_path)
    rows = top_elements(tmp_path / "signals.xml.gz")
    assert {row.get("programID") for row in rows} == {"trafficlab-actuated"}


def test_a_saved_state_names_the_program(case_inputs, tmp_path):
    state = tmp_path / "state.xml"
    state.write_text(
        '<snapshot><tlLogic id="C" programID="own" phase="0" active="1"/></snapshot>', encoding="utf-8"
    )
    programs = logic(BOTH) + logic(NO_LEFTS, name="last")
    inputs = crossroads(case_inputs, tmp_path, programs, options={"load-state": [state]})
    assert [phase.state for phase in inputs.read_network().lights[0].phases] == [NS, EW]


def test_a_light_may_stand_at_a_junction_of_another_type(case_inputs, tmp_path):
    net = case_inputs("all-red-program").net_file.read_text(encoding="utf-8")
    (tmp_path / "a.net.xml").write_text(net.replace('"traffic_light"', '"priority"'), encoding="utf-8")
    assert len(read_network(tmp_path / "a.net.xml").lights[0].phases) == 2


@pytest.mark.parametrize("controller", [MaxPressure, Fixed, Actuated])
def test_a_long_all_red_keeps_its_length_and_its_time(case_inputs, tmp_path, controller):
    steps = green("GgGrGgrr", 30).replace("yyyr", "yyGr"), green(EW, 30).replace("rryy", "rrGy")
    inputs = crossroads(case_inputs, tmp_path, logic(*steps, step(24, "rrGrrrrr"), offset=10))
    assert play(inputs, controller(), tmp_path)["arrived"] == 130
    assert violations(inputs, tmp_path) == []
    changes = pairwise(signal_log(tmp_path)["C"][1:])
    starts_s = [
        at_s for (at_s, state), (until_s, _) in changes if state == "rrGrrrrr" and until_s - at_s >= 24
    ]
    assert starts_s == pytest.approx(list(range(76, 676, 90)), abs=12)
