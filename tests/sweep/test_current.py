"""Every output shows what is current, names what differs, and says what is in doubt."""

import csv
import re

import pytest

from tests.model_server import ModelServer
from tests.support import CASES, copy_folder
from trafficlab import fingerprint
from trafficlab.errors import InputError
from trafficlab.report.writer import Choices, Report
from trafficlab.results import frames
from trafficlab.results.catalog import catalog
from trafficlab.results.studies import studies
from trafficlab.sweep import attempt

pytestmark = pytest.mark.slow

DOUBT = "Vehicles stood at light C for 400 s with a free way out."
REASON = "it is a ramp meter"


def page_of(out):
    return Report(out, Choices()).write().read_text(encoding="utf-8")


def standings(lab):
    return sorted((run.data.params["seed"], run.data.tags["standing"]) for run in lab.tracked())


def test_numbers_from_before_an_edit_do_not_stand_in_for_a_sweep_that_was_stopped(lab, tmp_path, monkeypatch):
    source = tmp_path / "edited_controller.py"
    source.write_text(
        "from trafficlab.controllers.max_pressure import MaxPressure\nclass Mine(MaxPressure): ...\n",
        encoding="utf-8",
    )
    monkeypatch.syspath_prepend(tmp_path)
    mine = "controller._target_=edited_controller.Mine"
    assert lab.run(mine, "seed=0,1,2") == 0, lab.text
    source.write_text(source.read_text(encoding="utf-8") + "# edited\n", encoding="utf-8")
    fingerprint._source_digests.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr("trafficlab.sweep.conductor.Sweep._launch_all", lambda *_: None)
        lab.run(mine, "seed=0,1")
    assert [(entry.status, entry.stale) for entry in catalog(lab.out)] == [
        *[("missing", False)] * 2,
        ("ok", True),
    ]
    assert [(row["seed"], row["stale"]) for row in lab.rows()] == [("2", "stale")]
    (study,) = studies(catalog(lab.out))
    assert [arm.label.endswith("(stale)") for arm in study.arms] == [False, True]


def test_an_edited_route_file_parts_old_rows_from_new_until_the_edit_is_undone(lab, tmp_path):
    case = copy_folder(CASES / "crossings", tmp_path / "city")
    city, routes = f"network.path={case / 'case.sumocfg'}", next(case.glob("*.rou.xml"))
    lab.run(city, "seed=0,1")
    lab.run(city, "scenario=emergency", "seed=2")
    text = routes.read_text(encoding="utf-8")
    routes.write_text(text + "<!-- changed -->", encoding="utf-8")
    lab.run(city, "seed=0")
    rows = {row["seed"]: row for row in lab.rows()}
    assert [rows[seed]["stale"] for seed in "012"] == ["", "stale", "stale"]
    assert rows["0"]["group"] != rows["1"]["group"] and rows["0"]["arm"] == rows["1"]["arm"]
    assert standings(lab) == [("0", "current"), ("0", "replaced"), ("1", "stale"), ("2", "stale")]
    assert len({run.info.run_name for run in lab.tracked()}) == 4
    new, old = studies(catalog(lab.out))
    assert (len(new.groups), len(old.groups), old.title) == (1, 2, f"{new.title} (stale)")
    routes.write_text(text, encoding="utf-8")
    lab.run(city, "seed=0")
    assert standings(lab) == [("0", "current"), ("0", "replaced"), ("1", "current"), ("2", "current")]
    assert sum(run.info.run_name.startswith("(") for run in lab.tracked()) == 1


def test_settings_from_an_experiments_file_name_its_section(lab, tmp_path, monkeypatch):
    (tmp_path / "experiment").mkdir()
    files = {
        "a": "duration: 40\ntiming: {yellow_s: 4}",
        "b": "duration: 50\ndefaults: [{override /scenario: emergency}]",
    }
    monkeypatch.setattr("tests.sweep.conftest.PLUGINS", tmp_path)
    city = "network=custom", f"network.path={CASES / 'crossings' / 'case.sumocfg'}", "hydra.launcher.n_jobs=1"
    for name, text in files.items():
        (tmp_path / "experiment" / f"{name}.yaml").write_text(
            f"# @package _global_\n{text}\n", encoding="utf-8"
        )
        assert lab.run(f"experiment={name}", base=city) == 0, lab.text
    titles = [re.sub(r"network.path=\S+ ", "", study.title) for study in studies(catalog(lab.out))]
    assert titles == [
        f"crossings/case.sumocfg duration={s} timing.yellow_s={y}" for s, y in ((40, 4), (50, 3))
    ]


def test_a_model_that_never_answered_is_not_credited(lab):
    with ModelServer(lambda seen: "{}") as server:
        lab.run("controller=single", "llm=local", f"llm.base_url={server.url}", "llm.model=mute")
    lab.run("controller=single", "llm=rules")
    page = page_of(lab.out)
    assert "Calls were answered by rules." in page


def test_doubts_and_lights_left_alone_reach_every_output(lab, monkeypatch):
    run_episode = attempt.run_episode

    def doubted(inputs, controller, *arguments, **options):
        log = run_episode(inputs, controller, *arguments, **options)
        log.left_alone = {"meter": REASON}
        log.doubts = [DOUBT] * (inputs.seed == 1 and type(controller).__name__ == "MaxPressure")
        return log

    monkeypatch.setattr(attempt, "run_episode", doubted)
    words = "controller=mp,native", "seed=0,1"
    assert lab.run(*words) == 0
    assert lab.run(*words) == 0 and "4 reused" in lab.text
    (row,) = [row for row in lab.rows() if row["status"] != "ok"]
    assert (row["status"], row["doubts"], row["left_alone"]) == ("suspect", DOUBT, f"meter: {REASON}")
    assert float(row["delay_s"]) > 0
    (tracked,) = [run for run in lab.tracked() if run.info.run_name.endswith("(suspect)")]
    page = page_of(lab.out)
    with (lab.out / "report" / "comparison.csv").open(encoding="utf-8") as file:
        compared = list(csv.DictReader(file))
    assert {each["verdict"] for each in compared} == {"no verdict: rests on a suspect run"}
    for text in (lab.text, page, str(compared[0]), str(tracked.data.tags)):
        assert DOUBT in text and REASON in text
    assert "no verdict" in lab.text and "no verdict" in page
    assert frames.comparison(lab.out, seed=0)["verdict"].str.startswith("one seed").all()


def test_a_recording_that_was_cut_short_is_not_counted_as_whole(lab):
    lab.run("controller=single")
    (entry,) = catalog(lab.out)
    path = entry.run.folder / "calls.jsonl"
    path.write_bytes(path.read_bytes().partition(b"\n")[0] + b"\n")
    assert "calls.jsonl is gone or has changed" in page_of(lab.out)
    with pytest.raises(InputError, match="has changed"):
        frames.calls(lab.out)
