"""What the entry points share: a Hydra command line in, checked dataclasses out, errors in one line.

An entry point is a dataclass of settings, a `conf/<name>.yaml`, and `entry.main("<name>", Settings, task)`.
Nothing is written to disk.
"""

import argparse
import gc
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from pipelines import sources
from pipelines.helping import config_text, help_text
from trafficlab import redaction
from trafficlab.configs import CONF, users_folders
from trafficlab.errors import InputError, TrafficlabError
from trafficlab.parts.checks import not_one_of, to_dataclass
from trafficlab.sweep.display import one_line
from trafficlab.sweep.processes import Interrupted, signals_raise

_TEXT_KEYS = ("out", "network.path", "llm.source", "llm.model")
"""Hydra would read `out=2024.10` as a number, and lose the zero."""
_PROSE = re.compile(r"title|\+*labels\..+")
"""Keys whose text is never a sweep, whatever commas it has."""
_LIST_KEYS = (
    "network.leave_alone",
    "network.bbox",
    "network.signals_at",
    "metrics",
    "networks",
    "scenarios",
    "tuning_seeds",
    "validation_seeds",
)
_EXTRAS = {"submitit_local": "slurm", "submitit_slurm": "slurm", "ray": "ray"}


class Command[T]:
    """A command line, and the configs that it composes."""

    def __init__(self, name: str, schema: type[T], argv: Sequence[str] | None = None) -> None:
        parser = argparse.ArgumentParser(f"python -m pipelines.{name}", add_help=False)
        parser.add_argument("overrides", nargs="*")
        parser.add_argument("--multirun", "-m", "--run", "-r", action="store_true")
        parser.add_argument("--config-dir", "-cd", "--config-path", "-cp", action="append", default=[])
        parser.add_argument("--config-name", "-cn", default=name)
        parser.add_argument("--cfg", "-c", choices=["job", "hydra", "all"])
        parser.add_argument("--help", "-h", action="store_true")
        flags = parser.parse_intermixed_args(argv)
        self.name, self.folders = name, users_folders(flags.config_dir)
        sources.use(self.folders)
        GlobalHydra.instance().clear()
        hydra.initialize_config_dir(str(CONF), name, version_base="1.3")
        self.loader = GlobalHydra.instance().config_loader()
        self.parser = OverridesParser.create(config_loader=self.loader)
        self.typed: list[str] = flags.overrides
        self.overrides = [self.quoted(word) for word in self.typed]
        self._config_name = flags.config_name
        self._schema = schema
        if flags.cfg or flags.help:  # Hydra's own parser, which would print these, fails on Python 3.14.
            config = self.compose([each for each in self.overrides if not self._sweeps(each)])
            print(config_text(config, flags.cfg) if flags.cfg else help_text(config, self.loader))
            if swept := [*filter(self._sweeps, self.overrides)]:
                print(f"# Swept, and not shown above: {' '.join(swept)}")
            sys.exit(0)

    def quoted(self, word: str) -> str:
        """Hydra's grammar refuses accents and brackets outside quotes, and paths have both."""
        key, equals, value = word.partition("=")
        if key == "network" and value.endswith((".sumocfg", ".xml", ".gz", ".osm")):
            raise InputError(f"A file of your own is given as: network=custom network.path={value}")
        if key.endswith("_seeds") and (ends := re.fullmatch(r"\[?range\((\d{1,4}), ?(\d{1,4})\)]?", value)):
            return f"{key}={list(range(int(ends[1]), int(ends[2])))}"
        is_list = key in _LIST_KEYS or (key.startswith("space.") and "," in value and value[0] != "{")
        if is_list and not value.startswith(("[", "null")):
            raise InputError(f"{key} is a list, written in brackets: '{key}=[{value}]'")
        if not equals and not word.startswith("~"):
            raise InputError(f"Settings are written key=value, with no spaces, not {word!r}")
        is_prose = bool(_PROSE.fullmatch(key))
        is_text = (is_prose or key in _TEXT_KEYS) and not re.match(r"['\"]|null$", value)
        with_commas = re.sub(r"[/\\][^,]*$", "", value)  # What follows need not exist yet, as in a new `out`.
        is_path = os.path.exists(os.path.expanduser(with_commas))  # noqa: PTH110, PTH111 (never raise)
        parts = [value] if is_prose or is_path else value.split(",")
        in_quotes = ",".join(QuotedString(part, Quote.single).with_quotes() for part in parts)
        for candidate in (word, f"{key}={in_quotes}")[is_text:]:
            with suppress(HydraException):
                self.parser.parse_override(candidate)
                return candidate
        raise InputError(f"Cannot read the setting {word!r}")

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        keys = [word.lstrip("+").partition("=")[0] for word in overrides]
        if "controller._target_" in keys and "controller" not in keys:
            overrides = ["~controller", *overrides]  # Or that class would get the default's arguments.
        with explained():
            try:
                words = [self._lax(word) for word in overrides]
                return self.loader.load_configuration(self._config_name, words, RunMode.RUN)
            except MissingConfigException as error:
                raise self._unknown_choice(error) from error

    def only_config(self) -> DictConfig:
        """For a command that sweeps nothing."""
        for word in filter(self._sweeps, self.overrides):
            raise InputError(f"pipelines.{self.name} takes one value for each setting, not {word}")
        return self.compose(self.overrides)

    def _sweeps(self, word: str) -> bool:
        return self.parser.parse_override(word).is_sweep_override()

    def settings(self, config: DictConfig) -> T:
        with explained():
            values: dict[Any, Any] = {key: config[key] for key in config if key != "hydra"}
            for key, value in values.items():
                if OmegaConf.is_config(value):
                    values[key] = OmegaConf.to_container(value, resolve=True, throw_on_missing=True)
        redaction.note_settings(values)
        return to_dataclass(self._schema, values)

    def _lax(self, word: str) -> str:
        """Let Hydra add any key: the check that follows knows the valid ones, constructors' included."""
        bare = word.lstrip("+")
        key = bare.partition("=")[0]
        if key.startswith(("~", "hydra")) or "@" in key:
            return word
        if not any(source.is_group(key) for source in self.loader.get_sources()):
            return f"++{bare}"
        if key != "experiment" and not isinstance(self.parser.parse_override(bare).value(), str):
            raise not_one_of(f"There is no {bare}", bare, self.loader.get_group_options(key))
        return bare

    def _unknown_choice(self, error: MissingConfigException) -> InputError:
        group, _, option = str(error.missing_cfg_file).rpartition("/")
        if not group:
            return InputError(str(error).splitlines()[0])
        if group == "hydra/launcher" and option in _EXTRAS:
            return InputError(
                f"{group}={option} needs an extra. In the source: pip install '.[{_EXTRAS[option]}]'"
            )
        return not_one_of(f"There is no {group}={option}", option, self.loader.get_group_options(group))


@contextmanager
def explained() -> Iterator[None]:
    """Turn Hydra's, OmegaConf's and YAML's complaints into one line."""
    try:
        yield
    except MissingConfigException:
        raise
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        cause = error.__cause__ if isinstance(error.__cause__, OmegaConfBaseException) else error
        reason = str(cause).partition("\n")[0]
        key = cause.full_key if isinstance(cause, OmegaConfBaseException) else None
        raise InputError(f"{key}: {reason}" if key else reason) from error


def guarded(task: Callable[[], int | None]) -> None:
    """Run a task and exit with its status. An error meant for the user is shown without a traceback."""
    redaction.note_keys()
    # MLflow or a large network makes a million lasting objects, which the collector would walk many times.
    gc.set_threshold(100_000)
    try:
        with signals_raise():  # Unwinding ends the programs that the task has started.
            sys.exit(task())
    except (TrafficlabError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        print(one_line(redaction.redact(f"Error: {error}")), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except Interrupted as interruption:
        sys.exit(interruption.status)


def main[T](name: str, schema: type[T], task: Callable[[T], int | None]) -> None:
    """Run `task` once on the settings of the command line."""

    def once() -> int | None:
        command = Command(name, schema)
        return task(command.settings(command.only_config()))

    guarded(once)
