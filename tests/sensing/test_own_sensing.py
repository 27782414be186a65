import pytest

from tests.support import ROOT
from tests.sweep.conftest import empty_store, lab, new_lab  # noqa: F401
from trafficlab.results import frames

MINE = "--config-dir", str(ROOT / "docs" / "examples")


@pytest.mark.slow
def test_a_users_sensing_is_swept_and_paired_with_ideal(lab):  # noqa: F811
    assert lab.run(*MINE, "sensing=ideal,fog") == 0, lab.text
    assert lab.run(*MINE, "sensing=fog", "sensing.sight_m=200") == 0, lab.text
    runs = frames.runs(lab.out)
    ideal, foggy, clear = (runs.iloc[n] for n in runs.overrides.fillna("").str.len().argsort())
    assert [run.sensing for run in (ideal, foggy, clear)] == ["ideal", "fog", "fog"]
    assert ideal.delay_s == clear.delay_s != foggy.delay_s
    assert (runs.group.nunique(), runs.arm.nunique()) == (1, 3)
    assert clear.overrides.endswith("sensing=fog sensing.sight_m=200")


def test_a_wrong_setting_is_refused_before_anything_runs(lab):  # noqa: F811
    assert lab.run(*MINE, "sensing=fog", "sensing.sigth_m=9") == 2
    assert "There is no setting sensing.sigth_m. Did you mean sight_m?" in lab.text
