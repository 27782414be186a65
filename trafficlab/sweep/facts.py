"""What planning must know of a run's parts: their code, their files, and what they will ask for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from trafficlab.controllers.base import Controller
from trafficlab.fingerprint import digest_of, folder_digest, part_digest, source_digests
from trafficlab.parts import Part, all_parts, constructors, slow_starts
from trafficlab.scenarios.settings import ScenarioSettings
from trafficlab.simulation.world import IDEAL, build_sensing


@dataclass(frozen=True)
class ControllerFacts:
    config: dict[str, Any]
    uses_model: bool
    files: list[Path]
    sources: list[str]
    digest: str
    """Of its code and files."""
    slow_start: str
    adapts: bool
    """Whether it brings something, such as a timing sheet, that may not fit a network."""


def build_controller(config: dict[str, Any]) -> Controller:
    return constructors.build_part(Controller, config, "controller")


def inspect_controller(config: dict[str, Any], sensing: dict[str, Any] = IDEAL) -> ControllerFacts:
    """With the files and code of its sensing."""
    controller, senses = build_controller(config), build_sensing(sensing)
    makers = constructors.targets([config, sensing])
    asking = [folder_digest("llm")] if controller.uses_model else []
    digests = (
        [*source_digests(controller, *makers), *source_digests(senses), *asking],
        digest_of(part_digest(controller, *makers), part_digest(senses), asking),
    )
    return ControllerFacts(
        constructors.spelled_out(config),
        controller.uses_model,
        _files(controller, senses),
        *digests,
        slow_starts(controller, senses),
        type(controller).adapt is not Controller.adapt,
    )


def inspect_events(scenario: ScenarioSettings) -> tuple[list[str], list[Path], str]:
    """Their digests, their files and their slow starts."""
    events = scenario.parts()
    return [*map(part_digest, events)], _files(*events), slow_starts(*events)


def _files(*parts: Part) -> list[Path]:
    return [Path(path).absolute() for each in all_parts(*parts) for path in each.input_files()]
