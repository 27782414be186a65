import json

from tests.recordings.trial import RECORDING, TRAFFIC, run
from trafficlab.llm import accounting
from trafficlab.llm.settings import LLMSettings


def test_the_recording_of_a_real_model_replays_to_the_same_traffic_and_totals(tmp_path):
    traffic = run(LLMSettings("replay"), tmp_path, replay=RECORDING)
    recorded, replayed = accounting.read_calls(RECORDING), accounting.read_calls(tmp_path / "calls.jsonl")
    assert traffic == json.loads(TRAFFIC.read_text())
    assert accounting.metrics(replayed) == accounting.metrics(recorded)
    assert accounting.answered_by(replayed) == ("local", "SmolLM2-360M-Instruct")
    assert set(accounting.by_role(replayed)) == {"operator", "emergency", "pedestrian"}
