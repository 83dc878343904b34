# SPDX-License-Identifier: Apache-2.0
"""Tests the checker of the slow pool: each forgery is one more round, with three records of a new key."""

from dataclasses import replace

from findings import Kind
from history import DEAD_LETTERS, SLOW, Call, Event, History, Record
from slow_checker import CRASH_REACH, check_slow_pool

_SECOND = 10**9


def unnoticed_slow_forgeries(history: History) -> list[Kind]:
    begin = history.events[-1]["time"] + 10 * CRASH_REACH
    log, *other_logs = history.logs[SLOW.topic]
    first = log[-1].offset + 1
    records = [Record(first + index, "forged", str(index)) for index in range(3)]

    def call(index: int, second: float, outcome: str = "done", attempt: int = 1, wait: int = 0) -> Call:
        start = begin + int(second * _SECOND)
        return Call(start, start + _SECOND // 2, 0, first + index, attempt, wait * _SECOND, outcome, "slow-0-node0")

    def fault(action: str, second: int, target: str = "slow-0") -> Event:
        return {"kind": "fault", "time": begin + second * _SECOND, "action": action, "target": target}

    def listing(index: int, second: int) -> Event:
        done = {"partition": 0, "offset": first, "ranges": [(first + index, first + index + 1)], "keys": []}
        return {"kind": "done", "time": begin + second * _SECOND, **done}

    def kinds(calls: list[Call], events: list[Event], letters: int) -> set[Kind]:
        logs = {
            SLOW.topic: [log + records, *other_logs],
            DEAD_LETTERS: [*history.logs[DEAD_LETTERS], records[:1] * letters],
        }
        events = [*history.events, {"kind": "round", "time": begin}, *events]
        forged = replace(history, logs=logs, calls=history.calls + calls, events=events)
        return {finding.kind for finding in check_slow_pool(forged)}

    twice = [call(0, 0), call(0, 20)]
    cases: list[tuple[Kind, list[Call], list[Event], int]] = [
        (Kind.REPEAT, twice, [fault("stop", 1)], 0),
        (Kind.REPEAT, twice, [fault("kill", 1, "slow-1")], 0),
        (Kind.REPEAT, twice, [fault("kill", 10)], 0),
        (Kind.REPEAT, twice, [listing(0, 1), fault("kill", 2)], 0),
        (Kind.OVERLAP, [call(0, 0), call(1, 0.25)], [], 0),
        (Kind.REORDERED, [call(0, 0), call(1, 1), call(0, 3), call(2, 4)], [fault("kill", 2)], 0),
        (Kind.COMMIT, [call(0, 2)], [listing(0, 1)], 0),
        (Kind.EARLY, [call(0, 0, "retry", wait=2), call(0, 1, attempt=2)], [], 0),
        (Kind.LOST, [call(0, 0, "reject")], [], 0),
        (Kind.DUPLICATE, [call(0, 0, "reject")], [], 2),
        (Kind.DEAD_LETTER, [call(0, 0)], [], 1),
    ]
    return [kind for kind, calls, events, letters in cases if kinds(calls, events, letters) != {kind}]
