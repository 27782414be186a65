"""What reading the messages won: each arm's share of the oracle's gain, its cost, and its verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from trafficlab.results.columns import METRICS
from trafficlab.results.metrics import event_delays, scored_trips
from trafficlab.results.reading import Reading, Verdict, is_deaf, readings, yardsticks
from trafficlab.results.run_folder import MESSAGES, TRIPINFO, Run
from trafficlab.results.statistics import Difference, share_of_gain
from trafficlab.results.studies import Arm, Group, Study
from trafficlab.simulation.roster import Roster

MESSAGE_COLUMNS = (
    *("network", "scenario", "controller", "label", "settings", "seed", "repeat"),
    *("message", "time_s", "language", "topic", "held_out", "verdict", "text"),
)
_SCORED = "event_delay_s"


class Share(NamedTuple):
    share: float
    interval: tuple[float, float] | None

    @property
    def interval_text(self) -> str:
        return "{:z,.0%} to {:z,.0%}".format(*self.interval) if self.interval else ""


class Reader:
    """An arm that was sent messages. `held_out` chooses a part of the wording, and None all of it."""

    def __init__(self, group: Group, arm: Arm, runs: list[Run]) -> None:
        self.group, self.arm, self._runs = group, arm, runs
        self.ends: tuple[Reader, Reader] | None = None
        """The deaf team and the oracle."""

    @cached_property
    def readings(self) -> list[tuple[Run, list[Reading]]]:
        return [(run, readings(run)) for run in self._runs]

    def verdicts(self, held_out: bool | None = None) -> Counter[Verdict]:
        everything = (each for _, found in self.readings for each in found)
        return Counter(each.verdict for each in everything if held_out in (None, each.notice.held_out))

    @property
    def is_end(self) -> bool:
        return self in (self.ends or ())

    @property
    def cost(self) -> Difference | None:
        """To the vehicles of no announced event, against the deaf team."""
        deaf = self.ends[0] if self.ends else self
        return None if deaf is self else self.arm.minus(deaf.arm, "others_delay_s")

    def share(self, held_out: bool | None = None) -> Share | None:
        """One that rests on a suspect run has no interval."""
        if not self.ends:
            return None
        sides = self, *self.ends
        if not (found := share_of_gain(*(each._delays_s(held_out) for each in sides))):
            return None
        doubted = any(entry.doubts for each in sides for entry in each.arm.entries)
        return Share(found[0], None if doubted or self.is_end else found[1])

    def _delays_s(self, held_out: bool | None) -> Mapping[int, float]:
        return self.arm.values(_SCORED) if held_out is None else self._by_wording[held_out]

    @cached_property
    def _by_wording(self) -> dict[bool, dict[int, float]]:
        """For each seed, `event_delay_s` over the events that were told of in that wording."""
        parts: dict[bool, dict[int, list[float]]] = {False: defaultdict(list), True: defaultdict(list)}
        for run, found in self.readings:
            kept = {each.notice.event for each in found if each.notice.held_out}
            delays_s = delays_by_event(run)
            for held_out, by_seed in parts.items():
                if own_s := [each for event, each in delays_s.items() if (event in kept) == held_out]:
                    by_seed[run.identity.seed].append(fmean(own_s))
        return {key: {seed: fmean(each) for seed, each in by_seed.items()} for key, by_seed in parts.items()}


def delays_by_event(run: Run) -> dict[str, float]:
    """The mean delay of each announced event's own travellers."""
    roster = Roster.of_episode(run.episode())
    if not roster.announced:
        return {}
    delays_s = event_delays(scored_trips(run.file(TRIPINFO), roster), roster)
    events = run.messages()[1]
    return {each["event"]: delays_s[each["travellers"]] for each in events if each["travellers"] in delays_s}


def can_read(run: Run) -> bool:
    """Whether it has messages, and is a team that has a Dispatcher or has switched it off."""
    return MESSAGES in run.result.files and "dispatcher" in run.result.settings["controller"]


def readers(study: Study) -> list[Reader]:
    """In each scenario, the deaf come first and the oracle last."""
    found: list[Reader] = []
    for group in study.groups:
        own = {}
        for arm in sorted(group.arms, key=lambda arm: (not is_deaf(arm), arm.identity.llm == "oracle")):
            runs = [e.run for e in arm.finished if e.run and can_read(e.run) and e.run.is_whole()]
            if any(run.messages()[0] for run in runs):
                own[arm.label] = Reader(group, arm, runs)
        for reader in own.values():
            ends = [own.get(arm.label) for arm in yardsticks(group, reader.arm) or ()]
            if ends and ends[0] and ends[1]:
                reader.ends = ends[0], ends[1]
        found += own.values()
    return found


def gains(found: list[Reader]) -> Iterator[str]:
    """A paragraph for each oracle: what there is to win, and how much of it each reader wins."""
    metric = METRICS[_SCORED]
    for oracle in found:
        if not oracle.ends or oracle is not oracle.ends[1]:
            continue
        if not (whole := oracle.arm.minus(oracle.ends[0].arm, _SCORED)):
            continue
        text = (
            f"In {oracle.group.scenario}, the travellers of events lose {metric.amount(whole.baseline_mean)} "
            f"if nobody reads the messages, and {metric.amount(whole.mean)} under {oracle.arm.marked_label}."
        )
        if whole.difference >= 0 or (whole.interval and not whole.clear):
            yield f"{text} That is no clear gain, so a share of it says little."
            continue
        won = [
            f"{each.arm.marked_label} wins {share.share:z,.0%}"
            + f" (95% interval {share.interval_text})" * bool(share.interval)
            + " on one seed" * (len(each.arm.values(_SCORED)) == 1 < len(whole.by_seed))
            for each in found
            if each.ends == oracle.ends
            and not is_deaf(each.arm)
            and not each.is_end
            and (share := each.share())
        ]
        text += f" Of that difference, {'; '.join(won)}." * bool(won)
        yield text + " One seed settles nothing." * (not whole.interval)


def message_rows(study: Study, found: list[Reader]) -> Iterator[dict[str, object]]:
    """The rows of messages.csv."""
    for reader in found:
        for run, own in reader.readings:
            who = run.identity
            names = (
                who.network,
                who.scenario,
                who.controller,
                reader.arm.label,
                study.title,
                who.seed,
                who.repeat,
            )
            for number, (said, verdict) in enumerate(own):
                cells = (
                    *names,
                    number,
                    said.time_s,
                    said.language,
                    said.topic,
                    said.held_out,
                    verdict,
                    said.text,
                )
                yield dict(zip(MESSAGE_COLUMNS, cells, strict=True))
