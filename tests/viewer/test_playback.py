import re

import pytest

from tests.kinds import KINDS, build_kind
from tests.report.lab import find, settings
from tests.support import CASES, blue_lights, copy_folder
from trafficlab.controllers.actuated import Actuated
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.controllers.single import Single
from trafficlab.errors import InputError
from trafficlab.network.xmlfiles import top_elements
from trafficlab.report.pages import viewer_path
from trafficlab.results.catalog import catalog
from trafficlab.sweep.supervisor import run_one
from trafficlab.tools import run_tool
from trafficlab.viewer import choice, playback
from trafficlab.viewer.page import write_viewer


def stored(case, controller, folder, scenario="normal"):
    path = build_kind(case, folder) if case in KINDS else CASES / case / "case.sumocfg"
    return run_one(settings(path, controller, scenario=scenario, duration=150), "any", folder / "out")


def rebuilt(run):
    return playback.rebuild(run, playback.stored_inputs(run), playback.read_signals(run))


@pytest.mark.parametrize(
    ("case", "controller", "scenario"),
    [
        ("short-steps", MaxPressure, "normal"),
        ("short-steps", Actuated, "normal"),
        ("nema", Native, "normal"),
        ("time-of-day", MaxPressure, "normal"),
        ("crossings", Actuated, "pedestrian"),
        ("late-begin", Single, "incident"),
        ("rail-crossing", MaxPressure, "normal"),
        pytest.param("own-emergency", MaxPressure, "normal", marks=blue_lights),
    ],
)
def test_the_rebuilt_trips_are_the_stored_ones(case, controller, scenario, tmp_path):
    run = stored(case, controller, tmp_path, scenario)
    assert write_viewer(run) == ""
    assert run.is_whole()


def test_an_out_whose_path_sumo_would_split_or_decode_runs_and_plays(sumo_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(sumo_path / "cache"))
    run = stored("crossings", MaxPressure, sumo_path / "Smith, J 100%41")
    assert run.result.status == "ok", run.result.error
    assert (run.folder / "sumo.log").exists()
    assert write_viewer(run) == ""


def test_a_program_is_replayed_for_vehicles_that_enter_just_before_its_light(tmp_path):
    path = build_kind("right-on-red", tmp_path)
    routes = path.with_name("case.rou.xml")
    routes.write_text(
        routes.read_text(encoding="utf-8").replace("<flow ", '<flow departPos="-12" departSpeed="13" '),
        encoding="utf-8",
    )
    assert write_viewer(run_one(settings(path, Actuated, scenario="normal"), "any", tmp_path / "out")) == ""


def test_positions_are_those_of_plain_sumo(sumo_path):
    run = stored("crossings", Native, sumo_path)
    run_tool("sumo", "-c", "run.sumocfg", "--fcd-output", sumo_path / "fcd.xml", about="fcd", cwd=run.folder)
    # SUMO names a step by the time at which it began.
    expected = {
        (each.get("id"), float(step.get("time")) + 1): complex(float(each.get("x")), float(each.get("y")))
        for step in top_elements(sumo_path / "fcd.xml")
        for each in step
    }
    tracks, _ = rebuilt(run)
    found = {
        (tracks.travellers[who].id, tracks.times_s[frame]): complex(x, y) / 10
        for who, frame, x, y, _ in tracks.columns().T.tolist()
    }
    assert {each.kind for each in tracks.travellers} == {"car", "walker"}
    assert found == pytest.approx(expected, abs=0.09)


@pytest.mark.slow
def test_edited_inputs_are_noticed_and_said_on_the_page(swept):
    run = find(swept, "mp")
    config = run.folder / "run.sumocfg"
    config.write_text(
        config.read_text(encoding="utf-8").replace('<seed value="0"', '<seed value="7"'), encoding="utf-8"
    )
    assert "rebuilt trips differ" in write_viewer(run)
    assert "This is not the traffic that was scored" in viewer_path(run).read_text(encoding="utf-8")
    (run.folder / "signals.xml.gz").unlink()
    with pytest.raises(InputError, match="is gone or has changed"):
        write_viewer(run)


@pytest.mark.slow
def test_a_large_run_is_sampled_less_often_and_not_built_unasked(swept, monkeypatch):
    run = find(swept, "mp")
    assert choice.representative(catalog(swept))[0].identity.label == "team [local tiny]"
    monkeypatch.setattr(choice, "FIRST_VEHICLE_STEPS", 10)
    assert choice.representative(catalog(swept)) == []
    monkeypatch.setattr(playback, "MOST_POSITIONS", playback.vehicle_seconds(run) / 6.5)
    tracks, difference = rebuilt(run)
    assert tracks.times_s == [*range(0, 120, 7), 120] and not difference


@pytest.mark.slow
def test_runs_are_named_by_folder_hash_or_pattern(swept):
    run, entries = find(swept, "mp", 1), catalog(swept)
    for view in (run.folder.name, f"runs/{run.folder.name}/", run.identity.hash, "*-mp-seed1-*"):
        assert choice.named(swept, entries, view) == [run]
    assert len(choice.named(swept, entries, "all")) == 8


def test_a_light_whose_id_is_markup_plays(tmp_path):
    city = copy_folder(CASES / "crossings", tmp_path / "city")
    net = city / "case.net.xml"
    net.write_text(
        re.sub(r'(tlLogic id| tl)="C"', r'\1="a&lt;b&amp;&quot;c"', net.read_text(encoding="utf-8")),
        encoding="utf-8",
    )
    run = run_one(
        settings(city / "case.sumocfg", MaxPressure, scenario="normal", duration=40), "mp", tmp_path / "out"
    )
    assert list(playback.read_signals(run)) == ['a<b&"c']
    assert write_viewer(run) == ""
