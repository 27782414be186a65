"""Timing sheets: how they are read, refused and run."""

from itertools import pairwise

import pytest

from tests.support import CASES, play, signal_log, violations
from trafficlab import evaluate
from trafficlab.controllers.plan import Plan
from trafficlab.errors import InputError
from trafficlab.network.timing import Timing
from trafficlab.plans.sheet import read_plan, write_plan
from trafficlab.sheets import write_beside_edits

HEADER = "light,cycle_s,offset_s,movements,green_s,clearance_s\n"
CLEAN = (
    HEADER + "C,60,17,(NBL) NBT (NBR) (SBL) SBT (SBR),20,4\nC,60,17,(EBL) EBT (EBR) (WBL) WBT (WBR),32,4\n"
)


@pytest.fixture
def read(case_inputs, tmp_path):
    def run(text, case="crossings", encoding="utf-8"):
        (tmp_path / "plan.csv").write_bytes(text.encode(encoding))
        return read_plan(tmp_path / "plan.csv", case_inputs(case).read_network(), Timing(), 0)[1]

    return run


def facts(cycles):
    return [(cycle.order.phases, cycle.greens_s, cycle.offset_s) for cycle in cycles]


def greens_s(history, index):
    """When each green of a signal began, and how long it lasted."""
    shown = [(time_s, state[index] in "Gg") for time_s, state in history]
    turns_s = [time_s for (_, was), (time_s, now) in pairwise(shown) if was != now]
    turns_s = turns_s[shown[0][1] :]
    return [(begin_s, end_s - begin_s) for begin_s, end_s in zip(turns_s[::2], turns_s[1::2], strict=False)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace(",", ";").replace(";20;", ";20,0;").replace("\n", "\r\n;;;;;\r\n"), "utf-8-sig"),
        ("Café corner, evening\n\n" + CLEAN.replace("C,60", '="C",60 s') + ",,,Total,52,8\n", "cp1252"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace("clearance_s", "all_red_s,Notes").replace(",4\n", ",1,2024\n"), "utf-8"),
        (
            "Junction,Cycle (s),Offset,Phase,Green,Yellow,All-red\nc,60,77,NB + SB,20,3,1\n,,,eb wb,32,3,1",
            "utf-8",
        ),
        (
            'light,cycle,offset,movements,green\nC,60,17,"northbound, southbound through",20\nC,,,EBT WBT,32',
            "utf-8",
        ),
    ],
)
def test_a_sheet_is_read_as_people_save_and_type_it(read, text, encoding):
    assert facts(read(text, encoding=encoding)) == facts(read(CLEAN)) == [((0, 1), (20, 32), 17)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("C,60,0,NB SB,20,4\nC,60,0,EB WB,30,4", r"row 2: .* is 60 s, but .* add up to 58 s"),
        ("C,60,0,NB SB,50,4\nC,60,0,EB WB,2,4", r"row 3: the green is 2 s, and the safety rules need"),
        ("C,60,0,NB SB,22,2\nC,60,0,EB WB,32,4", r"row 2: the clearance is 2 s"),
        ("C,60,0,NB SB,20,4\nC,60,0,EB WB NBT,32,4", r"row 3: .*NBT.* conflict"),
        ("C,60,0,NB SB,20,4\nC,60,0,EB,32,4", r"row 3: no phase of light 'C' releases .*WBT"),
        ("C,200,0,NB SB,20,4\nC,200,0,EB WB,172,4", r"row 2: .* then waits 180 s"),
        ("C,60,0,NB SB,20,4\nC,70,0,EB WB,32,4", r"row 3: the cycle is 70 s, but 60 s in row 2"),
        ("D,60,0,NB SB,20,4", r"row 2: there is no light 'D'. The nearest are 'C'"),
        ("C,60,0,NBU,20,4", r"row 2: light 'C' has no movement 'NBU'. It has NBL NBT"),
        ("C,60,0,NB SB,soon,4\nC,60,0,EB WB,32,4", r"row 2: green must be a number"),
        ("C,60,0,NB SB,20,4\nC;60;0;EB WB;32;4", r"row 3: it is all one cell"),
        ("C,60,0,NB SB,56,4", r"row 2: no phase of light 'C' releases .*WBT"),
        ("C,60,0,NB SB,20,4.5\nC,60,0,EB WB,31,4.5", r"row 2: the clearance is 4.5 s, .* whole seconds"),
        ("C,60,0,NB SB,20,4\nC,60,0,EBL EBT WB,32,4", r"row 3: EBL is protected, .* Write \(EBL\)"),
        ("", "no row under its header"),
    ],
)
def test_a_wrong_or_unsafe_sheet_is_refused_with_its_row(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + rows)


@pytest.mark.parametrize(
    ("title", "other", "message"),
    [
        ("offset_s", "ofset_s", "numbers under 'ofset_s'"),
        ("offset_s", "Offset (%)", "gives the offset in '%'"),
        ("clearance_s\n", "clearance_s\n,s,%,,s,s\n", "gives the offset in '%'"),
    ],
)
def test_an_unknown_column_or_unit_is_refused(read, title, other, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN.replace(title, other))


def test_a_clearance_must_hold_its_yellow(read):
    with pytest.raises(InputError, match="row 2: a clearance of 4 s cannot hold the yellow of 5 s"):
        read(CLEAN.replace("clearance_s", "clearance_s,yellow_s").replace(",4\n", ",4,5\n"))


@pytest.mark.parametrize("then", ["EBT WBT (WBL)", "EBT WBT (EBL) (WBL)"])
def test_a_left_without_brackets_is_protected_and_nobody_walks_across_it(read, then):
    (cycle,) = read(HEADER + f"C,80,0,EBL,6,4\n,,,{then},34,4\n,,,NB SB,28,4")
    state, for_s = next(cycle.steps())
    assert (state.replace("r", ""), for_s) == ("G", 6)


def test_a_sweep_refuses_it_before_any_run(tmp_path):
    (tmp_path / "plan.csv").write_text(CLEAN.replace("20,4", "21,4"), encoding="utf-8")
    with pytest.raises(InputError, match="row 2"):
        plan = {"_target_": "plan", "file": str(tmp_path / "plan.csv")}
        evaluate(plan, network=CASES / "crossings/case.sumocfg", out=tmp_path, quiet=True)
    assert not list(tmp_path.glob("runs/*"))


@pytest.mark.parametrize("case", ["tunis", "joined-lights", "long-all-red", "scramble", "odd-ids", "nema"])
def test_the_networks_own_plan_is_read_back_as_written(case_inputs, tmp_path, case):
    network, cycles = read_plan(None, case_inputs(case).read_network(), Timing(), 0)
    write_plan(network, cycles, tmp_path / "own.csv")
    assert facts(read_plan(tmp_path / "own.csv", network, Timing(), 0)[1]) == facts(cycles)


def test_sumo_shows_the_sheets_greens_at_its_offset(case_inputs, tmp_path):
    """With an order of phases, and a clearance, that the light's own program does not have."""
    inputs = case_inputs("all-red-program", duration_s=400)
    (tmp_path / "plan.csv").write_text(
        HEADER + "C,80,17,NB,12,8\nC,,,EB WB,30,\nC,,,SB,20,", encoding="utf-8"
    )
    play(inputs, Plan(str(tmp_path / "plan.csv")), tmp_path)
    assert violations(inputs, tmp_path) == []
    ways = {link.movements[0].from_edge: link.index for link in inputs.read_network().links}
    for edge, begin_s, green_s in ("SC", 17, 12), ("WC", 37, 30), ("NC", 72, 20):
        shown = greens_s(signal_log(tmp_path)["C"], ways[edge])[1:]
        assert {(at_s % 80, for_s) for at_s, for_s in shown} == {(begin_s, green_s)}


@pytest.mark.parametrize("offset_s", [17, 18])
def test_a_light_without_spare_green_gets_into_step(case_inputs, tmp_path, offset_s):
    inputs = case_inputs("all-red-program", duration_s=160)
    (tmp_path / "plan.csv").write_text(HEADER + f"C,20,{offset_s},NB SB,5\nC,,,EB WB,5", encoding="utf-8")
    play(inputs, Plan(str(tmp_path / "plan.csv")), tmp_path)
    assert violations(inputs, tmp_path) == []
    index = next(link.index for link in inputs.read_network().links if link.movements[0].from_edge == "SC")
    shown = greens_s(signal_log(tmp_path)["C"], index)[-3:]
    assert {(at_s % 20, for_s) for at_s, for_s in shown} == {(offset_s, 5)}


@pytest.mark.parametrize(("green_s", "is_written"), [(50, False), (51, True)])
def test_an_own_plan_that_the_rules_have_changed_says_so(case_inputs, tmp_path, caplog, green_s, is_written):
    network = case_inputs("all-red-program").read_network()
    Plan().adapt(network, Timing(), 0)
    assert not caplog.text
    timing = Timing(min_green_s=green_s, max_red_s=200)
    write_plan(*read_plan(None, network, timing, 0), tmp_path / "own.csv")
    Plan(str(tmp_path / "own.csv") if is_written else None).adapt(network, timing, 0)
    assert f"s becomes {2 * green_s + 10} s" in caplog.text


def test_a_sheet_that_was_filled_in_is_not_written_over(tmp_path):
    def write(path):
        path.write_text("blank", encoding="utf-8")

    first = write_beside_edits(tmp_path / "plan.csv", write)
    assert write_beside_edits(first, write) == first
    first.write_text("mine", encoding="utf-8")
    assert (
        write_beside_edits(first, write).name == "plan-2.csv" and first.read_text(encoding="utf-8") == "mine"
    )


@pytest.mark.parametrize(("green_s", "warned"), [(70, False), (105, True)])
def test_a_red_that_the_shield_may_end_early_gets_a_warning(case_inputs, tmp_path, caplog, green_s, warned):
    (tmp_path / "plan.csv").write_text(
        HEADER + f"C,{green_s + 20},0,NB SB,10\nC,,,EB WB,{green_s}", encoding="utf-8"
    )
    Plan(str(tmp_path / "plan.csv")).adapt(case_inputs("all-red-program").read_network(), Timing(), 0)
    assert ("reds of up to 115 s (at C)" in caplog.text) == bool(caplog.text) == warned
