"""The one loop that every controller runs in."""

import math
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

import numpy as np

from trafficlab.controllers.base import Controller, Program, Setup
from trafficlab.errors import TrafficlabError
from trafficlab.network.model import Network
from trafficlab.network.store import readable_by_sumo
from trafficlab.network.timing import Timing
from trafficlab.network.xmlfiles import seconds
from trafficlab.observation import Observation, Requests
from trafficlab.safety.shield import Shield
from trafficlab.scenarios.inputs import Inputs
from trafficlab.sensing.base import Sensing
from trafficlab.sensing.ideal import Ideal
from trafficlab.simulation.backends import Sumo, Turnover, direct
from trafficlab.simulation.counted import write_counted
from trafficlab.simulation.doubts import Watch
from trafficlab.simulation.flows import turning_flows_vph
from trafficlab.simulation.log import EpisodeLog
from trafficlab.simulation.options import keep_outputs, sumo_arguments
from trafficlab.simulation.roster import take_roster
from trafficlab.simulation.sampler import Sampler
from trafficlab.simulation.sensing import Sensors
from trafficlab.simulation.truth import SumoTruth

if TYPE_CHECKING:
    from trafficlab.llm.model import Model

_FOREVER_S = 1e7


class Simulation:
    """SUMO on the inputs, advanced a second at a time. SUMO's output goes to `folder`, if there is one.

    Without a `watch`, the log holds no queues, delays or doubts.
    """

    def __init__(
        self,
        inputs: Inputs,
        folder: Path | None,
        simulator: str = "libsumo",
        *,
        take_over: Sequence[str] = (),
        programs: str | None = None,
        watch: Watch | None = None,
        co2: bool = False,
    ) -> None:
        self.inputs = inputs
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="trafficlab-")))
            arguments = sumo_arguments(inputs, scratch, take_over, programs, folder is not None, co2)
            log = readable_by_sumo((folder or scratch).absolute()) / "sumo.log"
            self._sumo = Sumo(simulator, arguments, log)
            self._outputs = (scratch, folder) if folder else None
            stack.callback(self._sumo.close)
            self.api = self._sumo.api
            step_s = self.api.simulation.getDeltaT()
            self.tick_s = round(math.ceil(round(1 / step_s, 6)) * step_s, 3)
            self.time_s: float = self.api.simulation.getTime()
            self.log = EpisodeLog(self.time_s, self.time_s, list(take_over))
            self._sampler = Sampler(self.api, self.log, watch, inputs.stand_in_type)
            self._lights = direct(self.api, "trafficlight", "setRedYellowGreenState", "setPhaseDuration")
            self._shown: set[str] = set()
            self.done = False
            self._stack = stack.pop_all()

    def show(self, light: str, state: str) -> None:
        """Set a light's signals until further notice."""
        if light not in self._shown:
            # SUMO discards a vehicle that enters too fast to stop at a signal which no phase gives priority.
            # So the program behind our states keeps a second phase, never reached, with all that have it.
            self._shown.add(light)
            lights = self.api.trafficlight
            name = lights.getProgram(light)
            own = next(logic for logic in lights.getAllProgramLogics(light) if logic.programID == name)
            columns = zip(*(phase.state for phase in own.phases), strict=True)
            priority = "".join("G" if "G" in column else "r" for column in columns)
            phases = [lights.Phase(_FOREVER_S, each) for each in (state, priority)]
            lights.setProgramLogic(light, lights.Logic("online", 0, 0, phases))
        self._lights.setRedYellowGreenState(light, state)
        self._lights.setPhaseDuration(light, _FOREVER_S)

    def step(self) -> Turnover:
        self.time_s = min(round(self.time_s + self.tick_s, 3), self.inputs.end_s)
        turnover = self._sumo.advance(self.time_s)
        self._sampler.tick(self.time_s, turnover)
        empty = self.inputs.until_empty and not self.api.simulation.getMinExpectedNumber()
        if empty or self.time_s >= self.inputs.end_s:
            self._sampler.finish(self.time_s)
            self.log.roster = take_roster(self.api, self.inputs)
            self.done = True
        return turnover

    def close(self) -> None:
        with self._stack:
            self._sumo.close()
            if self.done and self._outputs:
                keep_outputs(*self._outputs)
                if self.inputs.survey:
                    write_counted(self.inputs.survey, self.time_s, *self._outputs)
                self._outputs = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self.close()


class Episode(Simulation):
    """A simulation whose lights are sensed, and driven through the shield: `observe`, `advance`, repeat.

    Its `sensing` has been started.
    """

    def __init__(
        self,
        inputs: Inputs,
        network: Network,
        timing: Timing,
        folder: Path | None,
        simulator: str = "libsumo",
        *,
        sensing: Sensing | None = None,
        sampled: bool = True,
        co2: bool = False,
    ) -> None:
        self._sensing = sensing or Ideal()
        self._seen: Observation | None = None
        lights = [light.id for light in network.lights]
        watch = Watch(network, timing) if sampled else None
        super().__init__(inputs, folder, simulator, take_over=lights, watch=watch, co2=co2)
        self._sensors = Sensors(self.api, network, inputs.incidents, self.time_s, self.tick_s)
        self._shield = Shield(network, timing, self.time_s, self._sensors)
        self.truth = SumoTruth(self.api, inputs, self._sensors, self._shield.signals)
        for guard in self._shield.guards:
            self.show(guard.light.id, guard.state)

    def observe(self, motion: bool = True) -> Observation:
        if self._seen is None or not self._sensing.has_memory:
            self._seen = self._sensing.observe(self.truth, motion)
        return self._seen

    def advance(self, requests: Sequence[int] | Requests) -> None:
        """Run one second. It need not have been observed."""
        shield, now_s = self._shield, self.time_s
        if self._sensing.has_memory:
            self.observe()
        self._seen = None
        if not isinstance(requests, Requests):
            if not isinstance(requests, list | tuple | range | np.ndarray):
                raise TrafficlabError(
                    f"decide() must return a list with a phase for each light, not {requests!r:.60}"
                )
            requests = Requests(requests)
        for light, state in shield.step(now_s, requests, self._sensors.waiting):
            self.show(light, state)
        turnover = self.step()
        self._sensors.follow(self.time_s, turnover)
        if self.done:
            self.log.overrides = shield.overrides
            self.log.stuck_delay_s = sum(guard.stuck_delay_s for guard in shield.guards)


def run_episode(
    inputs: Inputs,
    controller: Controller,
    timing: Timing,
    folder: Path | None,
    *,
    simulator: str = "libsumo",
    sensing: Sensing | None = None,
    model: Model | None = None,
    on_tick: Callable[[float], None] | None = None,
    co2: bool = False,
) -> EpisodeLog:
    """Run a controller to the end, leaving tripinfo.xml.gz, signals.xml.gz and sumo.log in `folder`."""
    network = controller.adapt(inputs.read_network(), timing, inputs.begin_s)
    flows = cache(partial(turning_flows_vph, inputs))
    step_s = seconds(str(inputs.options.get("step-length", "")), 1.0)
    facts = inputs.notices if model and model.backend == "oracle" else ()
    # Set here too, in case a controller's own `start` does not keep it.
    controller.setup = Setup(network, timing, inputs.seed, inputs.begin_s, flows, model, step_s, facts)
    controller.start(controller.setup)
    if isinstance(controller, Program):
        programs = controller.programs()
        take_over = [light.id for light in network.lights] if programs else []
        watch = Watch(network, timing)
        with Simulation(
            inputs, folder, simulator, take_over=take_over, programs=programs, watch=watch, co2=co2
        ) as simulation:
            while not simulation.done:
                simulation.step()
                if on_tick:
                    on_tick(simulation.time_s)
    else:
        if sensing:
            sensing.start(controller.setup)
        with Episode(inputs, network, timing, folder, simulator, sensing=sensing, co2=co2) as simulation:
            while not simulation.done:
                simulation.advance(controller.decide(simulation.observe(controller.senses_motion)))
                if on_tick:
                    on_tick(simulation.time_s)
    log = simulation.log
    log.lights = [light.id for light in network.lights]
    log.left_alone = {light: why for light, why in network.left_alone.items() if not why.startswith("a rail")}
    return log
