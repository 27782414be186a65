import random
from functools import lru_cache

from trafficlab.detections import Detections, Devices
from trafficlab.parts.checks import check_range
from trafficlab.sensing.base import Truth
from trafficlab.sensing.detecting import Detecting
from trafficlab.sensing.streets import Streets


class Probes(Detecting):
    """Connected vehicles report all that `ideal` knows of them. Nothing is known of the others.

    Args:
        share: Of the vehicles that are connected. Those at one share are connected at every higher one.
    """

    def __init__(self, share: float = 0.2, miss_rate: float = 0.0, delay_s: float = 0.0) -> None:
        super().__init__(miss_rate, delay_s)
        self.share = check_range("sensing.share", share, 0, 1)

    def install(self, truth: Truth, streets: Streets) -> Devices:
        seed, share = self.setup.seed, self.share
        self._connected = lru_cache(100_000)(
            lambda name: random.Random(f"probe {seed} {name}").random() < share
        )
        return Devices(probe_share=share)

    def detect(self, truth: Truth, nothing: Detections) -> Detections:
        return nothing._replace(reports=self.not_missed(truth.reports(self._connected)))
