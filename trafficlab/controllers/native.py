"""The network's own signal programs, untouched."""

from trafficlab.controllers.base import Program


class Native(Program):
    pass
