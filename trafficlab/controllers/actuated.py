"""SUMO's own gap-based actuated logic, on programs rebuilt with the shield's clearances."""

import math
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from itertools import pairwise

from trafficlab.controllers.base import Program
from trafficlab.network.changes import Changes


class Actuated(Program):
    """Each light cycles through its phases, and holds a green while its detectors see traffic.

    Args:
        max_gap_s: A green ends when no vehicle has been detected for this long.
        detector_gap_s: How far before the stop line the detectors lie, in seconds at the speed limit.
        max_green_s: The longest green. It is less where the cycle would pass the longest red.
    """

    def __init__(
        self, max_gap_s: float = 2.0, detector_gap_s: float = 1.5, max_green_s: float = 50.0
    ) -> None:
        self.max_gap_s = max_gap_s
        self.detector_gap_s = detector_gap_s
        self.max_green_s = max_green_s

    def programs(self) -> str:
        root = ET.Element("additional")
        for number, light in enumerate(self.setup.network.lights):
            logic = ET.SubElement(
                root, "tlLogic", id=light.id, type="actuated", programID="trafficlab-actuated"
            )
            # With a jam threshold, a vehicle that stands on a detector stops extending the green.
            settings = {"max-gap": self.max_gap_s, "detector-gap": self.detector_gap_s, "jam-threshold": 10}
            for key, value in settings.items():
                ET.SubElement(logic, "param", key=key, value=str(value))
            steps = list(self._steps(Changes(self.setup.network, number, self.setup.timing)))
            greens = sum(extends for _, _, extends in steps)
            # Nobody waits through their own green, so the cycle may pass the limit by one extension.
            spare_s = self.setup.timing.max_red_s - sum(duration_s for _, duration_s, _ in steps)
            extension_s = max(0, spare_s // max(greens - 1, 1))
            for state, least_s, extends in steps:
                duration_s = math.ceil(round(least_s / self.setup.step_s, 6)) * self.setup.step_s
                phase = ET.SubElement(logic, "phase", state=state, duration=f"{duration_s:g}")
                if extends:
                    longest_s = max(duration_s, min(self.max_green_s, duration_s + extension_s))
                    phase.attrib |= {"minDur": f"{duration_s:g}", "maxDur": f"{longest_s:g}"}
        return ET.tostring(root, encoding="unicode")

    def _steps(self, changes: Changes) -> Iterator[tuple[str, float, bool]]:
        """One cycle as (state, seconds, whether traffic may extend it)."""
        min_green_s = self.setup.timing.min_green_s
        for number, phase in enumerate(changes.light.phases):
            change = changes.between(number, (number + 1) % len(changes.steady))
            green_s = min_green_s
            if walks := changes.walks[number]:
                yield phase.state, min_green_s, False
                green_s = max(1, *(changes.clearance_s(w) - change.needs_clear_s.get(w, 0) for w in walks))
            yield changes.steady[number], green_s, bool(phase.links)
            for stage, following in pairwise(change.stages):
                yield stage.state, following.after_s - stage.after_s, False
            # The next phase's walk signals, or the phase after it, may cross what is still clearing.
            if slow_s := max(change.slow_to_clear_s.values(), default=0):
                yield change.stages[-1].state, slow_s - change.stages[-1].after_s, False
