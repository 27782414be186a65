"""Check a run's settings and work out its identity, before anything is simulated."""

import contextlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from trafficlab import redaction
from trafficlab.errors import InputError
from trafficlab.files import file_digest
from trafficlab.fingerprint import code_digest, digest_of
from trafficlab.llm import service as llm_service
from trafficlab.llm.settings import LLMSettings
from trafficlab.network.source import NetworkSettings
from trafficlab.parts import constructors
from trafficlab.results.run_folder import NO_MODEL, Identity, Run
from trafficlab.scenarios.build import build_inputs, check_inputs, input_files
from trafficlab.scenarios.inputs import Inputs
from trafficlab.simulation.world import IDEAL
from trafficlab.sweep import processes
from trafficlab.sweep.facts import ControllerFacts, build_controller, inspect_controller, inspect_events
from trafficlab.sweep.replay import Recordings
from trafficlab.sweep.settings import HANG_S, RunSettings
from trafficlab.sweep.storage import Slot

START_ALLOWANCE = 5
"""Building inputs and loading a network give no sign of life, so they may take this many times `hang_s`."""
_NEVER_S = 7 * 86400.0
_INPUT_OPTIONS = ("net-file", "route-files", "additional-files")


@dataclass(frozen=True)
class PlannedRun:
    settings: RunSettings
    """With `llm` resolved and the network's path absolute."""
    identity: Identity
    config: dict[str, Any]
    """The settings as plain data, for config.yaml."""
    digests: dict[Path, str]
    """The input files as they were when the hash was taken."""
    sources: list[str]
    """The digests of the controller's code."""
    out: Path
    hang_s: float
    recording: Path | None
    slow_start: str
    """What to say if one of its parts first has long work to do, such as compiling."""

    @property
    def uses_model(self) -> bool:
        return self.identity.llm != NO_MODEL

    @property
    def waits_for_server(self) -> bool:
        return self.uses_model and self.settings.llm.remote

    @property
    def longest_s(self) -> float:
        """A generous bound: real time for the traffic, and every call at its deadline."""
        llm = self.settings.llm
        return max(self.settings.duration or 0, 3600) + self.waits_for_server * llm.max_calls * llm.timeout_s

    def slot(self) -> Slot:
        return Slot(self.out, self.identity, self.config, paid=self.waits_for_server)

    def inputs(self) -> Inputs:
        run = self.settings
        return build_inputs(
            run.network, run.scenario, run.demand, run.seed, run.duration, self.out / "inputs"
        )

    def restore_inputs(self, run: Run) -> None:
        """Build again what a reused run's viewer and run.sumocfg need, if it was deleted."""
        if not all(path.is_file() for option in _INPUT_OPTIONS for path in run.named_files(option)):
            self.inputs()


class Planner:
    """Plans many runs, doing each slow check once for all the runs that share it."""

    def __init__(self, out: Path, hang_s: float = HANG_S) -> None:
        self.out = out = out.expanduser().resolve()
        if special := re.search(r":|\$\{", str(out).removeprefix(out.drive)):
            raise InputError(
                f"SUMO cannot use a path with {special[0]!r} in it. Choose another `out` than {out}"
            )
        if out.exists() and not out.is_dir():
            raise InputError(f"out={out} is a file, not a folder")
        if not hang_s > 0:
            raise InputError(f"hang_s must be above 0, not {hang_s}")
        self._hang_s = min(hang_s, _NEVER_S)
        self._known: dict[str, Any] = {}
        redaction.note_keys()

    def plan(self, settings: RunSettings, name: str, overrides: Sequence[str] = ()) -> PlannedRun:
        """`name` is what tables call the controller, and `overrides` what they say was changed."""
        redaction.note_settings([settings.controller, settings.sensing, settings.network.download_url])
        redaction.note_settings(settings.llm.request)
        controller = self._once(self._inspect, settings.controller, settings.sensing)
        sensing = constructors.spelled_out(settings.sensing)
        # It belongs to the arm, so that the kinds pair. The default is left unsaid, in labels and keys alike.
        sensed = [sensing] * (sensing != IDEAL)
        named = [f"sensing={each['name']}" for each in sensed]
        overrides = sorted([*overrides, *named], key=lambda word: word.startswith("sensing."))
        network = settings.network
        if network.path is not None:
            # A linked .sumocfg names its files from where the link is.
            path = Path(network.path).expanduser()
            network = replace(network, path=str(path.parent.resolve() / path.name))
        # A wrong number is refused even where no model is used, but no key or server is needed there.
        llm = self._once(
            _resolve, settings.llm if controller.uses_model else replace(settings.llm, backend="rules")
        )
        # A controller without a model runs once for each seed, and pairs with every repeat of the others.
        repeat = settings.repeat * controller.uses_model
        demand = replace(settings.demand, counts=next(map(str, settings.demand.files), None))
        settings = replace(settings, network=network, demand=demand, llm=llm, repeat=repeat)
        draw = [settings.seed, repeat] if repeat else settings.seed
        store = self.out / "inputs"
        self._once(check_inputs, network, settings.scenario, settings.demand, settings.duration, store)
        if controller.adapts:
            self._once(_check_fit, replace(settings, seed=0), store)
        files = [*self._once(input_files, network), *settings.demand.files]
        events, event_files, slow_events = self._once(inspect_events, settings.scenario)
        digests = {path: file_digest(path) for path in (*files, *event_files, *controller.files)}

        shared = {key: asdict(getattr(settings, key)) for key in ("scenario", "network", "demand", "timing")}
        shared["duration"] = settings.duration and float(settings.duration)  # type: ignore[assignment]
        contents = [digests[path] for path in files]
        # A recording stays usable on a machine that keeps the same network somewhere else.
        portable = shared | {"network": shared["network"] | {"path": None, "download_url": None}}
        portable["demand"] = {key: value for key, value in shared["demand"].items() if key != "counts"}
        arguments = _by_content([controller.config, *sensed] if sensed else controller.config, digests)
        episode_key = digest_of(portable, contents, arguments, draw)
        if settings.co2:  # It moves nobody, so a replay may add it to a recording that had none.
            shared["co2"] = True  # type: ignore[assignment]
        backend, model, recording = (
            (llm.backend, llm.model, None) if controller.uses_model else (NO_MODEL, "", None)
        )
        answers = llm_service.identity(llm) if controller.uses_model else {}
        inherited: dict[str, object] = {}
        if backend == "replay":
            wanted = f"controller={name} scenario={settings.scenario.name} seed={settings.seed}"
            wanted += f" repeat={repeat}" * bool(repeat)
            found = self._once(Recordings, llm.source).find(episode_key, llm, wanted)
            backend, model, recording = found.backend, found.model, found.path
            answers |= {"source": llm.source, "recorded": found.arm}
            overrides, inherited = found.relabel(overrides), found.settings
            digests[recording] = file_digest(recording)
        else:  # A run is not labelled with a model, or any other setting, that had no part in it.
            used = tuple(f"llm.{key}{mark}" for key in answers for mark in "=.")
            overrides = [word for word in overrides if word.startswith(used) or not word.startswith("llm.")]

        # Only the file's name counts, so that a project that was moved is not run, and paid for, again.
        placeless = shared | {"network": shared["network"] | {"path": _network_word(network)}}
        placeless["scenario"] = _by_content(shared["scenario"], digests)
        placeless["demand"] = _by_content(shared["demand"], digests)
        group = digest_of(placeless, settings.simulator, contents, events, code_digest())
        # The recording differs with each seed, so the arm, which spans seeds, knows only who answered.
        arm = digest_of(name, arguments, answers, controller.digest, backend, model)
        run_hash = digest_of(group, arm, draw, recording and digests[recording])
        config = {
            "controller": controller.config,
            "sensing": sensing,
            **shared,
            "simulator": settings.simulator,
            "seed": settings.seed,
        }
        own = [name, controller.config, answers, *sensed]
        words = [_network_word(network), settings.scenario.name, name, f"seed{settings.seed}"]
        words += [f"repeat{repeat}"] * bool(repeat)
        identity = Identity(
            name="-".join([*(re.sub(r"\W", "_", word, flags=re.ASCII)[:40] for word in words), run_hash]),
            controller=name,
            scenario=settings.scenario.name,
            network=network.name,
            seed=settings.seed,
            llm=backend,
            llm_model=model or "",
            overrides=tuple(redaction.redact(list(overrides))),
            hash=run_hash,
            code=code_digest(),
            group=group,
            arm=arm,
            settings_key=digest_of(shared, settings.simulator, own, draw),
            episode_key=episode_key,
            inputs=digest_of(contents),
            repeat=repeat,
        )
        if controller.uses_model:
            config |= {"llm": asdict(llm) | inherited, "repeat": repeat}
        return PlannedRun(
            settings,
            identity,
            redaction.redact(json.loads(json.dumps(config, default=str))),
            digests,
            controller.sources,
            self.out,
            _NEVER_S if settings.simulator == "gui" else self._hang_s,  # Whoever watches may pause it.
            recording,
            f"{controller.slow_start} {slow_events}".strip(),
        )

    def _inspect(self, *configs: dict[str, Any]) -> ControllerFacts:
        try:
            return processes.within(self._hang_s * START_ALLOWANCE, partial(inspect_controller, *configs))
        except TimeoutError as error:
            raise InputError(
                f"Building the controller hung: {error}. If it needs longer, raise hang_s."
            ) from None

    def _once[T](self, function: Callable[..., T], *arguments: Any) -> T:
        key = digest_of(function.__name__, arguments)
        if key not in self._known:
            self._known[key] = function(*arguments)
        return self._known[key]  # type: ignore[no-any-return,unused-ignore]


def _check_fit(world: RunSettings, store: Path) -> None:
    inputs = build_inputs(world.network, world.scenario, world.demand, 0, world.duration, store)
    build_controller(world.controller).adapt(inputs.read_network(), world.timing, inputs.begin_s)


def _by_content(config: Any, digests: dict[Path, str]) -> Any:
    """The config with each input file known by its content, so that moving one runs nothing again."""
    if isinstance(config, dict):
        return {key: _by_content(value, digests) for key, value in config.items()}
    if isinstance(config, list):
        return [_by_content(value, digests) for value in config]
    with contextlib.suppress(TypeError, RuntimeError):  # It is no path.
        return digests.get(Path(config).expanduser().absolute(), config)
    return config


def _resolve(llm: LLMSettings) -> LLMSettings:
    source = llm.source and str(Path(llm.source).expanduser().resolve())
    return llm_service.resolve(replace(llm, source=source))


def _network_word(network: NetworkSettings) -> str:
    return Path(network.path).name.partition(".")[0] if network.path else network.name
