import re
from dataclasses import replace

import pytest

from pipelines.inspect import InspectSettings, show
from tests.kinds import build_kind
from tests.report.lab import MARKUP, with_marked_up_street
from tests.support import CASES, network_of
from trafficlab.network.timing import Timing
from trafficlab.report.light_facts import light_facts
from trafficlab.tools import run_tool


@pytest.fixture
def inspect(command, tmp_path):
    def run(path, *words):
        place = "network=custom", f"network.path={path}", f"out={tmp_path / 'out'}"
        return command("inspect", InspectSettings, show, *place, *words)

    return run


@pytest.mark.parametrize(
    ("case", "words", "expected"),
    [
        ("no-yellow-program", (), "missing or short yellow"),
        ("never-green-link", (), "a signal that is never green"),
        ("all-red-program", (), "no fault"),
        ("all-red-program", ("timing.all_red_s=4",), "green before the junction cleared"),
        ("rail-crossing", (), "Left alone: X: a rail signal"),
        ("crossings", ("network.leave_alone=[C]",), "Left alone: C: listed in network.leave_alone"),
        ("crossings", ("network.leave_alone=[C]",), "With no light to control"),
        ("late-begin", (), "its own traffic, from 25200 s"),
    ],
)
def test_the_terminal_says_what_was_understood(inspect, case, words, expected):
    status, text = inspect(CASES / case / "case.sumocfg", *words)
    assert status == 0 and expected in text, text


def test_a_map_with_no_light_is_drawn_so_that_its_junctions_can_be_named(inspect, sumo_path):
    run_tool("netgenerate", "--grid", "--grid.number=2", "-o", sumo_path / "plain.net.xml", about="grid")
    status, text = inspect(sumo_path / "plain.net.xml")
    assert status == 0 and "With no light to control" in text
    (page,) = (sumo_path / "out" / "inspect").glob("*.html")
    assert '"A0":' in page.read_text(encoding="utf-8")


def test_a_green_that_gains_priority_is_not_said_to_start(case_inputs):
    network = network_of(case_inputs("crossings"))
    link = next(link for link in network.links if link.movements and link.foes)
    foe = next(network.links[n] for n in link.foes if network.links[n].movements)

    def state(own, theirs):
        return "".join({link.index: own, foe.index: theirs}.get(n, "r") for n in range(len(network.links)))

    program = ((state("g", "G"), 20), (state("G", "y"), 9), (state("y", "r"), 5), (state("r", "r"), 5))
    light = replace(network.lights[0], program=program, phases=())
    (breach,) = light_facts(replace(network, lights=(light,)), 0, Timing()).breaches
    assert breach[:2] == (20, "priority before the junction cleared")
    assert breach.foes[0].endswith(f"(signal {foe.index})")


def test_a_wrong_file_is_named(inspect):
    status, text = inspect(CASES / "crossings" / "case.rou.xml")
    assert status == 2 and "case.rou.xml holds <routes>" in text


def address(ending):
    return next(word for word in ending[1].split() if word.startswith("file:"))


@pytest.mark.slow
def test_the_page_has_the_map_the_phases_and_the_breaches(inspect, tmp_path, page):
    path = with_marked_up_street(tmp_path / "city")
    before = sorted(path.parent.iterdir())
    page.goto(address(inspect(path)))
    assert sorted(path.parent.iterdir()) == before
    assert page.locator(".phase").count() == 2
    assert f"{MARKUP}, eastbound: " in page.locator(".phases").text_content()
    assert "green before the junction cleared" in page.inner_text("#breaches")
    assert re.search(
        r"\d s\s+green before.*eastbound: .*signal.*bound: .*signal", page.inner_text("#breaches"), re.S
    )
    drawing = page.locator(".phase button").first
    small_px = drawing.bounding_box()["width"]
    drawing.click()
    assert drawing.bounding_box()["width"] > 2 * small_px and drawing.locator(".number").count()
    assert "edge NC" in drawing.text_content()
    assert page.locator("polyline.walk").count() == 4
    canvas = page.locator("#map canvas").last
    x, y = page.evaluate("junctions.filter(({ id }) => id === 'W').flatMap(({ x, y }) => map.toPixels(x, y))")
    canvas.hover(position={"x": x, "y": y})
    assert page.inner_text(".tip") == "junction W"
    x, y = page.evaluate("map.toPixels(...data.map.lanes.find((lane) => lane[3].length > 9)[2][0])")
    canvas.hover(position={"x": x + 30, "y": y})
    assert page.inner_text(".tip") == MARKUP
    scale, top = page.evaluate("[map.scale, scrollY]")
    page.mouse.wheel(0, 40)
    page.wait_for_function(f"() => scrollY > {top}")
    assert page.evaluate("map.scale") == scale and "NC" in page.evaluate(
        "map.names.map((name) => name.street)"
    )
    canvas.click(position=dict(zip("xy", page.evaluate("map.marks[0].at"), strict=True)))
    assert page.url.endswith("#light-0") and not page.locator("img").count()

    page.goto(address(inspect(build_kind("two-index-crossing", tmp_path).with_name("case.net.xml"))))
    assert {12, 13} <= set(page.evaluate("data.map.signals.C.filter((s) => s[1]).map((s) => s[0])"))
