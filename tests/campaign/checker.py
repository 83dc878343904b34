# SPDX-License-Identifier: Apache-2.0
"""Looks for broken promises in a history. It knows Weir only by its manual."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from findings import NEVER, Finding, Kind
from history import FOLLOWER, JOIN, SLOW, STRICT, History, Job
from join_checker import check_join
from slow_checker import check_slow_pool

PATIENCE_SECONDS = 60  # From the healing of all faults until each job has caught up.


def _first_times(history: History, job: Job) -> dict[tuple[int, int], int]:
    """When each partition and offset was handled for the first time."""
    first: dict[tuple[int, int], int] = {}
    for life in history.lives[job.name]:
        for time, partition, offset, _ in life:
            first[partition, offset] = min(time, first.get((partition, offset), NEVER))
    return first


def _check_handling(history: History, job: Job, first: dict[tuple[int, int], int]) -> Iterator[Finding]:
    unknown = set(first)
    for partition, log in enumerate(history.logs[job.topic]):
        latest: dict[str, int] = defaultdict(int)
        for offset, key, *_ in log:
            if (partition, offset) not in first:
                yield Finding(Kind.LOST, job.name, f"[{partition}] {offset} was never handled")
                continue
            unknown.remove((partition, offset))
            sequence = key if job.is_ordered_by_key else ""
            if first[partition, offset] < latest[sequence]:
                yield Finding(Kind.REORDERED, job.name, f"[{partition}] {offset} came before the record before it")
            latest[sequence] = first[partition, offset]
    for partition, offset in sorted(unknown):
        yield Finding(Kind.ABORTED, job.name, f"[{partition}] {offset} was handled, but is not committed in Kafka")


def _check_epochs(history: History, job: Job) -> Iterator[Finding]:
    """Within an epoch, each record follows the one before it in the log."""
    following = [{one.offset: other.offset for one, other in pairwise(log)} for log in history.logs[job.topic]]
    for life in history.lives[job.name]:
        due: dict[tuple[int, int], int] = {}
        for _, partition, offset, epoch in life:
            if epoch and due.get((partition, epoch), offset) != offset:
                yield Finding(Kind.REORDERED, job.name, f"[{partition}] {offset} came for {due[partition, epoch]}")
            due[partition, epoch] = following[partition].get(offset, -1)


def _check_commits(history: History, job: Job, first: dict[tuple[int, int], int]) -> Iterator[Finding]:
    checked: dict[int, int] = defaultdict(int)
    for event in history.events_of("commit"):
        if event["job"] != job.name:
            continue
        for partition, (commit, log) in enumerate(zip(event["offsets"], history.logs[job.topic], strict=False)):
            while checked[partition] < len(log) and (offset := log[checked[partition]].offset) < commit:
                checked[partition] += 1
                if first.get((partition, offset), NEVER) > event["time"]:
                    yield Finding(Kind.COMMIT, job.name, f"[{partition}] {commit} at {event['clock']}, before {offset}")


def _digest(before: int, value: str) -> int:
    return (before * 31 + int(value)) % 1_000_000_007


def _check_states(history: History, job: Job, states: dict[str, int]) -> Iterator[Finding]:
    stored = next(event["states"] for event in history.events_of("state") if event["job"] == job.name)
    for key in states.keys() | stored.keys():
        if stored.get(key) != states.get(key):
            yield Finding(Kind.STATE, job.name, f"{key} is stored as {stored.get(key)}, not {states.get(key)}")


def _check_changes(history: History) -> Iterator[Finding]:
    """The follower goes on where each change puts it. The region counts each record that was ever written, once."""
    changes = history.events_of("change")
    handlings = [handling for life in history.lives[FOLLOWER.name] for handling in life]
    states: dict[str, int] = {}
    for change, until in zip(changes, [*(change["begun"] for change in changes[1:]), NEVER], strict=True):
        handled = {handling.offset for handling in handlings if change["begun"] <= handling.time < until}
        name = f"the change '{change['action']}' at {change['clock']}"
        for offset in sorted(set(range(change["first"], change["end"])) - handled):
            yield Finding(Kind.LOST, FOLLOWER.name, f"{offset} was not handled after {name}")
        if change["action"] == "reset offsets" and min(handled, default=NEVER) < change["first"]:
            yield Finding(Kind.DUPLICATE, FOLLOWER.name, f"{min(handled)} was handled after {name}")
        for _, key, value, _ in change["added"]:
            states[key] = _digest(states.get(key, 0), value)
    yield from _check_states(history, STRICT, states)
    for event in history.events_of("stall"):
        yield Finding(Kind.STALL, FOLLOWER.topic, f"{event['detail']} at {event['clock']}")


def _check_region(history: History, job: Job) -> Iterator[Finding]:
    states: dict[str, int] = {}
    digests: dict[tuple[int, int], int] = {}
    for partition, log in enumerate(history.logs[job.topic]):
        for offset, key, value, _ in log:
            states[key] = digests[partition, offset] = _digest(states.get(key, 0), value)
    yield from _check_states(history, job, states)

    seen: Counter[tuple[int, int]] = Counter()
    latest: dict[str, int] = {}
    for log in history.logs[job.output]:
        for _, key, value, _ in log:
            partition, offset, digest = map(int, value.split())
            name = f"the output for [{partition}] {offset}"
            if digest != digests.get((partition, offset)):
                yield Finding(Kind.STATE, job.name, f"{name} has the digest {digest}")
            seen[partition, offset] += 1
            if seen[partition, offset] == 1:
                if offset < latest.get(key, 0):
                    yield Finding(Kind.REORDERED, job.name, f"{name} follows that for {latest[key]}")
                latest[key] = offset
            elif job.is_exactly_once:
                yield Finding(Kind.DUPLICATE, job.name, f"{name} is there again")
    for partition, offset in sorted(digests.keys() - seen.keys()):
        yield Finding(Kind.LOST, job.name, f"[{partition}] {offset} has no output")


def has_reached(offsets: list[int], ends: list[int]) -> bool:
    return all(end <= 0 or (index < len(offsets) and offsets[index] >= end) for index, end in enumerate(ends))


def recovery_seconds(history: History, job: Job) -> list[float]:
    """For each healing, the time until the job had committed all that its topic had then."""
    commits = [event for event in history.events_of("commit") if event["job"] == job.name]
    times = []
    for healing in history.events_of("healed"):
        reached = (event["time"] for event in commits if has_reached(event["offsets"], healing["ends"][job.topic]))
        times.append(max(next(reached, math.inf) - healing["time"], 0) / 1e9)
    return times


def memory_by_thirds(history: History) -> dict[str, list[float]]:
    """Each process's median resident MiB, in each third of a soak."""
    samples = [event["mib"] for event in history.events_of("memory")]
    thirds = [samples[len(samples) * part // 3 : len(samples) * (part + 1) // 3] for part in range(3)]
    names = samples[0] if len(samples) >= 3 else []
    return {name: [statistics.median(sample[name] for sample in third) for third in thirds] for name in names}


def _check_job(history: History, job: Job) -> Iterator[Finding]:
    first = _first_times(history, job)
    yield from _check_handling(history, job, first)
    yield from _check_epochs(history, job)
    yield from _check_commits(history, job, first)
    if job.output:
        yield from _check_region(history, job)
    if job == SLOW:
        yield from check_slow_pool(history)


def check(history: History) -> Iterator[Finding]:
    for job in history.jobs:
        if not job.part_of:
            yield from check_join(history.logs) if job == JOIN else _check_job(history, job)
        for healing, seconds in zip(history.events_of("healed"), recovery_seconds(history, job), strict=True):
            if seconds > PATIENCE_SECONDS:
                yield Finding(Kind.STALL, job.name, f"it did not catch up in time after {healing['clock']}")
    if history.events_of("change"):
        yield from _check_changes(history)
    for event in history.events_of("ended"):
        yield Finding(Kind.ENDED, event["process"], f"{event['how']} at {event['clock']}")
    for event in history.events_of("member"):
        if (used := history.fetchers[event["process"]]) != {event["fetcher"]}:
            names = " and ".join(sorted(used)) or "none"
            yield Finding(Kind.FETCHER, event["process"], f"it used {names}, where only {event['fetcher']} was due")
    for name, (_, middle, last) in memory_by_thirds(history).items():
        if last > middle * 1.1:
            yield Finding(Kind.GROWTH, name, f"from {middle:.1f} to {last:.1f} MiB")
