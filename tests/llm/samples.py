"""One request for each role, with no simulation behind it."""

from trafficlab.llm.model import open_model
from trafficlab.llm.roles.emergency import ArrivalRow, EmergencyRequest
from trafficlab.llm.roles.operator import OperatorRequest, PhaseRow
from trafficlab.llm.roles.pedestrian import CrossingRow, PedestrianRequest
from trafficlab.llm.roles.single import ChoiceRow, SingleRequest
from trafficlab.llm.settings import LLMSettings


def operator(time_s=0.0, trigger="review", queue=3):
    rows = (PhaseRow(4, 0, "N+S", queue, 12, 50, 0), PhaseRow(4, 1, "E+W", 1, 5, 50, 0))
    return OperatorRequest(time_s, trigger, rows, ())


def emergency(time_s=0.0):
    return EmergencyRequest(time_s, "ev", (ArrivalRow(0, 2, 30, 1, (1,), 0, False),), (("ev7", 9, 2),))


def pedestrian(time_s=0.0):
    return PedestrianRequest(time_s, "wait", (CrossingRow(3, 2, 20, 5, 0),))


def single(time_s=0.0):
    rows = (ChoiceRow(0, 0, True, 1, 4, 0, None), ChoiceRow(0, 1, False, 3, 0, 0, None))
    return SingleRequest(time_s, "cadence", rows)


def settings_for(backend, server, **options):
    return LLMSettings(backend, base_url=server.url if backend == "local" else None, **options)


def ask_each(settings, log, requests, **options):
    with open_model(settings, log, **options) as model:
        for request in requests:
            model.ask([request])
    return model.calls
