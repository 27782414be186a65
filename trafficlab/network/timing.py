"""The safety times that the shield enforces."""

from dataclasses import dataclass

from trafficlab.errors import InputError


@dataclass
class Timing:
    name: str = "default"
    min_green_s: float = 5.0
    yellow_s: float = 3.0
    all_red_s: float = 1.0
    max_red_s: float = 120.0
    """The longest that a vehicle or a person waits at a red."""
    walk_speed_mps: float = 1.2
    keep_program_clearances: bool = True
    """Whether a program's own yellow or all-red is used where it is the longer one."""

    def __post_init__(self) -> None:
        for key in ("min_green_s", "yellow_s", "max_red_s", "walk_speed_mps"):
            if not getattr(self, key) > 0:
                raise InputError(f"timing.{key} must be above 0, not {getattr(self, key)}")
        if not self.all_red_s >= 0:
            raise InputError(f"timing.all_red_s must be 0 or more, not {self.all_red_s}")


RESCO = Timing("resco", min_green_s=7.0, all_red_s=0.0, keep_program_clearances=False)
