"""Search a controller's settings: `python -m pipelines.tune controller=mp network=tunis trials=60`."""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from pipelines.entry import Command, guarded
from trafficlab.redaction import redact
from trafficlab.results.mirror import how_to_open
from trafficlab.shell import python_command
from trafficlab.sweep.display import Display
from trafficlab.tuning.search import Trial
from trafficlab.tuning.settings import TuneSettings
from trafficlab.tuning.tuner import EXPERIMENT, Tuner

_FOR_A_SWEEP_TOO = r"\+*(network|scenario|demand|timing|sensing|llm|duration|simulator|co2|out)[.=]"


def _shown(values: dict[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in values.items())


def read_command(argv: Sequence[str]) -> Command[TuneSettings]:
    """It has no launcher, but people type what pipelines.bench takes."""
    return Command(
        "tune", TuneSettings, [re.sub(r"^hydra\.launcher\.(?=n_jobs=)", "", word) for word in argv]
    )


def _comparisons(
    command: Command[TuneSettings], settings: TuneSettings, tuner: Tuner, name: str, sheet: object
) -> Iterator[list[str]]:
    """The sweeps that set the result against its start, one for each network that it was tuned on."""
    folders = [
        word for folder in (*command.folders, tuner.out / "tuned") for word in ("--config-dir", str(folder))
    ]
    rivals = [f"controller={name},{tuner.name}"]
    if sheet and (own := settings.controller.get("file")):
        rivals = [f"controller={name}", f"controller.file='{own}','{sheet}'"]
    elif any(re.match(r"[+~]*controller\.", word) for word in command.typed):
        rivals = [f"controller={tuner.write_untuned()},{tuner.name}"]
    words = [redact(word) for word in command.typed if re.match(_FOR_A_SWEEP_TOO, word)]
    if settings.scenarios:
        words = [word for word in words if not re.match(r"\+*scenario[.=]", word)]
        words.append(f"scenario={','.join(settings.scenarios)}")
    places: list[list[str]] = [[]]
    if settings.networks:
        words = [word for word in words if not re.match(r"\+*network[.=]", word)]
        places = [
            ["network=custom", f"network.path={each}"] if Path(each).suffix else [f"network={each}"]
            for each in settings.networks
        ]
    for place in places:
        yield [*folders, *rivals, "seed=0,1,2", *place, *words]


def tune(command: Command[TuneSettings]) -> None:
    config = command.only_config()
    settings, name = command.settings(config), config.hydra.runtime.choices.get("controller") or "custom"
    tuner, display = Tuner(settings, name, command.folders), Display()
    display.say(
        f"Tuning {name} for {settings.objective} on seeds {settings.tuning_seeds}, in {tuner.out}. "
        "After an interruption, repeat the command to carry on."
    )
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    # Refreshed by hand: workers are forked from this process, so it must have no other thread.
    with Progress(*columns, console=display.console, transient=True, auto_refresh=False) as bar:
        task = bar.add_task("", total=settings.trials, visible=tuner.has_trials)

        def on_trial(trial: Trial) -> None:
            best = tuner.best.gain if tuner.best else 0
            found = trial.note or f"{trial.gain:+.1%}"
            display.say(
                f"Trial {trial.number} of {settings.trials} {trial.status}: {found} "
                f"(best {best:+.1%}) with {_shown(trial.values)}"
            )
            bar.update(task, completed=trial.number, refresh=True)

        outcome = tuner.run(on_trial, display.say)
    display.console.print()
    for case in outcome.cases.itertuples():
        path = re.search(r"network\.path=(.+?)(?= [\w.]+=|$)", case.overrides or "")
        place = f"{path[1] if path else case.network}, {case.scenario}"
        display.say(f"{place}: {settings.objective} {case.untuned:.2f} untuned, {case.tuned:.2f} tuned")
    display.say(outcome.verdict)
    display.say(f"Wrote {tuner.config_file}: {_shown(outcome.values) or 'no change'}")
    for words in _comparisons(command, settings, tuner, name, outcome.values.get("file")):
        display.say(f"Compare: {python_command('pipelines.bench', *words)}")
    if tuner.mlflow_problem:
        display.say(f"MLflow is behind ({tuner.mlflow_problem}). Repeat the command to log the rest.")
    else:
        display.console.print(f"MLflow: {how_to_open(tuner.out, EXPERIMENT)}")


if __name__ == "__main__":
    guarded(lambda: tune(read_command(sys.argv[1:])))
