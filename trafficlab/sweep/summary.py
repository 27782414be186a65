"""What a sweep prints when it ends: means by scenario and controller, and where to look next."""

import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table

from trafficlab.results.catalog import Entry
from trafficlab.results.mirror import how_to_open
from trafficlab.sweep.display import describe, one_line

_COLUMNS = {
    "travel_time_s": ("travel s", ".1f"),
    "waiting_time_s": ("wait s", ".1f"),
    "delay_s": ("delay s", ".1f"),
    "ev_delay_s": ("EV delay s", ".1f"),
    "ped_wait_s": ("ped wait s", ".1f"),
    "llm_calls": ("calls", ".0f"),
    "llm_fallbacks": ("fallbacks", ".1f"),
    "llm_cost_usd": ("cost $", ".4f"),
}
_FAILURES_SHOWN = 10


def print_summary(
    console: Console, entries: Sequence[Entry], out: Path, reused: int, mlflow_problem: str
) -> None:
    places: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        places[" ".join([entry.identity.network, *entry.identity.shared_overrides])].append(entry)
    for place, its_entries in places.items():
        console.print(f"\n{one_line(place)}: means over seeds")
        _print_whole(console, _table(its_entries))
    if any(entry.identity.llm == "rules" for entry in entries):
        console.print("[rules] is a fixed policy for each role, not a language model.")
    failures = [entry.run for entry in entries if entry.run and entry.status == "failed"]
    for run in failures[:_FAILURES_SHOWN]:
        console.print(one_line(f"Failed: {describe(run.identity)}: {run.result.error} (see {run.folder})"))
    console.print(f"{_statuses(entries)}; {reused} reused. Rows: {out / 'results.csv'}")
    if mlflow_problem:
        console.print(one_line(f"MLflow is behind: {mlflow_problem}. The next command logs what it lacks."))
    console.print(f"MLflow: {how_to_open(out)}")
    console.print(f"Report: {shlex.join([sys.executable, '-m', 'pipelines.report', f'out={out}'])}")


def _table(entries: Sequence[Entry]) -> Table:
    cells: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.identity.scenario):
        cells[entry.identity.group, entry.identity.arm].append(entry)
    shown = [
        name for name in _COLUMNS if any(entry.metric(name) or _is_unknown(entry, name) for entry in entries)
    ]
    table = Table("scenario", "controller", "runs", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in shown:
        table.add_column(_COLUMNS[name][0], justify="right")
    for cell in cells.values():
        run = cell[0].identity
        table.add_row(
            run.scenario, one_line(run.label), _statuses(cell), *(_mean(cell, name) for name in shown)
        )
    return table


def _print_whole(console: Console, table: Table) -> None:
    """Squeezed into a narrow terminal, a table would lose digits."""
    wide = Console(file=console.file, width=1000, markup=False, emoji=False, highlight=False)
    wide.print(table)


def _statuses(entries: Sequence[Entry]) -> str:
    return ", ".join(
        f"{count} {status}" for status, count in Counter(entry.status for entry in entries).items()
    )


def _is_unknown(entry: Entry, name: str) -> bool:
    asked_a_model = entry.metric("llm_calls") and entry.identity.llm != "rules"
    return bool(name == "llm_cost_usd" and asked_a_model and entry.metric(name) is None)


def _mean(cell: Sequence[Entry], name: str) -> str:
    if any(_is_unknown(entry, name) for entry in cell):
        return "unknown"
    values = [value for entry in cell if (value := entry.metric(name)) is not None]
    return format(fmean(values), _COLUMNS[name][1]) if values else ""
