"""The run folder: the record of one episode, which MLflow and results.csv only mirror."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from trafficlab.errors import InputError
from trafficlab.llm.recording import Call, read_calls
from trafficlab.network.xmlfiles import top_elements

FORMAT = 2

RESULT = "result.json"
CONFIG = "config.yaml"
EPISODE = "episode.json"
CALLS = "calls.jsonl"
DIRECTIVES = "directives.json"
MESSAGES = "messages.json"
TRIPINFO = "tripinfo.xml.gz"
SIGNALS = "signals.xml.gz"
SUMO_CONFIG = "run.sumocfg"

NO_MODEL = "none"

Status = Literal["ok", "suspect", "degraded", "failed"]


@dataclass(frozen=True)
class Identity:
    """Which run this is. It is known before the run starts."""

    name: str
    """The folder's name under `runs`, ending in the hash."""
    controller: str
    scenario: str
    network: str
    seed: int
    llm: str
    """The back end that answers, or "none" for a controller that uses no model."""
    llm_model: str
    overrides: tuple[str, ...]
    """What was set beside the controller, scenario, network, seed and back end, as `key=value`."""
    hash: str
    """Everything that can change the result."""
    code: str
    """trafficlab's simulating and controlling code, and SUMO's version."""
    group: str
    """The traffic, the rules and `code`. Runs of one group and seed differ only in `arm`: they pair."""
    arm: str
    """The controller with its arguments, code, files and model. Runs of one group and arm pool."""
    settings_key: str
    """The settings alone, with no code or file contents. results.csv has one row for each."""
    episode_key: str
    """The traffic, rules, controller and seed, with no model or code. A replay finds its recording by it."""
    inputs: str = ""
    """The contents of the network's own files, which all its scenarios share."""
    repeat: int = 0
    """Runs that differ only in this asked their model afresh on the same traffic."""

    @property
    def draw(self) -> str:
        """What tells it from the other runs of its arm, such as `seed 2` or `seed 2, repeat 1`."""
        return f"seed {self.seed}" + f", repeat {self.repeat}" * bool(self.repeat)

    @property
    def label(self) -> str:
        """The controller, with its changed arguments and its back end: `team operator=false [rules]`."""
        changed = (word for word in self.own_overrides if not word.startswith("llm.model="))
        words = [self.controller, *(word.removeprefix("controller.") for word in changed)]
        return " ".join([*words, self.answerer]).strip()

    @property
    def answerer(self) -> str:
        return "" if self.llm == NO_MODEL else f"[{f'{self.llm} {self.llm_model}'.strip()}]"

    @property
    def own_overrides(self) -> tuple[str, ...]:
        return tuple(
            word for word in self.overrides if word.startswith(("controller.", "llm.", "llm=", "sensing"))
        )

    @property
    def shared_overrides(self) -> tuple[str, ...]:
        """Those that tell this run's group from another."""
        return tuple(word for word in self.overrides if word not in self.own_overrides)


@dataclass(frozen=True)
class Result:
    """The contents of result.json."""

    identity: Identity
    settings: dict[str, Any]
    """The same as config.yaml."""
    status: Status
    attempt: str
    """Differs each time the run is tried, and sorts by time."""
    started_unix_s: float
    finished_unix_s: float
    metrics: dict[str, int | float | None] = field(default_factory=dict)
    """The numeric columns of results.csv, and more. None is unknown or not applicable."""
    error: str = ""
    traceback: str = ""
    files: dict[str, int] = field(default_factory=dict)
    """The size in bytes of every other file in the folder."""
    doubts: tuple[str, ...] = ()
    """Why a suspect run's numbers may not measure its controller, each naming a place and a sign."""
    left_alone: dict[str, str] = field(default_factory=dict)
    """The lights that kept their own program, each with the reason."""
    degraded: bool = False
    """Whether too many calls fell back, which a suspect run's status cannot say."""
    format: int = FORMAT


@dataclass(frozen=True)
class Run:
    folder: Path
    result: Result

    @property
    def identity(self) -> Identity:
        return self.result.identity

    def is_whole(self) -> bool:
        """Whether every file is still there at the size it was written."""
        return all(map(self._is_intact, self.result.files))

    def is_final(self) -> bool:
        """Whether trying again could not improve on it, so that it is reused."""
        return self.result.status in ("ok", "suspect") and not self.result.degraded and self.is_whole()

    def file(self, name: str) -> Path:
        """Refuses a file that was cut short or lost, whose remains would pass for the whole."""
        if name in self.result.files and not self._is_intact(name):
            raise InputError(f"{self.folder / name} is gone or has changed. Repeat the sweep's command.")
        return self.folder / name

    def calls(self) -> list[Call]:
        return read_calls(self.file(CALLS)) if CALLS in self.result.files else []

    def episode(self) -> dict[str, Any]:
        """The fields of `simulation.episode.EpisodeLog`. Empty for a failed run."""
        return self._json(EPISODE, {})

    def directives(self) -> list[dict[str, Any]]:
        """What `Team.directive_log` gave. Empty for other controllers."""
        return self._json(DIRECTIVES, [])

    def messages(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """What was said in the episode, and its events."""
        content = self._json(MESSAGES, {})
        return content.get("messages", []), content.get("events", [])

    def sumo_option(self, option: str) -> str:
        """Its value in run.sumocfg, or nothing."""
        values = {each.tag: each.attrib["value"] for each in top_elements(self.folder / SUMO_CONFIG)}
        return values.get(option, "")

    def named_files(self, option: str) -> tuple[Path, ...]:
        return tuple((self.folder / name).resolve() for name in self.sumo_option(option).split(",") if name)

    def _is_intact(self, name: str) -> bool:
        path = self.folder / name
        return path.is_file() and path.stat().st_size == self.result.files[name]

    def _json(self, name: str, absent: Any) -> Any:
        path = self.file(name)
        return json.loads(path.read_bytes()) if path.exists() else absent


def read_versioned(path: Path, adapter: TypeAdapter[Any]) -> Any:
    """A JSON file of ours as its type, or None if it is absent or damaged."""
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise InputError(
                f"{path} has format {data['format']}, and this trafficlab reads up to {FORMAT}. "
                "Upgrade trafficlab, or choose another `out`."
            )
        return adapter.validate_python(data)
    except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
        return None


_RESULT = TypeAdapter(Result)


def read_run(folder: Path) -> Run | None:
    """The run in a folder, or None if there is no readable result.json."""
    result = read_versioned(folder / RESULT, _RESULT)
    return Run(folder, result) if result else None


def all_runs(out: Path) -> list[Run]:
    """Every stored run, stale ones too. Names with a leading dot are work in progress."""
    folders = sorted((out / "runs").glob("[!.]*"))
    return [run for folder in folders if (run := read_run(folder))]
