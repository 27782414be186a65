"""Which runs may be averaged or paired, and what each is called."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from trafficlab.errors import InputError
from trafficlab.parts.checks import not_one_of
from trafficlab.results.catalog import Entry
from trafficlab.results.columns import METRICS
from trafficlab.results.labels import STALE, arm_labels, places, plainest, split
from trafficlab.results.run_folder import Identity
from trafficlab.results.statistics import Difference, paired
from trafficlab.scenarios.settings import SCENARIOS

DEFAULT_BASELINES = ("mp", "native")


def statuses(entries: Iterable[Entry]) -> str:
    """Such as `2 ok, 1 failed`."""
    counts = Counter(entry.status for entry in entries)
    order = ("ok", "suspect", "degraded", "failed", "missing")
    return ", ".join(f"{counts[status]} {status}" for status in order if counts[status])


@dataclass(frozen=True)
class Arm:
    """Runs that differ only in seed and repeat, which are all that is ever averaged."""

    label: str
    identity: Identity
    entries: tuple[Entry, ...]

    @property
    def tone(self) -> str:
        return "trouble" if self.trouble else ""

    @property
    def trouble(self) -> str:
        """Its runs that are not ok, such as `1 failed`."""
        return statuses(entry for entry in self.entries if entry.status != "ok")

    @property
    def marked_label(self) -> str:
        return f"{self.label} ({self.trouble})" if self.trouble else self.label

    @property
    def finished(self) -> list[Entry]:
        """Degraded and suspect runs count: leaving out a controller's bad days would flatter it."""
        return [entry for entry in self.entries if entry.status not in ("failed", "missing")]

    @property
    def answers(self) -> float:
        """How many of its calls got an answer that could be used."""
        return sum(self.values("llm_calls").values()) - sum(self.values("llm_fallbacks").values())

    def repeats(self, metric: str) -> dict[int, list[float]]:
        """For each seed, the values of its repeats."""
        found = defaultdict(list)
        for entry in self.finished:
            if (value := entry.metric(metric)) is not None:
                found[entry.identity.seed].append(value)
        return dict(found)

    def values(self, metric: str) -> dict[int, float]:
        """One for each seed. Its repeats met the same traffic, so they are no further evidence."""
        return {seed: fmean(values) for seed, values in self.repeats(metric).items()}

    def mean(self, metric: str) -> float | None:
        values = self.values(metric)
        return fmean(values.values()) if values else None

    def minus(self, other: Arm, metric: str) -> Difference | None:
        return self.doubted(other, paired(self.values(metric), other.values(metric)))

    def doubted(self, other: Arm, found: Difference | None) -> Difference | None:
        """A difference between the two, with the doubts of the runs that it rests on."""
        if found is None:
            return None
        doubts = (
            f"{side.label}, {entry.identity.draw}: {doubt}"
            for side in (self, other)
            for entry in side.entries
            for doubt in entry.doubts
            if entry.identity.seed in found.by_seed
        )
        return replace(found, doubts=tuple(doubts))

    def overall(self, metric: str) -> float | None:
        """The mean over seeds, but the longest of a longest wait."""
        is_longest = metric == "ped_wait_max_s"
        return max(map(max, self.repeats(metric).values()), default=None) if is_longest else self.mean(metric)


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
        return arm.minus(self.baseline, metric) if self.baseline else None

    @property
    def is_suspect(self) -> bool:
        return any(entry.doubts for arm in self.arms for entry in arm.entries)

    def ranked(self, metric: str) -> list[Arm]:
        """Best first, by the difference from the baseline, which holds even if they finished other seeds."""
        sign = -1 if METRICS[metric].more_is_better else 1
        gaps = [(sign * found.difference, arm) for arm in self.arms if (found := self.compare(arm, metric))]
        return [arm for _, arm in sorted(gaps, key=lambda pair: pair[0])]

    def best(self, metric: str) -> Arm | None:
        return ranked[0] if len(ranked := self.ranked(metric)) > 1 else None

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

    @property
    def entries(self) -> list[Entry]:
        return [entry for arm in self.arms for entry in arm.entries]

    @property
    def left_alone(self) -> dict[str, str]:
        return {light: reason for entry in self.entries for light, reason in entry.left_alone.items()}


def _group(entries: Sequence[Entry], labels: dict[str, str], baseline: str) -> Group:
    arms = []
    for runs in split(entries, lambda entry: entry.identity.arm):
        run = plainest(runs, lambda run: run.overrides).identity
        arms.append(Arm(labels[run.arm], run, tuple(sorted(runs, key=lambda entry: entry.identity.seed))))
    named = [arm for arm in arms if arm.identity.controller == baseline]
    named = [arm for arm in named if not arm.entries[0].stale_arm] or named
    matches = (
        [arm for arm in arms if baseline in (arm.label, arm.identity.label)]
        or [arm for arm in named if not arm.identity.own_overrides]
        or named
    )
    chosen = matches[0] if len(matches) == 1 else None
    arms.sort(key=lambda arm: (arm is not chosen, min(entry.turn for entry in arm.entries)))
    return Group(entries[0].identity.scenario, tuple(arms), chosen)


def studies(entries: Sequence[Entry], baseline: str | None = None) -> list[Study]:
    """Sort runs for comparison with `baseline`: a controller's name, or its label in the tables."""
    place_of = places(entries)
    sections = split(entries, lambda entry: place_of[entry.identity.group])
    found = [
        study for runs in sections for study in _studies(runs, place_of[runs[0].identity.group][0], baseline)
    ]
    if baseline and not any(group.baseline for study in found for group in study.groups):
        labels = sorted({arm.label for study in found for arm in study.arms})
        raise InputError(f"baseline={baseline} must name exactly one of: {', '.join(labels)}")
    for alike in split(enumerate(found), lambda pair: pair[1].title):
        codes = {study.arms[0].identity.code for _, study in alike}
        for number, study in alike if len(alike) > 1 else ():
            run = study.arms[0].identity
            mark = f"(code {run.code[:6]})" if len(codes) == len(alike) else f"#{run.group[:6]}"
            found[number] = replace(study, title=f"{study.title} {mark}")
    return sorted(found, key=lambda study: (STALE in study.title, study.title))


def _studies(entries: Sequence[Entry], title: str, baseline: str | None) -> list[Study]:
    labels = arm_labels(entries)
    wanted = baseline or _default_baseline(entries, labels)
    groups = [_group(runs, labels, wanted) for runs in split(entries, lambda entry: entry.identity.group)]
    groups.sort(key=lambda group: (*SCENARIOS, group.scenario).index(group.scenario))
    if len({group.scenario for group in groups}) == len(groups):
        return [Study(title, tuple(groups), wanted)]
    return [Study(title, (group,), wanted) for group in groups]


def _default_baseline(entries: Sequence[Entry], labels: dict[str, str]) -> str:
    """The first typed of Max-Pressure's arms, or else of the network's own plan's, or else of all."""

    def preference(entry: Entry) -> tuple[int, bool, bool, int]:
        name = entry.identity.controller
        changed = name in DEFAULT_BASELINES and bool(entry.identity.own_overrides)
        rank = DEFAULT_BASELINES.index(name) if name in DEFAULT_BASELINES else len(DEFAULT_BASELINES)
        return rank, entry.stale_arm, changed, entry.turn

    return labels[min(entries, key=preference).identity.arm]


def relabelled(found: Sequence[Study], names: Mapping[str, str]) -> list[Study]:
    """With the user's names for whole labels, or for controllers, whose settings and back end then stay."""
    arms = [arm for study in found for arm in study.arms]
    known = list(dict.fromkeys([*(arm.identity.controller for arm in arms), *(arm.label for arm in arms)]))
    if unknown := [name for name in names if name not in known]:
        raise not_one_of(f"labels names {unknown[0]}, which is not in the report", unknown[0], known)

    def label(arm: Arm) -> str:
        own = arm.identity.controller
        return names.get(arm.label) or (names.get(own) or own) + arm.label.removeprefix(own)

    def regrouped(group: Group) -> Group:
        arms = tuple(replace(arm, label=label(arm)) for arm in group.arms)
        if len({arm.label for arm in arms}) < len(arms):
            raise InputError(f"labels gives two controllers one name: {', '.join(arm.label for arm in arms)}")
        return Group(group.scenario, arms, arms[0] if group.baseline else None)

    studies = [replace(study, groups=tuple(map(regrouped, study.groups))) for study in found]
    baselines = [[group.baseline.label for group in study.groups if group.baseline] for study in studies]
    return [
        replace(study, baseline=" or ".join(dict.fromkeys(labels)) or study.baseline)
        for study, labels in zip(studies, baselines, strict=True)
    ]
