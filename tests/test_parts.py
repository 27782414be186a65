from trafficlab.controllers.team import Team
from trafficlab.parts import preload_all, slow_starts
from trafficlab.team.roles.operator import Operator


def test_a_part_inside_another_is_preloaded_and_announced():
    loaded = []

    class Slow(Operator):
        preload = classmethod(loaded.append)
        slow_start = classmethod(lambda _: "Warming up.")

        def instructions(self):
            return "Operate."

    team = Team(roles={"first": Slow(), "second": Slow()})
    assert slow_starts(team) == "Warming up."
    preload_all(team)
    assert loaded == [Slow, Slow]
