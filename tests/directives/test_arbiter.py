import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.llm.samples import operator, single
from trafficlab.directives.arbiter import AMOUNTS, LIFETIMES_S, Arrival, InvalidReplyError, Scope, arbitrate
from trafficlab.directives.types import Proposal

SCOPE = Scope({0: 2, 5: 3}, {(0, 0): Arrival("a", 1, 130, (1,)), (0, 5): Arrival("a", 9, 101, (0, 2))})
numbers = st.integers(-50, 100) | st.integers()
proposals = st.builds(
    Proposal,
    st.sampled_from(list(AMOUNTS)),
    st.sampled_from([0, 5]),
    st.integers(0, 1),
    numbers,
    numbers,
    st.just(0),
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(proposals, max_size=8))
def test_whatever_is_accepted_is_within_limits_and_every_change_is_counted(asked):
    directives, clipped = arbitrate(asked, SCOPE, "role", 3, 100)
    places = [(each.kind, each.light, each.phase if each.kind == "bias" else None) for each in directives]
    assert len(set(places)) == len(places)
    for each in directives:
        assert AMOUNTS[each.kind][0] <= each.amount <= AMOUNTS[each.kind][1]
        assert 100 <= each.begin_s < each.end_s
        if each.kind == "preempt":
            assert each.phase in SCOPE.arrivals[0, each.light].phases
        else:
            assert each.end_s - each.begin_s <= LIFETIMES_S[each.kind][1]
    wanted = [(p.kind, p.light, p.phase, p.amount, p.kind != "preempt" and p.for_s) for p in asked]
    granted = [
        (d.kind, d.light, d.phase, d.amount, d.kind != "preempt" and d.end_s - 100) for d in directives
    ]
    assert bool(clipped) == (wanted != granted)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(
    st.lists(proposals, max_size=3),
    st.sampled_from(
        [
            Proposal("bias", 1, 0),
            Proposal("hold", 0, 2),
            Proposal("hold", 0, -1),
            Proposal("preempt", 0, 1, ev=4),
        ]
    ),
)
def test_one_unknown_name_voids_the_reply(good, bad):
    with pytest.raises(InvalidReplyError):
        arbitrate([*good, bad], SCOPE, "role", 0, 100)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "null",
        "{}",
        '{"directives":{}}',
        "[" * 100_000,
        '{"directives":[{"kind":"preempt"}]}',
        '{"phases":[true]}',
    ],
    ids=lambda reply: reply[:20],
)
def test_a_reply_of_the_wrong_form_is_invalid(reply):
    for request in (operator(), single()):
        with pytest.raises(InvalidReplyError):
            request.judge(reply, 0, 0)
