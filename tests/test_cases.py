"""Each row of cases/checks.csv gives the range of a column of results.csv under each of its controllers."""

import csv

import pytest

from tests.support import CASES, play
from trafficlab.controllers.actuated import Actuated
from trafficlab.controllers.fixed import Fixed
from trafficlab.controllers.lookahead import Lookahead
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.native import Native
from trafficlab.controllers.team import Team

CONTROLLERS = {
    "native": Native,
    "fixed": Fixed,
    "actuated": Actuated,
    "mp": MaxPressure,
    "lookahead": Lookahead,
    "team": Team,
}
with (CASES / "checks.csv").open(encoding="utf-8") as file:
    CHECKS = [
        pytest.param(row, controller, id=f"{row['name']}-{row['column']}-{controller}")
        for row in csv.DictReader(file)
        for controller in row["controllers"].split(",")
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("check", "controller"), CHECKS)
def test_a_case_is_within_its_range(case_inputs, tmp_path, check, controller):
    metrics = play(case_inputs(check["name"]), CONTROLLERS[controller](), tmp_path)
    assert float(check["least"]) <= metrics[check["column"]] <= float(check["most"]), check["what"]
