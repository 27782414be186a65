"""A trained policy as a controller. It needs NumPy only; training is in `trafficlab.rl`."""

from trafficlab.controllers.rl.controller import Learned

__all__ = ["Learned"]
