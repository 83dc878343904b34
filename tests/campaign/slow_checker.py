# SPDX-License-Identifier: Apache-2.0
"""Looks for broken promises of the pool with slow handlers, beyond those that every job makes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from commit_log import hash_key
from findings import NEVER, Finding, Kind
from history import DEAD_LETTERS, SLOW, Call, Event, History

CRASH_REACH = 5 * 10**9  # A crash may repeat what finished this near to it. Commits are 200 ms apart.
CLEAN_COMMANDS = ("PAUSE", "RATE_LIMIT", "COMMIT", "UPDATE_BROKERS")
_CLEAN_ACTIONS = ("stop", "slow receiver", "failing handler")


class Round(NamedTuple):
    """It lasts until the next begins, which is after all jobs have caught up."""

    begin: int
    end: int
    kind: str  # `clean`; `crash`, if a process was killed; `rough`, if one may have worked on what it no longer owned.


def _kind_of(fault: Event) -> str:
    if fault["target"].startswith("broker"):
        return "rough"
    if not fault["target"].startswith(SLOW.name) or fault["action"] in _CLEAN_ACTIONS:
        return "clean"
    if fault["action"] == "command" and fault["detail"] in CLEAN_COMMANDS:
        return "clean"
    return "crash" if fault["action"] == "kill" else "rough"


def rounds_of(history: History) -> list[Round]:
    """An overloaded machine can cost a member its session at any time, which makes that round a rough one."""
    marks = [(fault["time"], _kind_of(fault)) for fault in history.events_of("fault")]
    marks += [(time, "rough") for time in history.losses]
    rounds = []
    for begin, end in pairwise([0, *sorted(event["time"] for event in history.events_of("round")), NEVER]):
        kinds = {kind for time, kind in marks if begin <= time < end}
        rounds.append(Round(begin, end, next((kind for kind in ("rough", "crash") if kind in kinds), "clean")))
    return rounds


def _is_rough(rounds: list[Round], begin: int, end: int) -> bool:
    return any(entry.kind == "rough" and entry.begin <= end and begin < entry.end for entry in rounds)


def _name(call: Call) -> str:
    return f"[{call.partition}] {call.offset} in {call.process} at {call.start / 1e9:.3f}"


def _commit_times(history: History) -> dict[tuple[int, int], int]:
    """When a commit was first seen that has each record before its offset, or among those that its metadata lists."""
    keys = [{record.offset: record.key for record in log} for log in history.logs[SLOW.topic]]
    hash_of = cache(hash_key)
    times: dict[tuple[int, int], int] = {}
    reached: dict[int, int] = defaultdict(int)
    for event in history.events_of("done"):
        partition, waiting = event["partition"], dict(event["keys"])
        for begin, end in [(reached[partition], event["offset"]), *event["ranges"]]:
            for offset in range(begin, end):
                key = keys[partition].get(offset)
                if key is not None and offset < waiting.get(hash_of(key), NEVER):
                    times.setdefault((partition, offset), event["time"])
        reached[partition] = max(reached[partition], event["offset"])
    return times


def _check_repeats(history: History, rounds: list[Round]) -> Iterator[Finding]:
    finishes: dict[tuple[int, int], list[Call]] = defaultdict(list)
    for call in history.calls:
        if call.outcome != "retry":
            finishes[call.partition, call.offset].append(call)
    committed = _commit_times(history)
    for (partition, offset), time in committed.items():
        if all(call.end > time for call in finishes[partition, offset]):
            yield Finding(Kind.COMMIT, SLOW.name, f"[{partition}] {offset} was listed as done at {time / 1e9:.3f}")
    kills = [fault for fault in history.events_of("fault") if fault["action"] == "kill"]
    for place, calls in finishes.items():
        for before, again in pairwise(calls):
            if _is_rough(rounds, before.end, again.end):
                continue
            own = (before.process, before.process.split("-node")[0])
            crashes = [kill["time"] for kill in kills if kill["target"] in own and kill["time"] < again.start]
            if all(abs(time - before.end) > CRASH_REACH for time in crashes):
                yield Finding(Kind.REPEAT, SLOW.name, f"{_name(again)} repeats {_name(before)}, without a crash")
            elif committed.get(place, NEVER) < again.start:
                yield Finding(Kind.REPEAT, SLOW.name, f"{_name(again)} repeats what a commit had")


def _check_keys(history: History, rounds: list[Round]) -> Iterator[Finding]:
    keys = [{record.offset: record.key for record in log} for log in history.logs[SLOW.topic]]
    by_key: dict[tuple[int, str | None], list[Call]] = defaultdict(list)
    for call in history.calls:
        by_key[call.partition, keys[call.partition].get(call.offset)].append(call)
    for calls in by_key.values():
        for before, call in pairwise(calls):
            if _is_rough(rounds, before.start, call.end):
                continue
            if call.start < before.end:
                yield Finding(Kind.OVERLAP, SLOW.name, f"{_name(call)} began during {_name(before)}")
            is_retry = call.offset == before.offset and call.attempt > before.attempt
            if is_retry and call.start < before.end + before.wait:
                yield Finding(Kind.EARLY, SLOW.name, f"{_name(call)} did not wait {before.wait / 1e9} s")
        # After a crash, a key may go back. It must then repeat all that follows, or it would end in an old state.
        done = [call for call in calls if call.outcome == "done"]
        ranks = {offset: rank for rank, offset in enumerate(sorted({call.offset for call in done}))}
        for before, call in pairwise(done):
            if ranks[call.offset] > ranks[before.offset] + 1 and not _is_rough(rounds, before.start, call.end):
                yield Finding(Kind.REORDERED, SLOW.name, f"{_name(call)} follows {_name(before)}")


def _check_dead_letters(history: History, rounds: list[Round]) -> Iterator[Finding]:
    contents = [{offset: (key, value) for offset, key, value, _ in log} for log in history.logs[SLOW.topic]]
    letters = Counter((key, value) for log in history.logs[DEAD_LETTERS] for _, key, value, _ in log)
    rejections: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in history.calls:
        if call.outcome == "reject" and (content := contents[call.partition].get(call.offset)):
            rejections[content].append(call)
    for key, value in letters.keys() - rejections.keys():
        yield Finding(Kind.DEAD_LETTER, SLOW.name, f"{key} with {value} was never rejected")
    for content, calls in rejections.items():
        is_rough = _is_rough(rounds, calls[0].end, calls[-1].end + CRASH_REACH)
        if letters[content] < len({call.offset for call in calls}):
            yield Finding(Kind.LOST, SLOW.name, f"{_name(calls[0])} has no dead letter")
        elif letters[content] > len(calls) and not is_rough:
            yield Finding(Kind.DUPLICATE, SLOW.name, f"{_name(calls[0])} has {letters[content]} dead letters")


def check_slow_pool(history: History) -> Iterator[Finding]:
    rounds = rounds_of(history)
    yield from _check_repeats(history, rounds)
    yield from _check_keys(history, rounds)
    yield from _check_dead_letters(history, rounds)


def summarise_slow_pool(history: History) -> str:
    rounds = rounds_of(history)
    seen: set[tuple[int, int]] = set()
    finishes: Counter[str] = Counter()
    repeats: Counter[str] = Counter()
    for call in history.calls:
        if call.outcome != "retry":
            kind = next(entry.kind for entry in rounds if call.start < entry.end)
            finishes[kind] += 1
            repeats[kind] += (call.partition, call.offset) in seen
            seen.add((call.partition, call.offset))
    counts = Counter(entry.kind for entry in rounds[1:])
    lines = [
        f"{counts[kind]} {kind} round(s): {repeats[kind]} repeats in {finishes[kind]}" for kind in sorted(finishes)
    ]
    outcomes = Counter(call.outcome for call in history.calls)
    commits = history.events_of("done")
    return (
        f"{SLOW.name}: {'; '.join(lines)}\n"
        f"{SLOW.name}: {outcomes['retry']} retries, {outcomes['reject']} rejections; of {len(commits)} commits, "
        f"{sum(bool(commit['ranges']) for commit in commits)} list records "
        f"and {sum(bool(commit['keys']) for commit in commits)} name keys"
    )
