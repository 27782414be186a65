"""What cameras, loops and probes have in common: misses, delay, faults, and the estimator behind them."""

import math
import random
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import ClassVar

from trafficlab.compiling.cached import compiling_note
from trafficlab.controllers.base import Setup
from trafficlab.detections import Detections, Devices
from trafficlab.observation import Observation, Walkers
from trafficlab.parts.checks import check_range
from trafficlab.sensing.base import Sensing, Truth
from trafficlab.sensing.estimator import Estimator, compiled_in, compiled_second
from trafficlab.sensing.streets import Streets

LONGEST_DELAY_S = 30


class Detecting(Sensing):
    """A kind that detects only what its devices could, and leaves the rest to the estimator.

    Args:
        miss_rate: The chance that any one reading is lost.
        delay_s: How long readings take to arrive. It is rounded up to whole seconds.
    """

    counts_walkers: ClassVar[bool] = False
    """If not, they press a button."""

    def __init__(self, miss_rate: float = 0.0, delay_s: float = 0.0) -> None:
        self.miss_rate = check_range("sensing.miss_rate", miss_rate, 0, 0.9)
        self.delay_s = check_range("sensing.delay_s", delay_s, 0, LONGEST_DELAY_S)

    @classmethod
    def preload(cls) -> None:
        compiled_second()

    @classmethod
    def slow_start(cls) -> str:
        return compiling_note("the estimator", compiled_in())

    def start(self, setup: Setup) -> None:
        super().start(setup)
        self.random = random.Random(f"sensing {setup.seed}")
        self.estimator: Estimator | None = None
        self._on_the_way: deque[tuple[Detections, tuple[Walkers, ...]]] = deque()
        self._faulty: list[tuple[float, float, bool, list[int]]] = []

    @abstractmethod
    def install(self, truth: Truth, streets: Streets) -> Devices:
        """Called in the first second."""

    @abstractmethod
    def detect(self, truth: Truth, nothing: Detections) -> Detections:
        """This second's readings, filled into `nothing`."""

    def not_missed[T](self, readings: Sequence[T]) -> Sequence[T]:
        if not self.miss_rate:
            return readings
        return [each for each in readings if self.random.random() >= self.miss_rate]

    def faulty(self, now_s: float) -> dict[int, bool]:
        """The loops or cameras that do not work now, and whether each is stuck on rather than dead."""
        active = (fault for fault in self._faulty if fault[0] <= now_s < fault[1])
        return {device: stuck for _, _, stuck, devices in active for device in devices}

    def observe(self, truth: Truth, motion: bool) -> Observation:
        estimator, bare = self.estimator or self._install(truth), truth.bare()
        walkers = bare.walkers if self.counts_walkers else tuple(w._replace(people=1) for w in bare.walkers)
        self._on_the_way.append((self.detect(truth, Detections(bare.time_s, self._devices)), walkers))
        detections = None
        if len(self._on_the_way) > math.ceil(self.delay_s):
            detections, walkers = self._on_the_way.popleft()
        return estimator.estimate(bare._replace(walkers=walkers if detections else (), detections=detections))

    def _install(self, truth: Truth) -> Estimator:
        setup = self.setup
        self.streets = streets = Streets(setup.network, truth.lanes())
        self._devices = devices = self.install(truth, streets)._replace(miss_rate=self.miss_rate)
        places = [streets.approaches[streets.zones[loop.lane].approach].road for loop in devices.loops]
        roads = {approach.edge: approach.road for approach in streets.approaches}
        places += [roads[camera.edge] for camera in devices.cameras]
        harmed: set[int] = set()
        for number, fault in enumerate(truth.faults):
            there = [n for n, road in enumerate(places) if not fault.edges or {*road} & {*fault.edges}]
            random.Random(f"fault {number} {setup.seed}").shuffle(there)
            there.sort(key=harmed.__contains__)  # Two faults of a tenth harm a fifth.
            chosen = there[: math.ceil(round(fault.share * len(there), 6))]
            harmed.update(chosen)
            self._faulty.append((fault.begin_s, fault.end_s, fault.stuck, chosen))
        self.estimator = Estimator(setup.network, streets, devices, setup.turning_flows_vph())
        return self.estimator
