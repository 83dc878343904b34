# SPDX-License-Identifier: Apache-2.0
"""Computes what the job `join` must write, from its input logs and the rules of docs/time.md and docs/windows.md.

A task takes records in the order of their clocks, so its watermark at a record is that record's clock. An item's
results therefore depend on neither the other items nor the tasks, and the model has no tasks.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from history import CLICKS, LATE, NO_TIME, PAIRS, VIEWS, WINDOWS, Logs

# These are in milliseconds, and windowed_join.hpp has the same.
_MAX_DELAY = {VIEWS: 400, CLICKS: 200}
_BEFORE, _AFTER, _GRACE = 300, 500, 100
_SIZE, _HOP = 3000, 2000


class Result(NamedTuple):
    key: str
    value: str
    time: int


class _Input(NamedTuple):
    """The order of the fields is that of the merge."""

    clock: int
    topic: str
    partition: int
    offset: int
    time: int
    value: str

    @property
    def id(self) -> str:
        return self.value.split()[1]

    @property
    def is_late(self) -> bool:
        return self.time < self.clock - _GRACE


def _inputs_by_item(logs: Logs) -> dict[str, list[_Input]]:
    inputs = defaultdict(list)
    for topic, delay in _MAX_DELAY.items():
        for partition, log in enumerate(logs[topic]):
            highest = NO_TIME
            for offset, _, value, time in log:
                highest = max(highest, time)
                if value:
                    inputs[value.split()[0]].append(_Input(highest - delay, topic, partition, offset, time, value))
    return {item: sorted(found) for item, found in inputs.items()}


def _pairs(item: str, inputs: list[_Input]) -> list[Result]:
    placed = []  # Each result follows the watermark at which it is due. Timers go before records, and ties stay.
    matched = set()
    recent: list[_Input] = []
    for arrival in inputs:
        recent = [other for other in recent if other.time >= arrival.clock - _GRACE - _BEFORE - _AFTER]
        for other in sorted(recent, key=lambda other: other.time):
            view, click = (arrival, other) if arrival.topic == VIEWS else (other, arrival)
            if other.topic != arrival.topic and view.time - _BEFORE <= click.time <= view.time + _AFTER:
                matched.add(view)
                placed.append(((arrival.clock, 1), Result(item, f"{view.id} {click.id}", max(view.time, click.time))))
        recent.append(arrival)
    for view in inputs:
        if view.topic == VIEWS and view not in matched:
            placed.append(((view.time + _AFTER + _GRACE + 1, 0), Result(item, f"{view.id} 0", view.time)))
    return [result for _, result in sorted(placed, key=lambda entry: entry[0])]


def _windows(item: str, pairs: list[Result]) -> Iterator[Result]:
    digests: dict[int, int] = defaultdict(int)
    for pair in pairs:
        for start in range(pair.time // _HOP * _HOP, pair.time - _SIZE, -_HOP):
            for number in pair.value.split():
                digests[start] = (digests[start] * 31 + int(number)) % 1_000_000_007
    for start, digest in sorted(digests.items()):
        yield Result(f"{item} {start} {start + _SIZE}", str(digest), start + _SIZE - 1)


def expected_results(logs: Logs) -> dict[tuple[str, str], list[Result]]:
    """By topic and item. The load ends with heartbeats that close every window."""
    expected = {}
    for item, inputs in _inputs_by_item(logs).items():
        expected[LATE, item] = [Result(item, entry.value, entry.time) for entry in inputs if entry.is_late]
        expected[PAIRS, item] = _pairs(item, [entry for entry in inputs if not entry.is_late])
        expected[WINDOWS, item] = list(_windows(item, expected[PAIRS, item]))
    return expected
