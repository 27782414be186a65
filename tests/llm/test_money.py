"""No answer is paid for twice, and a command never passes its cap."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import pytest

from tests.llm.samples import ask_each, operator, reviews, settings_for
from tests.model_server import completion
from trafficlab.llm.ledger import CapReachedError, Ledger
from trafficlab.llm.settings import LLMSettings

PRICE = {"input_usd_per_mtok": 10, "output_usd_per_mtok": 10}


@pytest.fixture
def ask(tmp_path):
    """Asks in a new episode of one `out`."""
    numbers = count()
    return lambda settings, requests, **sharing: ask_each(
        settings, tmp_path / str(next(numbers)), requests, out=tmp_path, **sharing
    )


def test_caps_timeouts_and_prices_change_without_paying_again(serve, ask):
    server = serve(["ok", "prose", "truncated", "ok"])
    first = ask(LLMSettings("anthropic", max_calls=4), reviews(6))
    other = LLMSettings("anthropic", timeout_s=7, max_cost_usd=3, latency_s=2, **PRICE)
    second = ask(other, reviews(6))
    assert len(server.requests) == 6
    assert [call.reused for call in second] == [True] * 4 + [False] * 2
    assert [(c.reply, c.outcome) for c in second[:4]] == [(c.reply, c.outcome) for c in first[:4]]
    assert {call.delay_s for call in second} == {2}
    assert [call.outcome for call in ask(LLMSettings("anthropic", max_calls=1), reviews(2))] == [
        "ok",
        "max_calls",
    ]


def test_an_odd_failure_recurs_in_its_own_episode_so_that_later_answers_still_fit(serve, ask):
    server = serve(["ok", "html", *["ok"] * 9])
    first = ask(LLMSettings("anthropic"), reviews(6), episode="one")
    again = ask(LLMSettings("anthropic", max_cost_usd=2), reviews(6), episode="one")
    assert [call.outcome for call in again] == [call.outcome for call in first]
    assert (first[1].outcome, len(server.requests)) == ("bad_response", 6)
    assert ask(LLMSettings("anthropic"), reviews(6), episode="other")[1].outcome == "ok"


def test_another_model_request_or_repeat_is_asked_afresh(serve, ask):
    server = serve()
    settings = settings_for("openai", server, temperature=1.0)
    ask(settings, [operator()])
    assert ask(replace(settings, temperature=1), [operator(time_s=5)])[0].reused
    changes = {"model": "b", "temperature": 0.5, "request": {"top_p": 1}, "base_url": f"{server.url}/b/v1"}
    for name, value in changes.items():
        ask(replace(settings, **{name: value}), [operator()])
    ask(
        settings,
        [operator(queue=4), operator(0, "incident"), replace(operator(), instructions="You are the other.")],
    )
    ask(settings, [operator()], repeat=1)
    assert len(server.requests) == 1 + len(changes) + 3 + 1


def test_another_path_of_a_gateway_is_another_service(serve, ask, monkeypatch, tmp_path):
    server = serve()
    for path, reused in (("/t0ken-one", False), ("/t0ken-two", False), ("/t0ken-one/", True)):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url + path)
        assert ask(LLMSettings("anthropic"), [operator()])[0].reused == reused


def test_a_failure_or_a_damaged_answer_is_asked_again_and_a_useless_one_only_by_a_degraded_run(
    serve, ask, tmp_path
):
    serve(["html", "prose", "ok"])
    settings = LLMSettings("anthropic")
    ask(settings, reviews(3))
    assert [call.reused for call in ask(settings, reviews(3))] == [False, True, True]
    calls = ask(settings, reviews(3), degraded=True)
    assert [(call.outcome, call.reused) for call in calls] == [("ok", True), ("ok", False), ("ok", True)]
    next(tmp_path.glob("answers/*/*.json")).write_bytes(b"")
    assert sum(call.reused for call in ask(settings, reviews(3))) == 2


def test_episodes_that_ask_the_same_at_once_pay_once(serve, ask):
    server = serve(delay_s=0.2)
    with ThreadPoolExecutor(4) as pool:
        episodes = list(pool.map(lambda _: ask(settings_for("openai", server), reviews(2)), range(4)))
    assert len(server.requests) == 2
    assert sum(call.reused for calls in episodes for call in calls) == 6


class Till:
    """Bills each request as a provider would. One that it then fails is billed for the longest reply."""

    def __init__(self, failure=None):
        self.failure, self.usd, self.answered, self._lock = failure, 0.0, [], threading.Lock()
        self._numbers, self._arrivals, self._second = count(), count(), threading.Event()

    def __call__(self, seen):
        if next(self._arrivals):
            self._second.set()
        self._second.wait(15)  # So two calls overlap, however slow the machine is.
        with self._lock:
            fails = self.failure and next(self._numbers) % 3 == 2
            usage = {
                "prompt_tokens": seen.size // 4,
                "completion_tokens": seen.body["max_tokens"] if fails else 400,
            }
            self.usd += sum(usage.values()) * 10 / 1e6
            if not fails:
                self.answered.append(seen.prompt)
        return self.failure if fails else completion(seen, usage)


@pytest.mark.parametrize("failure", [None, "drop", "gateway_timeout"])
def test_six_episodes_stop_under_the_commands_cap_and_go_on_from_there(failure, serve, ask, tmp_path, hasty):
    server = serve(till := Till(failure), delay_s=0.02)

    def command(name, cap_usd):
        (tmp_path / name).mkdir()
        settings = settings_for("openai", server, max_total_usd=cap_usd, **PRICE)
        with ThreadPoolExecutor(6) as pool:
            questions = ([operator(queue=(episode, n)) for n in range(9)] for episode in range(6))
            return [pool.submit(ask, settings, each, command=tmp_path / name) for each in questions]

    assert any(isinstance(each.exception(), CapReachedError) for each in command("low", 0.2))
    assert 0.1 < till.usd <= Ledger(tmp_path / "low").spent_usd() + 1e-9 <= 0.2
    assert server.most_at_once > 1
    assert all(len(each.result()) == 9 for each in command("high", 5))
    assert len(till.answered) == len(set(till.answered))


@pytest.mark.parametrize("failure", ["drop", "gateway_timeout"])
def test_each_retry_counts_against_an_episodes_cap(failure, serve, log, hasty):
    server = serve(failure)
    calls = ask_each(settings_for("openai", server, max_cost_usd=0.13, **PRICE), log, reviews(6))
    worst_usd = sum(seen.size + seen.body["max_tokens"] for seen in server.requests) * 10 / 1e6
    assert 0.09 < worst_usd <= 0.13
    assert sum(call.lost for call in calls) == len(server.requests)
    assert calls[-1].outcome == "max_cost_usd"


def test_a_longer_limit_of_the_users_is_reserved_for(serve, log):
    settings = settings_for("openai", serve(), request={"max_tokens": 200_000}, **PRICE)
    assert ask_each(settings, log, [operator()])[0].outcome == "max_cost_usd"


def test_what_a_dead_worker_held_counts_as_spent_and_blocks_nobody(tmp_path):
    ledger = Ledger(tmp_path)
    assert ledger.hold("dead", 0.6, for_s=0.3, cap_usd=1)
    assert not ledger.hold("next", 0.6, for_s=9, cap_usd=1)
    time.sleep(0.3)
    with pytest.raises(CapReachedError, match=r"spent \$0\.6000"):
        ledger.hold("next", 0.6, for_s=9, cap_usd=1)
