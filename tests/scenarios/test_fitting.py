import pytest

from tests.support import CASES
from trafficlab.network.roads import read_roads
from trafficlab.scenarios import trial
from trafficlab.scenarios.capacity import carried_routes
from trafficlab.scenarios.config import lane_data

NET = CASES / "crossings" / "case.net.xml"


def test_a_fitting_that_was_stopped_runs_no_finished_trial_again(tmp_path, monkeypatch):
    roads, begun = read_roads(NET, (), 0), []
    routes = [(edges, 2 * vph) for edges, vph in carried_routes(roads)]

    def stopped_in_the_second(options, folder, label, doing):
        begun.append(doing)
        if len(begun) == 2:
            raise KeyboardInterrupt
        return lane_data(options, folder, label, doing)

    whole = trial.thin_jammed(routes, roads, NET, tmp_path / "whole", "the case")
    monkeypatch.setattr(trial, "lane_data", stopped_in_the_second)
    with pytest.raises(KeyboardInterrupt):
        trial.thin_jammed(routes, roads, NET, tmp_path / "stopped", "the case")
    assert trial.thin_jammed(routes, roads, NET, tmp_path / "stopped", "the case") == whole != routes
    assert [doing.split("trial ")[1][0] for doing in begun[:3]] == ["1", "2", "2"]
