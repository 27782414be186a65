"""A user's own event, from their folder and through the command."""

import pytest

from tests.support import ROOT
from tests.sweep.conftest import _own_environment, empty_store, lab, new_lab  # noqa: F401
from trafficlab import configs
from trafficlab.errors import InputError
from trafficlab.results import frames
from trafficlab.scenarios.messages import read_messages
from trafficlab.scenarios.settings import ScenarioSettings

MINE = ROOT / "docs" / "examples"


def test_a_users_event_runs_beside_a_shipped_one(lab):  # noqa: F811
    assert lab.run("--config-dir", str(MINE), "scenario=market", base=["duration=120"]) == 0, lab.text
    trips = frames.trips(lab.out, scenario="market")
    assert sorted(trips[trips.type == "lorry"].id) == ["deliveries_0", "deliveries_1", "deliveries_2"]
    assert list(trips[trips.kind == "ev"].id) == ["ev_0"]
    _, happenings = read_messages(lab.out / lab.rows()[0]["run_dir"] / "messages.json")
    assert {each.kind for each in happenings} == {"deliveries", "emergency"}


def test_a_file_with_one_of_our_names_takes_nothing_from_ours(tmp_path):
    (tmp_path / "scenario").mkdir()
    (tmp_path / "scenario" / "closure.yaml").write_text("profile: {0: 2}", encoding="utf-8")
    assert ScenarioSettings(**configs.choice("scenario", "closure", [tmp_path])).parts() == []
    assert len(ScenarioSettings("closure", profile={0: 2}).parts()) == 1


def test_the_keys_add_change_and_remove_events():
    (blockage,) = ScenarioSettings("emergency", emergency_vehicles=0, incidents=2, incident_s=90).parts()
    assert (blockage.places, blockage.for_s) == (2, 90)
    assert ScenarioSettings(incident_s=90).parts() == []


@pytest.mark.parametrize(
    ("event", "message"),
    [
        ({"kind": "crwd"}, "Did you mean crowd"),
        ({"kind": "crowd", "peple": 3}, r"scenario\.events\.0\.peple\. Did you mean people"),
        ({"_target_": "trafficlab.controllers.native.Native"}, "which is no .*Event"),
    ],
)
def test_a_wrong_event_is_named(event, message):
    with pytest.raises(InputError, match=message):
        ScenarioSettings("mine", events=[event]).parts()
