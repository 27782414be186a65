import json
import os
from dataclasses import replace

import pytest

from tests.recordings import trial
from tests.released.archives import unpacked
from tests.report.lab import HOSTILE, MARKUP, find
from trafficlab.controllers.team import Team
from trafficlab.llm.recording import read_calls
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.source import NetworkSettings
from trafficlab.network.xmlfiles import top_elements
from trafficlab.report.pages import viewer_path
from trafficlab.results import frames
from trafficlab.results.reading import VERDICTS, readings
from trafficlab.results.run_folder import all_runs
from trafficlab.scenarios.settings import ScenarioSettings
from trafficlab.sweep.plan import PlannedRun
from trafficlab.sweep.settings import RunSettings
from trafficlab.sweep.supervisor import run_one
from trafficlab.viewer.page import write_viewer
from trafficlab.viewer.playback import read_signals, rebuild, stored_inputs

pytestmark = pytest.mark.slow

COLOUR_OF_EV = """() => {
  const ev = viewer.followed();
  const [x, y] = viewer.map.toPixels(ev.x - 2 * Math.sin(ev.heading), ev.y - 2 * Math.cos(ev.heading));
  return [...viewer.map.canvas.getContext("2d").getImageData(x, y, 1, 1).data];
}"""
WHERE_TO_CLICK = """(n) => {
  const { timeline } = viewer;
  const [rowPx, choice] = timeline.rows.flatMap((row) => row.spans.map((span) => [row.top, span.choice]))[n];
  timeline.holder.scrollTop = rowPx - 30;
  viewer.draw();
  const { left, right, top, bottom } = timeline.targets.find((each) => each.choice === choice);
  const { x, y } = timeline.canvas.getBoundingClientRect();
  return [x + (left + right) / 2, y + (top + bottom) / 2, choice];
}"""
WHAT_SHOWS = """() => {
  const ringed = viewer.map.marks.find((mark) => mark.ringed);
  const centred = ringed && Math.hypot(ringed.box.x - viewer.map.x, ringed.box.y - viewer.map.y) < 1;
  const text = (selector) => document.querySelector(selector)?.textContent ?? "";
  return [viewer.timeS, centred ? ringed.light : null, text("#details .card"), text("#details")];
}"""
SHOWS_LONG_WORDS = """({ children: [time, kind] }) => {
  [time.textContent, kind.textContent] = ["57600 s", "detector_fault"];
  return [time, kind].every((cell) => cell.scrollWidth <= cell.clientWidth);
}"""
VIEW = """() => [
  [viewer.map.x, viewer.map.y, 100 * viewer.map.scale], viewer.timeS, viewer.chosen,
  ...["speed", "window", "follow"].map((id) => byId(id).value), byId("details").textContent,
]"""


def open_viewer(page, run, fragment=""):
    assert write_viewer(run) == ""
    page.goto("about:blank")
    page.goto(viewer_path(run).as_uri() + fragment)
    page.wait_for_selector("body[data-ready]")


def click_everything(page, run):
    """Click each bar and dot with the mouse, and hold what opens against the run's own files."""
    page.set_viewport_size({"width": 1280, "height": 720})
    open_viewer(page, run, "#window=Infinity")
    calls, rows, (messages, events) = run.calls(), run.directives(), run.messages()
    events = [each for each in events if each["kind"] != "emergency"]
    evs = {
        trip.id: trip
        for trip in frames.trips(run.folder).query("kind == 'ev' and depart_s >= 0").itertuples()
    }
    count = page.evaluate("viewer.timeline.rows.flatMap((row) => row.spans).length")
    assert count >= len(calls) + len(rows) + len(messages) + len(events)
    texts = []
    for number in range(count):
        x, y, choice = page.evaluate(WHERE_TO_CLICK, number)
        page.mouse.click(x, y)
        time_s, light, card, text = page.evaluate(WHAT_SHOWS)
        texts.append(text)
        if "bar" in choice:
            row = rows[choice["bar"]]
            assert (time_s, light) == (row["begin_s"], row["light"])
            asked = (
                calls[row["call"]].directives[row["number"]]["asked"] if "number" in row else row["ev"] or ""
            )
            parts = row["kind"], asked, f"by {row['role']} [", f"in call {row['call']},"
            assert all(part in card for part in (*parts, f"from {row['begin_s']:g} s to {row['end_s']:g} s"))
        elif "call" in choice:
            call = calls[choice["call"]]
            assert time_s == call.time_s and not card and f"Call {call.number} at" in text
            assert all(part in text for part in (call.prompt, call.reply or "", call.error, *call.clipped))
        elif "message" in choice:
            assert f"Message {choice['message']} at" in text and messages[choice["message"]]["text"] in text
        elif (event := choice["event"]) < len(events):
            assert f"Event: {events[event]['kind']}" in text and time_s == events[event]["begin_s"]
        elif "Event: EV" in text:
            trip = evs.pop(page.evaluate("viewer.followed().id"))
            assert f"It lost {trip.delay_s:.1f} s" in text and time_s == trip.depart_s + 1
        else:
            assert "Event: incident" in text
    assert not evs
    assert not page.locator("img").count()
    return "\n".join(texts)


def test_every_bar_and_dot_of_an_emergency_run_opens_its_own_entry(tmp_path, page):
    settings = RunSettings(
        {"_target_": Team},
        scenario=ScenarioSettings("emergency"),
        network=NetworkSettings("tunis"),
        llm=LLMSettings("rules"),
        duration=240,
    )
    run = run_one(settings, "team", tmp_path)
    assert "carried on by code" in click_everything(page, run)
    for call in (call for call in run.calls() if call.role == "emergency"):
        assert all(each["ev"] in call.prompt for each in call.directives)

    page.set_viewport_size({"width": 1024, "height": 600})
    page.reload()
    page.wait_for_selector("body[data-ready]")
    for part in ("html", "#timeline"):
        assert page.locator(part).evaluate("(part) => part.scrollHeight <= part.clientHeight")


def test_every_message_and_event_of_a_dispatch_run_opens_beside_what_came_of_it(dispatched, page):
    run = find(dispatched, "team [oracle]")
    text = click_everything(page, run)
    assert (
        HOSTILE in text and "corridor at light" in text and "not a language model" in page.inner_text("aside")
    )
    found = readings(run)
    assert {"right", "left"} <= {each.verdict for each in found}
    for number, (_, verdict) in enumerate(found):
        page.locator("#log button.message").nth(number).click()
        assert f"Verdict: {VERDICTS[verdict]}." in page.inner_text("#details")
        answers = [each for call in run.calls() for each in call.directives if each["message"] == number]
        assert page.locator("#details .directive").count() == len(answers)
    (convoy,) = [each["travellers"] for each in run.messages()[1] if each["event"] == found[0].notice.event]
    trips = frames.trips(run.folder)
    page.locator("#log button.message").first.click()
    assert f"lost {trips[trips.id.str.startswith(convoy)].delay_s.mean():.1f} s" in page.inner_text(
        "#details"
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a forked episode gets the trial's own inputs")
def test_the_replay_of_a_real_models_recording_is_explained(tmp_path, monkeypatch, page):
    recorded = read_calls(trial.RECORDING)
    options = {each.tag: each.get("value") for each in top_elements(trial.INPUTS.config)}
    inputs = replace(trial.INPUTS, options=options | trial.INPUTS.options)
    monkeypatch.setattr(PlannedRun, "inputs", lambda _: inputs)
    settings = RunSettings(
        {"_target_": Team, "base": {"_target_": trial.MostVehicles}},
        network=NetworkSettings("custom", str(trial.INPUTS.config)),
        llm=LLMSettings("replay", source=str(trial.RECORDING)),
        seed=trial.INPUTS.seed,
    )
    run = run_one(settings, "team", tmp_path)
    assert len(run.calls()) == len(recorded), run.result.error
    text = click_everything(page, run)
    assert all(part in text for part in (recorded[0].model, *(call.reply or "" for call in recorded)))
    assert "language model" not in page.inner_text("aside")


def test_a_real_models_run_of_release_0_1_on_a_users_city_is_explained_too(tmp_path, page):
    (run,) = all_runs(unpacked("smollm2", tmp_path))
    text = click_everything(page, run)
    assert any(call.clipped for call in run.calls())
    assert all(
        part in text for part in ("SmolLM2", "Fell back (invalid)", "Event: incident", "planned for ev_")
    )
    assert page.locator("#slider-events i[title^=incident]").count() == 1

    page.set_viewport_size({"width": 1024, "height": 600})
    page.evaluate("byId('timeline').scrollTop = 1e4; viewer.draw()")
    last_px = page.evaluate(
        "(({top, height}) => top + height - byId('timeline').scrollTop)(viewer.timeline.rows.at(-1))"
    )
    canvas = page.locator("#timeline canvas").bounding_box()
    assert last_px <= canvas["height"] and canvas["y"] + canvas["height"] <= 600
    for part in ("html", "#controls", "#counts"):
        assert page.locator(part).evaluate("(part) => part.scrollWidth <= part.clientWidth")


def test_the_keys_work_wherever_the_focus_is_and_the_address_brings_the_view_back(swept, page):
    run = find(swept, "team [rules]")
    open_viewer(page, run, "#call=length&t=x&map=1&directive=0&speed=9")
    assert page.inner_text("#clock") == "0 s"
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "play"
    for holder in ("#follow", "#speed", "#log button"):
        page.locator(holder).first.focus()
        before_s = page.evaluate("viewer.timeS")
        page.keyboard.press("Shift+ArrowRight")
        assert page.evaluate("viewer.timeS") == round(before_s) + 10
        for playing in (True, False):
            page.keyboard.press("Space")
            assert page.evaluate("viewer.playing") == playing
    assert page.input_value("#speed") == "5" and page.evaluate("viewer.chosen") is None

    for key in ("Home", "j", "j", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate("viewer.chosen.bar") == 1 and page.locator("#details .card").count() == 1
    before_m = page.evaluate("viewer.map.x")
    for key in ("d", "+"):
        page.keyboard.press(key)
    assert page.evaluate("viewer.map.x") > before_m
    page.select_option("#window", "120")
    page.wait_for_function("() => !viewer.address.timer")
    (place, *view), address = page.evaluate(VIEW), page.url
    page.goto("about:blank")
    page.goto(address)
    page.wait_for_selector("body[data-ready]")
    assert page.evaluate(VIEW) == [pytest.approx(place, abs=0.1, rel=1e-3), *view]
    page.evaluate("location.hash = 't=51&call=0'")
    page.wait_for_selector("#clock:text-is('51 s')")
    assert "Call 0 at" in page.inner_text("#details")


def test_the_viewer_plays_a_run_and_explains_its_calls(swept, page):
    run = find(swept, "team [local tiny]")
    open_viewer(page, run)
    assert "degraded" in page.inner_text("header") and "equal the stored" in page.inner_text("#check")

    page.locator("#time").fill("80")
    signals = read_signals(run)
    tracks, _ = rebuild(run, stored_inputs(run), signals)
    rows = [row for row in tracks.columns().T.tolist() if tracks.times_s[row[1]] == 80]
    expected = {tracks.travellers[who].id: complex(x, y) / 10 for who, _, x, y, _ in rows}
    found = {each["id"]: complex(each["x"], each["y"]) for each in page.evaluate("viewer.travellers")}
    assert expected and found == pytest.approx(expected)
    assert page.evaluate("viewer.traffic.stateAt('C', 80)") == [s for t, s in signals["C"] if t <= 80][-1]

    page.select_option("#follow", index=1)
    assert page.evaluate(COLOUR_OF_EV) == [0xE8, 0x11, 0x2D, 0xFF]
    page.select_option("#speed", "60")
    page.click("#play")
    page.wait_for_selector("#clock:text-is('120 s')")

    calls = read_calls(run.folder / "calls.jsonl")
    assert page.locator("#log button.call").count() == len(calls)
    assert page.eval_on_selector("#log button", SHOWS_LONG_WORDS)
    invalid = next(call for call in calls if call.fell_back)
    page.locator("#log button.call").nth(invalid.number).click()
    assert page.inner_text("#clock") == f"{invalid.time_s:g} s"
    assert page.text_content("#details .prompt") == invalid.prompt
    assert json.loads(page.text_content("#details .reply")) == {"say": MARKUP}
    assert "Fell back (invalid)" in page.inner_text("#details") and not page.locator("img").count()

    open_viewer(page, find(swept, "mp"), "#t=33")
    assert page.inner_text("#clock") == "33 s" and "Event: EV" in page.inner_text("#details")
    page.keyboard.press("Home")
    assert "no calls" in page.inner_text("#details")
    assert not page.inner_text("#time-of-day")
    page.evaluate("Object.assign(viewer, { beginS: 57600, timeS: 57661 }).draw()")
    assert page.inner_text("#time-of-day") == "16:01:01"
