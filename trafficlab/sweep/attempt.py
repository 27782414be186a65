"""One attempt at a run, in this process: build the inputs, simulate, score and fill the draft folder."""

import json
import random
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from trafficlab.errors import FatalError, InputError
from trafficlab.files import file_digest
from trafficlab.fingerprint import code_digest
from trafficlab.llm import accounting
from trafficlab.llm import service as llm_service
from trafficlab.llm.model import Sharing, open_model
from trafficlab.network.store import readable_by_sumo
from trafficlab.parts import preload_all
from trafficlab.results import run_folder
from trafficlab.results.metrics import trip_metrics
from trafficlab.scenarios.config import write_options
from trafficlab.scenarios.messages import write_messages
from trafficlab.simulation import backends
from trafficlab.simulation.episode import run_episode
from trafficlab.simulation.world import build_sensing
from trafficlab.sweep.facts import build_controller, inspect_controller
from trafficlab.sweep.plan import PlannedRun
from trafficlab.sweep.storage import Slot


def preload_libraries(planned: PlannedRun) -> None:
    backends.load(planned.settings.simulator)
    if planned.uses_model:
        llm_service.preload(planned.settings.llm)


def preload(planned: PlannedRun) -> None:
    """Do in the parent the slow work that its forked episodes can share."""
    # On a cluster a job may start hours after its hash was taken, or on a node with another version.
    facts = inspect_controller(planned.settings.controller, planned.settings.sensing)
    if (code_digest(), facts.sources) != (planned.identity.code, planned.sources):
        raise FatalError(
            "The code has changed since the sweep began, or differs on this machine. Repeat the command."
        )
    preload_libraries(planned)
    run = planned.settings
    preload_all(build_controller(run.controller), build_sensing(run.sensing), *run.scenario.parts())


def _seed_global_generators(seed: int) -> None:
    """A controller may draw from them, and a fork would otherwise inherit its parent's state."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def attempt(
    planned: PlannedRun, slot: Slot, command: Path | None, on_progress: Callable[[float | None], None]
) -> dict[str, Any]:
    """Returns the metrics. `on_progress` gets the share of the episode done, or None as a sign of life."""
    settings, folder = planned.settings, slot.draft
    inputs = planned.inputs()
    write_options(inputs.options, folder / run_folder.SUMO_CONFIG)
    _seed_global_generators(settings.seed)
    controller = build_controller(settings.controller)
    for path, digest in planned.digests.items():
        if file_digest(path) != digest:
            raise InputError(f"{path} changed while the sweep was running. Repeat the command.")
    opened: Any = nullcontext()
    if planned.uses_model:
        before = slot.earlier_recordings(), slot.was_badly_answered()
        opened = open_model(
            settings.llm,
            folder / run_folder.CALLS,
            Sharing(slot.out, command, settings.repeat, *before, planned.identity.episode_key),
            replay=planned.recording,
            heartbeat=lambda: on_progress(None),
        )
    else:
        (folder / run_folder.CALLS).touch()

    def on_tick(time_s: float) -> None:
        on_progress((time_s - inputs.begin_s) / (inputs.end_s - inputs.begin_s))

    started_s = time.perf_counter()
    with opened as model:
        log = run_episode(
            inputs,
            controller,
            settings.timing,
            readable_by_sumo(slot.out) / folder.relative_to(slot.out),
            simulator=settings.simulator,
            sensing=build_sensing(settings.sensing),
            model=model,
            on_tick=on_tick,
            co2=settings.co2,
        )
    metrics: dict[str, Any] = trip_metrics(folder / run_folder.TRIPINFO, log.span_s, log.roster)
    log.reconcile(metrics, folder / run_folder.TRIPINFO, inputs.net_file)
    metrics |= {
        "teleports": log.teleports,
        "collisions": log.collisions,
        "shield_overrides": len(log.overrides),
    }
    metrics["wall_s"] = round(time.perf_counter() - started_s, 3)
    calls = model.calls if model else []
    metrics |= accounting.columns(calls) | (accounting.metrics(calls) if model else {})
    (folder / run_folder.EPISODE).write_text(json.dumps(asdict(log)), encoding="utf-8")
    if inputs.happenings:
        write_messages(folder / run_folder.MESSAGES, inputs.notices, inputs.happenings)
    if directive_log := controller.directive_log():
        (folder / run_folder.DIRECTIVES).write_text(json.dumps(directive_log), encoding="utf-8")
    return metrics
