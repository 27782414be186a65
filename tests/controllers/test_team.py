import json
from itertools import pairwise

import pytest

from tests.llm.episodes import run
from trafficlab.controllers.lookahead import Lookahead
from trafficlab.controllers.max_pressure import MaxPressure
from trafficlab.controllers.team import Team
from trafficlab.errors import InputError
from trafficlab.llm.recording import read_calls
from trafficlab.llm.settings import LLMSettings

ROLES = {"operator", "emergency", "pedestrian"}


@pytest.mark.slow
@pytest.mark.parametrize(("network", "most_calls"), [("tunis", 25)])
def test_an_hour_takes_few_calls_and_helps_evs_and_people(network, most_calls, tmp_path):
    hour = {"network": network, "duration_s": 3600, "name": "emergency"}
    team, base = run(tmp_path, Team(), **hour), run(tmp_path, MaxPressure(), **hour).traffic
    assert len(team.calls) <= most_calls
    assert not any(call.fell_back or call.clipped for call in team.calls)
    assert team.traffic["ev_delay_s"] < 0.6 * base["ev_delay_s"]
    assert team.traffic["ped_wait_s"] < base["ped_wait_s"]
    assert team.traffic["travel_time_s"] < 1.05 * base["travel_time_s"]


@pytest.mark.parametrize("role", sorted(ROLES))
def test_a_role_that_is_off_is_not_called(role, tmp_path):
    assert {call.role for call in run(tmp_path, Team(**{role: False})).calls} == ROLES - {role}


def test_a_prompt_file_replaces_a_roles_own_however_it_was_saved(tmp_path):
    (tmp_path / "mine.txt").write_text("Fais de ton mieux, collègue.\nMerci.\n", "utf-8-sig", newline="\r\n")
    calls = run(tmp_path, Team(prompts={"operator": str(tmp_path / "mine.txt")})).calls
    assert {call.role for call in calls if call.instructions == "Fais de ton mieux, collègue.\nMerci."} == {
        "operator"
    }


@pytest.mark.parametrize(
    ("role", "content", "message"),
    [
        ("operater", b"Hello", "Did you mean operator"),
        ("operator", None, "Cannot read the prompt .*mine"),
        ("operator", b" \n", "is empty"),
        ("operator", "café".encode("cp1252"), "mine is not UTF-8"),
        ("operator", b"x" * 300_000, "over the limit"),
    ],
    ids=range(5),
)
def test_a_bad_prompt_is_named(role, content, message, tmp_path):
    if content:
        (tmp_path / "mine").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Team(prompts={role: str(tmp_path / "mine")})


def test_without_answers_a_team_over_lookahead_is_lookahead(tmp_path):
    capped = run(tmp_path, Team(Lookahead()), LLMSettings("rules", max_calls=0))
    assert {call.outcome for call in capped.calls} == {"max_calls"}
    assert capped.traffic == run(tmp_path, Lookahead()).traffic


def test_the_log_shows_directives_in_force_only_after_the_latency(tmp_path):
    team = Team()
    ran = run(tmp_path, team, LLMSettings("rules", latency_s=7))
    spans = json.loads(json.dumps(team.directive_log()))
    assert {"preempt", "serve_ped"} <= {span["kind"] for span in spans}
    for span in spans:
        call = ran.calls[span["call"]]
        assert span["role"] == call.role
        assert call.time_s + 7 <= span["begin_s"] < span["end_s"] <= 300
    for role in ROLES:
        times_s = [call.time_s for call in ran.calls if call.role == role]
        assert all(later - earlier >= 7 for earlier, later in pairwise(times_s))
    assert any(call.changed_s for call in read_calls(ran.log))
