"""The tables of means and of differences, as text that a terminal, a page or a paper can show."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from trafficlab.llm.settings import SCRIPTED
from trafficlab.results.columns import METRICS, Metric
from trafficlab.results.statistics import Difference
from trafficlab.results.studies import Arm, Group, Study, statuses

_SCRIPTS = {
    "rules": "a fixed policy for each role",
    "oracle": "code that is told the facts behind each message",
    "random": "a valid reply drawn by chance",
}
NO_VERDICT = "no verdict, as it rests on a suspect run"


class Cell(NamedTuple):
    text: str
    tone: str = ""
    """better or worse where an interval leaves out zero, or trouble. Words or a star say it too."""
    detail: str = ""
    paper: str | None = None
    """What a paper shows in place of the text and its detail."""
    note: str = ""
    """A paper's footnote."""
    bold: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})".strip() if self.detail else self.text


class Table(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    keys: int = 1
    """How many of the first columns name a row."""
    words: Sequence[str] = ()
    """The titles of further columns that hold no numbers."""

    @property
    def numeric(self) -> list[int]:
        return [n for n, title in enumerate(self.header) if n >= self.keys and title not in self.words]

    def only(self, columns: Sequence[int]) -> Table:
        rows = [[row[n] for n in columns] for row in self.rows]
        return self._replace(header=[self.header[n] for n in columns], rows=rows)

    def without_empty_columns(self) -> Table:
        columns = range(len(self.header))
        return self.only([n for n in columns if n < self.keys or any(str(row[n]) for row in self.rows)])


def scripted_note(backends: Collection[str]) -> str:
    """Says which of them are no language model."""
    said = [f"[{name}] is {_SCRIPTS[name]}" for name in SCRIPTED if name in backends]
    if len(said) > 1:
        return f"{'; '.join(said)}. None is a language model."
    return "".join(f"{each}, not a language model." for each in said)


def caption(study: Study, text: str) -> str:
    named = [name for name in SCRIPTED if any(f"[{name}]" in arm.label for arm in study.arms)]
    note = f"None of [{'], ['.join(named)}] is a language model." if named[1:] else scripted_note(named)
    alone = f" These lights keep their own programs: {', '.join(study.left_alone)}." * bool(study.left_alone)
    return f"{text} Network: {study.title}.{f' {note}' * bool(note)}{alone}"


def tone(found: Difference | None, metric: Metric) -> str:
    if not (found and found.clear):
        return ""
    return "better" if (found.difference > 0) == metric.more_is_better else "worse"


def name_of(arm: Arm) -> Cell:
    return Cell(arm.marked_label, arm.tone, paper=arm.label, note=arm.trouble)


def is_best(group: Group, arm: Arm, name: str) -> bool:
    """Nothing is marked beside a suspect run, nor in a tie."""
    if group.best(name) is not arm or group.is_suspect:
        return False
    return all(
        found.difference for each in group.arms if each is not arm and (found := arm.minus(each, name))
    )


def means(study: Study, metrics: Sequence[str]) -> Table:
    """A metric that is nothing in every run is left out."""

    def text(arm: Arm, name: str) -> str:
        unpriced = (entry.metric("llm_calls") and entry.metric(name) is None for entry in arm.finished)
        if name == "llm_cost_usd" and arm.identity.llm not in SCRIPTED and any(unpriced):
            return "unknown"
        return METRICS[name].text(arm.overall(name))

    def row(group: Group, arm: Arm) -> Iterator[Cell]:
        yield from (Cell(group.scenario), Cell(arm.label, note=arm.trouble))
        yield Cell(statuses(arm.entries), arm.tone, paper=str(len(arm.finished)))
        yield from (Cell(text(arm, name)) for name in shown)

    shown = [name for name in metrics if any(text(arm, name).strip("0.") for arm in study.arms)]
    rows = [list(row(group, arm)) for group in study.groups for arm in group.arms]
    header = ["Scenario", "Controller", "Runs", *(METRICS[name].title for name in shown)]
    about = "Means over the seeds that finished." + " The longest wait is the longest in any run." * (
        "ped_wait_max_s" in shown
    )
    return Table(caption(study, about), header, rows, 2, ["Runs"])


def differences(study: Study, metrics: Sequence[str]) -> Table:
    def rows(name: str, group: Group) -> Iterator[list[Cell]]:
        metric, base = METRICS[name], group.baseline
        for arm in group.rivals if group.has(name) else ():
            who = name_of(arm)
            if base and base.trouble:
                against = f"against {base.marked_label}"
                who = who._replace(tone="trouble", detail=against, note=f"{arm.trouble} {against}".strip())
            cells = [*[Cell("")] * 4, Cell("0"), Cell("no seed in common", paper="")]
            if found := group.compare(arm, name):
                cells = [
                    *(Cell(metric.text(mean)) for mean in (found.mean, found.baseline_mean)),
                    Cell(
                        f"{found.difference:+.2f}", tone(found, metric), note=NO_VERDICT * bool(found.doubts)
                    ),
                    Cell(found.interval_text),
                    Cell(str(len(found.by_seed))),
                    Cell(found.verdict, tone(found, metric), paper=""),
                ]
            yield [Cell(metric.title), Cell(group.scenario), who, *cells]

    header = ["Metric", "Scenario", "Controller", "Mean", "Baseline", "Difference", "95% interval", "Seeds"]
    baselines = " or ".join(dict.fromkeys(group.baseline.label for group in study.groups if group.baseline))
    about = f"Each controller minus {baselines} on the same seeds, with paired t intervals."
    about += " The longest wait is a mean of each run's longest." * ("ped_wait_max_s" in metrics)
    found = [row for name in metrics for group in study.groups for row in rows(name, group)]
    return Table(caption(study, about), [*header, "Verdict"], found, 3, ["Verdict"])
