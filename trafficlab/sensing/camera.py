from trafficlab import detections
from trafficlab.detections import Detections, Devices, Sighting
from trafficlab.observation import SENSING_RANGE_M
from trafficlab.parts.checks import check_range
from trafficlab.sensing.base import Truth
from trafficlab.sensing.detecting import Detecting
from trafficlab.sensing.streets import Streets


class Camera(Detecting):
    """One on each approach sees lane, position and speed, and counts the walkers who wait.

    Args:
        range_m: How far up the road it sees.
    """

    counts_walkers = True

    def __init__(self, range_m: float = 80.0, miss_rate: float = 0.0, delay_s: float = 0.0) -> None:
        super().__init__(miss_rate, delay_s)
        self.range_m = check_range("sensing.range_m", range_m, 10, SENSING_RANGE_M)

    def install(self, truth: Truth, streets: Streets) -> Devices:
        self._starts_m = {
            lane: zone.start_m
            for lane, zone in streets.zones.items()
            if zone.start_m - streets.lanes[lane].length_m < self.range_m
        }
        return Devices(
            cameras=tuple(detections.Camera(each.edge, self.range_m) for each in streets.approaches)
        )

    def detect(self, truth: Truth, nothing: Detections) -> Detections:
        starts_m, position_m, range_m = self._starts_m, truth.position_m, self.range_m
        seen = [
            Sighting(lane, distance_m, truth.speed_mps(vehicle))
            for vehicle, lane in truth.whereabouts()
            if lane in starts_m and (distance_m := starts_m[lane] - position_m(vehicle)) <= range_m
        ]
        if faulty := self.faulty(nothing.time_s):
            streets = self.streets
            seen = [each for each in seen if streets.zones[each.lane].approach not in faulty]
            stuck = (streets.approaches[camera] for camera in faulty if faulty[camera])
            seen += [Sighting(lane, 1.0, 0.0) for approach in stuck for lane in approach.lanes]
        return nothing._replace(sightings=self.not_missed(seen))
