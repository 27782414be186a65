"""Which runs may be averaged or paired, and paired t intervals for their differences."""

import math
import shlex
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev
from typing import TypeVar

from trafficlab.errors import InputError
from trafficlab.results.catalog import Entry
from trafficlab.results.run_folder import Identity
from trafficlab.results.table import MODEL_COLUMNS, TRAFFIC_COLUMNS
from trafficlab.scenarios.settings import SCENARIOS

T = TypeVar("T")

CONFIDENCE = 0.95
POWER = 0.8
MOST_SEEDS = 1000
UNEVEN_SHARE = 0.01
DEFAULT_BASELINES = ("mp", "native")
COMPARISON_COLUMNS = (
    *("network", "scenario", "controller", "baseline", "metric"),
    *("seeds", "mean", "difference", "ci_low", "ci_high"),
    *("verdict", "llm", "runs", "baseline_llm", "baseline_runs", "overrides", "label", "settings"),
)


def _t_quantile(share: float, seeds: int) -> float:
    from scipy.special import stdtrit  # A sweep of one seed need not load SciPy.

    return float(stdtrit(seeds - 1, share))


@dataclass(frozen=True)
class Difference:
    """A controller minus its baseline, over the seeds for which both have a value."""

    by_seed: Mapping[int, float]
    mean: float
    """The controller's own mean over those seeds."""
    difference: float
    interval: tuple[float, float] | None
    """None with one seed."""

    @property
    def clear(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def interval_text(self) -> str:
        return "{:+.2f} to {:+.2f}".format(*self.interval) if self.interval else ""

    @property
    def seeds_to_settle(self) -> int | None:
        """How many seeds would show a difference of this size and spread four times in five.

        None with one seed, or if `MOST_SEEDS` would not.
        """
        if self.interval is None or not self.difference:
            return None
        spread = stdev(self.by_seed.values())

        def enough(seeds: int) -> bool:
            margin = _t_quantile((1 + CONFIDENCE) / 2, seeds) + _t_quantile(POWER, seeds)
            return margin * spread / math.sqrt(seeds) <= abs(self.difference)

        seeds = 2 + bisect_left(range(2, MOST_SEEDS + 1), True, key=enough)
        return seeds if seeds <= MOST_SEEDS else None

    @property
    def verdict(self) -> str:
        if self.interval is None:
            return "one seed: no interval"
        if self.clear:
            return "lower" if self.difference < 0 else "higher"
        if not any(self.by_seed.values()):
            return "no clear difference; equal on every seed"
        if seeds := self.seeds_to_settle:
            return f"no clear difference; about {seeds} seeds would settle it"
        return f"no clear difference; {MOST_SEEDS:,} seeds would not settle it"


def paired(values: Mapping[int, float], baseline: Mapping[int, float]) -> Difference | None:
    """Both map seeds to a metric. None if they share no seed."""
    by_seed = {seed: values[seed] - baseline[seed] for seed in sorted(values.keys() & baseline.keys())}
    if not by_seed:
        return None
    difference, seeds, interval = fmean(by_seed.values()), len(by_seed), None
    if seeds > 1:
        half = _t_quantile((1 + CONFIDENCE) / 2, seeds) * stdev(by_seed.values()) / math.sqrt(seeds)
        interval = difference - half, difference + half
    return Difference(by_seed, fmean(values[seed] for seed in by_seed), difference, interval)


def statuses(entries: Iterable[Entry]) -> str:
    """Such as `2 ok, 1 failed`."""
    counts = Counter(entry.status for entry in entries)
    order = ("ok", "degraded", "failed", "missing")
    return ", ".join(f"{counts[status]} {status}" for status in order if counts[status])


@dataclass(frozen=True)
class Arm:
    """Runs that differ only in seed, which are all that is ever averaged."""

    label: str
    identity: Identity
    entries: tuple[Entry, ...]

    @property
    def all_ok(self) -> bool:
        return all(entry.status == "ok" for entry in self.entries)

    @property
    def marked_label(self) -> str:
        """With any runs that are not ok: `team [rules] (1 failed)`."""
        trouble = statuses(entry for entry in self.entries if entry.status != "ok")
        return f"{self.label} ({trouble})" if trouble else self.label

    @property
    def finished(self) -> list[Entry]:
        """Degraded runs count: falling back is part of how a controller performs."""
        return [entry for entry in self.entries if entry.status in ("ok", "degraded")]

    def values(self, metric: str) -> dict[int, float]:
        found = ((entry.identity.seed, entry.metric(metric)) for entry in self.finished)
        return {seed: value for seed, value in found if value is not None}

    def mean(self, metric: str) -> float | None:
        values = self.values(metric)
        return fmean(values.values()) if values else None


@dataclass(frozen=True)
class Group:
    """Arms that meet the same traffic, rules and code, which are all that is ever paired."""

    scenario: str
    arms: tuple[Arm, ...]
    baseline: Arm | None

    @property
    def rivals(self) -> list[Arm]:
        return [arm for arm in self.arms if arm is not self.baseline] if self.baseline else []

    def compare(self, arm: Arm, metric: str) -> Difference | None:
        return paired(arm.values(metric), self.baseline.values(metric)) if self.baseline else None

    def has(self, metric: str) -> bool:
        return any(arm.values(metric) for arm in self.arms)


@dataclass(frozen=True)
class Study:
    """One network with one set of settings, and a group for each of its scenarios."""

    title: str
    groups: tuple[Group, ...]
    baseline: str

    @property
    def arms(self) -> list[Arm]:
        return [arm for group in self.groups for arm in group.arms]

    def has(self, metric: str) -> bool:
        return any(group.has(metric) for group in self.groups)

    def cautions(self) -> Iterator[str]:
        """Why a comparison is absent, or is not of like with like."""
        if scenarios := [group.scenario for group in self.groups if not group.baseline]:
            yield (
                f"No differences in {', '.join(scenarios)}: they need exactly one controller called "
                f"{self.baseline} that ran with the same settings and code. Run one, or give "
                "pipelines.report another controller's label as its baseline."
            )
        for group in self.groups:
            for arm in group.rivals:
                found = group.compare(arm, "vehicles")
                if found and abs(found.difference) > UNEVEN_SHARE * found.mean:
                    yield (
                        f"In {group.scenario}, {arm.label} was scored on {found.mean:,.0f} vehicles and the "
                        f"baseline on {found.mean - found.difference:,.0f}, so their means are not of the "
                        "same trips. Each run's sumo.log names the vehicles that SUMO dropped."
                    )


def _split(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    parts: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def _arms(entries: Sequence[Entry]) -> list[Arm]:
    arms = []
    for runs in _split(entries, lambda entry: entry.identity.arm):
        # Typing a default changes a run's overrides and nothing else.
        plainest = min((entry.identity for entry in runs), key=lambda run: len(run.overrides))
        arms.append(Arm(plainest.label, plainest, tuple(sorted(runs, key=lambda run: run.identity.seed))))
    alike = Counter(arm.label for arm in arms)
    return [
        replace(arm, label=f"{arm.label} #{arm.identity.arm[:6]}") if alike[arm.label] > 1 else arm
        for arm in arms
    ]


def _group(entries: Sequence[Entry], baseline: str) -> Group:
    arms = _arms(entries)
    named = [arm for arm in arms if arm.identity.controller == baseline]
    matches = (
        [arm for arm in arms if arm.label == baseline]
        or [arm for arm in named if not arm.identity.own_overrides]
        or named
    )
    chosen = matches[0] if len(matches) == 1 else None
    arms.sort(key=lambda arm: (arm is not chosen, arm.label))
    return Group(entries[0].identity.scenario, tuple(arms), chosen)


def _place(group: Group) -> tuple[str, str]:
    run = min((arm.identity for arm in group.arms), key=lambda run: len(run.shared_overrides))
    return " ".join([run.network, *run.shared_overrides]), run.code


def studies(entries: Sequence[Entry], baseline: str | None = None) -> list[Study]:
    """Sort runs for comparison with `baseline`: a controller's name, or its label in the tables."""
    names = sorted({entry.identity.controller for entry in entries})
    wanted = baseline or next((name for name in (*DEFAULT_BASELINES, *names) if name in names), "")
    groups = [_group(runs, wanted) for runs in _split(entries, lambda entry: entry.identity.group)]
    if baseline and not any(group.baseline for group in groups):
        labels = sorted({arm.label for group in groups for arm in group.arms})
        raise InputError(f"baseline={baseline} must name exactly one of: {', '.join(labels)}")
    groups.sort(key=lambda group: (*SCENARIOS, group.scenario).index(group.scenario))
    places = _split(groups, _place)
    codes = Counter(_place(place[0])[0] for place in places)
    found = []
    for place in places:
        title, code = _place(place[0])
        title += f" (code {code[:6]})" * (codes[title] > 1)
        if len({group.scenario for group in place}) == len(place):
            found.append(Study(title, tuple(place), wanted))
        else:  # An input file was edited, or the settings came from Python and not as overrides.
            found += [Study(f"{title} #{g.arms[0].identity.group[:6]}", (g,), wanted) for g in place]
    return sorted(found, key=lambda study: study.title)


def comparison_rows(study: Study) -> Iterator[dict[str, object]]:
    """The rows of comparison.csv. A controller that shares no finished seed with its baseline keeps one."""
    for group in study.groups:
        for arm in group.rivals:
            assert group.baseline
            run, base = arm.identity, group.baseline
            for metric in TRAFFIC_COLUMNS + MODEL_COLUMNS:
                found = group.compare(arm, metric)
                if found is None and metric != "delay_s":
                    continue
                names = run.network, run.scenario, run.controller, base.identity.controller, metric
                numbers: tuple[object, ...] = (0, None, None, None, None, "no seed in common")
                if found:
                    low, high = found.interval or (None, None)
                    numbers = len(found.by_seed), found.mean, found.difference, low, high, found.verdict
                sides = run.llm, statuses(arm.entries), base.identity.llm, statuses(base.entries)
                cells = *names, *numbers, *sides, shlex.join(run.overrides), arm.label, study.title
                yield dict(zip(COMPARISON_COLUMNS, cells, strict=True))
