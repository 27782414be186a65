"""Short names for controllers and sections, which still tell apart all that differ."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import PurePath

from trafficlab.results.catalog import Entry
from trafficlab.results.naming import flat, untyped_differences
from trafficlab.results.run_folder import Identity

STALE = " (stale)"
_TELLING = ("controller.", "sensing", "llm=", "llm.real_time=", "llm.latency_s=", "llm.temperature=")
"""Other overrides, such as a server's address, are named only where two arms would look alike."""
_PATH = "network.path="
_FILE = "controller.file="
_LONGEST_VALUE = 32


def split[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    parts: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        parts[key(item)].append(item)
    return list(parts.values())


def plainest(entries: Iterable[Entry], overrides: Callable[[Identity], Sequence[str]]) -> Entry:
    """Typing a default changes a run's overrides and nothing else."""
    return min(entries, key=lambda entry: (not entry.settings, len(overrides(entry.identity))))


def _short(word: str, longest: int = _LONGEST_VALUE) -> str:
    key, _, value = word.removeprefix("controller.").partition("=")
    if len(value) > longest:
        value = "/".join(PurePath(value).parts[-2:])
    return f"{key}={value if len(value) <= longest else f'...{value[-longest:]}'}"


def _file_stem(word: str, all_words: Iterable[Sequence[str]]) -> str:
    """What a controller's file is called, unless another arm's is called the same."""
    files = {each for words in all_words for each in words if each.startswith(_FILE)}
    stems = {each: PurePath(each.removeprefix(_FILE).strip("'\"")).stem for each in files}
    is_telling = word in stems and [*stems.values()].count(stems[word]) == 1
    return stems[word][-_LONGEST_VALUE:] if is_telling else ""


def _is_default(word: str, arm: Entry, arms: Sequence[Entry]) -> bool:
    """Whether the same controller has this value in an arm for which nobody typed it."""
    key = word.partition("=")[0]
    own = dict(flat(arm.settings))
    return (
        key.startswith("controller.")
        and key in own
        and any(
            each.identity.controller == arm.identity.controller
            and not any(key.startswith(typed.partition("=")[0]) for typed in each.identity.overrides)
            and (key, own[key]) in flat(each.settings)
            for each in arms
        )
    )


def arm_labels(entries: Sequence[Entry]) -> dict[str, str]:
    """For each arm, a name that no other has, such as `team operator=false [rules]`."""
    arms = [
        plainest(runs, lambda run: run.own_overrides) for runs in split(entries, lambda e: e.identity.arm)
    ]
    words = {
        arm.identity.arm: [
            word
            for word in arm.identity.own_overrides
            if word.startswith(_TELLING) and not _is_default(word, arm, arms)
        ]
        for arm in arms
    }

    def label(arm: Entry) -> str:
        run = arm.identity
        own = (_file_stem(word, words.values()) or _short(word) for word in words[run.arm])
        return " ".join([run.controller, *own, run.answerer]).strip()

    # A model's settings are stored even where they had no part, so they only tell apart what looks alike.
    kin: dict[str, Callable[[Entry], str]] = {
        "controller": lambda arm: arm.identity.controller,
        "llm": label,
        "sensing": label,
    }
    for part, key in kin.items():
        for alike in split(arms, key):
            sides = [(words[arm.identity.arm], {part: arm.settings.get(part) or {}}) for arm in alike]
            for arm, more in zip(alike, untyped_differences(sides), strict=True):
                words[arm.identity.arm] += more
    if len(arms) > 1:  # The report's key has what they all share.
        shared = set.intersection(*map(set, words.values()))
        words = {arm: [word for word in own if word not in shared] for arm, own in words.items()}
    labels = {arm.identity.arm: label(arm) + STALE * arm.stale_arm for arm in arms}
    counts = Counter(labels.values())
    return {arm: f"{text} #{arm[:6]}" if counts[text] > 1 else text for arm, text in labels.items()}


def network_name(entry: Entry) -> str:
    """A user's file goes by its folder and its name, since many are called `osm.sumocfg`."""
    typed = (word.removeprefix(_PATH) for word in entry.identity.overrides if word.startswith(_PATH))
    path = entry.settings.get("network", {}).get("path") or next(typed, None)
    return "/".join(PurePath(path).parts[-2:]) if path else entry.identity.network


def places(entries: Sequence[Entry]) -> dict[str, tuple[str, str, str]]:
    """For each group, its section's title, and the code and inputs that the section's groups share."""
    groups = split(entries, lambda entry: entry.identity.group)
    found = {}
    plain = [plainest(runs, lambda run: run.shared_overrides) for runs in groups]
    for alike in split(plain, lambda entry: entry.identity.network):
        sides = [(entry.identity.shared_overrides, entry.shared_settings()) for entry in alike]
        for entry, more in zip(alike, untyped_differences(sides), strict=True):
            run = entry.identity
            words = sorted(word for word in (*run.shared_overrides, *more) if not word.startswith(_PATH))
            title = " ".join([network_name(entry), *(_short(word, 60) for word in words)])
            found[run.group] = title + STALE * entry.stale_group, run.code, run.inputs
    return found
