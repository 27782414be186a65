import pytest

from pipelines.inspect import InspectSettings, show
from tests.kinds import build_kind
from tests.report.lab import MARKUP, with_marked_up_street
from tests.support import CASES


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


def test_a_wrong_file_is_named(inspect):
    status, text = inspect(CASES / "crossings" / "case.rou.xml")
    assert status == 2 and "case.rou.xml holds <routes>" in text


def test_the_page_has_the_map_the_phases_and_the_breaches(inspect, tmp_path, page):
    path = with_marked_up_street(tmp_path / "city")
    before = sorted(path.parent.iterdir())
    page.goto(inspect(path)[1].split()[-1])
    assert sorted(path.parent.iterdir()) == before
    assert page.locator(".phase").count() == 2
    assert f"{MARKUP}, eastbound: " in page.locator(".phases").text_content()
    assert "green before the junction cleared" in page.inner_text("#breaches")
    assert page.locator("polyline.walk").count() == 4
    canvas = page.locator("#map canvas").last
    x, y = page.evaluate("junctions.filter(({ id }) => id === 'W').flatMap(({ x, y }) => map.toPixels(x, y))")
    canvas.hover(position={"x": x, "y": y})
    assert page.inner_text(".tip") == "junction W"
    canvas.hover(position={"x": x + 30, "y": y + 3})
    assert page.inner_text(".tip") == MARKUP
    canvas.click(position=dict(zip("xy", page.evaluate("map.marks[0].at"), strict=True)))
    assert page.url.endswith("#light-0") and not page.locator("img").count()

    page.goto(inspect(build_kind("two-index-crossing", tmp_path).with_name("case.net.xml"))[1].split()[-1])
    assert {12, 13} <= set(page.evaluate("data.map.signals.C.filter((s) => s[1]).map((s) => s[0])"))
