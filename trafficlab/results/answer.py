"""A study's outcome in plain sentences: who is best, by how much, and who pays for it."""

from collections.abc import Iterator

from trafficlab.results.columns import METRICS, WHO_PAYS, Metric
from trafficlab.results.statistics import Difference
from trafficlab.results.studies import Arm, Group, Study

_WORTH_SAYING = 0.1
"""A loss under a controller that is not the best is named from this share up."""
_WORRYING = 0.25
"""The best controller's own loss is named from this share up even where the seeds do not settle it."""
_DRIVERS = ("delay_s", "delay_p95_s")
"""Any loser's loss in these is no news."""


def answer(study: Study, metric: str = "delay_s") -> Iterator[str]:
    """A short paragraph for each scenario that has two controllers to compare."""
    return map(" ".join, findings(study, metric))


def findings(study: Study, metric: str) -> Iterator[list[str]]:
    """Each paragraph as who is best, and then each who pays."""
    for group in study.groups:
        if best := group.best(metric):
            yield [" ".join(_who_is_best(group, best, METRICS[metric])), *_who_pays(group, best, metric)]


def _gap(found: Difference, metric: Metric) -> str:
    """Such as `20% less`. An interval is in the same terms, so that a negative end means the reverse."""
    sign = -1 if found.difference < 0 else 1

    def size(difference: float) -> str:
        if not found.baseline_mean:
            return metric.amount(sign * difference)
        share = sign * difference / found.baseline_mean
        return f"{share:,.0%}" if abs(found.difference) >= 0.1 * found.baseline_mean else f"{share:,.1%}"

    ends = " to ".join(map(size, found.interval[::sign])) if found.interval else ""
    return f"{size(found.difference)} {'less' if sign < 0 else 'more'}" + f" (95% interval {ends})" * bool(
        ends
    )


def _against(found: Difference, other: Arm, metric: Metric) -> str:
    means = found.mean, found.baseline_mean
    own, theirs = map(metric.amount, means, reversed(means), strict=True)
    return f"{own} against {theirs} under {other.marked_label}, or {_gap(found, metric)}"


def _who_is_best(group: Group, best: Arm, metric: Metric) -> Iterator[str]:
    runner_up = group.ranked(metric.name)[1]
    other = runner_up if best is group.baseline else group.baseline
    found = other and best.minus(other, metric.name)
    assert other and found
    most, numbers = (
        f"the {'most' if metric.more_is_better else 'least'} {metric.words}",
        _against(found, other, metric),
    )
    where, name = f"In {group.scenario}", best.marked_label
    if group.is_suspect:
        yield f"{where} there is no verdict, since a run is suspect."
    elif not any(found.by_seed.values()):
        yield f"{where}, {name} and {other.marked_label} tie for {most} on every seed."
    elif found.clear:
        yield f"{where}, {name} has {most}: {numbers}."
        if (close := best.minus(runner_up, metric.name)) and not close.clear:
            yield f"It is not clearly ahead of {runner_up.marked_label}."
    elif found.interval:
        yield f"{where}, no controller is clearly best. {name} has {most}: {numbers}."
        behind = [
            arm for arm in group.ranked(metric.name) if (gap := best.minus(arm, metric.name)) and gap.clear
        ]
        if behind:
            yield f"It is clearly ahead of {' and '.join(arm.marked_label for arm in behind)}."
    else:
        yield f"{where}, {name} has {most} on one seed, which settles nothing: {numbers}."


def _who_pays(group: Group, best: Arm, headline: str) -> Iterator[str]:
    """For each kind of traveller, the best controller's clear loss, or else the largest of any controller."""
    base, said, spared = group.baseline, False, []
    assert base
    gain = best.minus(group.ranked(headline)[1] if best is base else base, headline)
    has_won = gain and gain.clear
    pairs = [pair for arm in group.rivals for pair in ((arm, base), (base, arm))]
    for name, who in WHO_PAYS.items():
        tested = [
            (found, arm, other)
            for arm, other in pairs
            if name != headline and (found := arm.minus(other, name))
        ]
        losses = [(found, arm, other) for found, arm, other in tested if found.clear and found.difference > 0]
        own = [loss for loss in losses if loss[1] is best]
        large = [loss for loss in losses if loss[0].difference > _WORTH_SAYING * loss[0].baseline_mean]
        unsettled = [
            (found, arm, other)
            for found, arm, other in tested
            if arm is best and not found.doubts and found.difference > _WORRYING * found.baseline_mean
        ]
        if named := own or (large if name not in _DRIVERS else []) or unsettled:
            found, arm, other = max(named, key=lambda loss: loss[0].difference)
            how = "pay for it" if arm is best and has_won else f"lose under {arm.label}"
            how, metric, said = how if found.clear else f"may {how}", METRICS[name], True
            numbers = _against(found, other, metric)
            yield f"{who.capitalize()} {how}, with a {metric.words.split()[-1]} of {numbers}."
        elif any(found.interval and not found.doubts for found, arm, _ in tested if arm is best):
            spared.append(who)
    if spared and not said:
        yield f"There is no clear loss for {' or '.join(spared)}."
