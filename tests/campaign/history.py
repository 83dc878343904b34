# SPDX-License-Identifier: Apache-2.0
"""What a campaign leaves in its folder, and how to read it. Times are of the monotonic clock, in nanoseconds."""

import json
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

Event = dict[str, Any]
NO_TIME = -1


class Record(NamedTuple):
    """A null key or value is empty."""

    offset: int
    key: str
    value: str
    time: int = NO_TIME  # Kafka's timestamp, in milliseconds since 1970.


Logs = dict[str, list[list[Record]]]  # By topic and partition.


class Handling(NamedTuple):
    time: int
    partition: int
    offset: int
    epoch: int


class Call(NamedTuple):
    """One call of a slow handler that has returned."""

    start: int
    end: int
    partition: int
    offset: int
    attempt: int
    wait: int  # What a retry has asked for.
    outcome: str  # `done`, `retry` or `reject`.
    process: str


@dataclass(frozen=True)
class Job:
    """A consumer group, and what is promised of it."""

    name: str
    topic: str
    is_ordered_by_key: bool = False
    output: str = ""
    is_exactly_once: bool = False
    part_of: str = ""  # The job whose rekey topic this is. Only its commits are checked, for a stall.


SLOW = Job("slow", "input", is_ordered_by_key=True)
DEAD_LETTERS = "dead"

# The readers of the topic whose log changes. The first is slow, and the second is a region.
CHANGING_TOPIC = "changing"
FOLLOWER = Job("follower", CHANGING_TOPIC)
STRICT = Job("strict", CHANGING_TOPIC, output="unchecked")

# A task takes a click only when the views have come as far, so the commits of the clicks, and of their rekey topic if
# they have one, show the whole job's progress.
VIEWS, CLICKS = "views", "clicks"
JOIN_OUTPUTS = PAIRS, WINDOWS, LATE = "pairs", "windows", "late"
JOIN = Job("join", CLICKS)


@dataclass
class History:
    jobs: list[Job]
    logs: Logs  # What read_committed sees in the end.
    lives: dict[str, list[list[Handling]]]  # By job, and by each start of one of its processes.
    events: list[Event]
    fetchers: dict[str, set[str]]  # By process: those that it has said it used.
    calls: list[Call]  # Of the slow job, by their start.
    losses: list[int]  # When a member of that job said that it had lost its partitions.

    def events_of(self, kind: str) -> list[Event]:
        return [event for event in self.events if event["kind"] == kind]


class Journal:
    """Appends events to the folder, from any thread."""

    def __init__(self, folder: Path) -> None:
        self._file = (folder / "events.jsonl").open("w", buffering=1)
        self._lock = threading.Lock()

    def note(self, kind: str, **fields: object) -> None:
        with self._lock:
            line = {"kind": kind, "time": time.monotonic_ns(), "clock": time.strftime("%T"), **fields}
            self._file.write(json.dumps(line) + "\n")


def _whole_lines(path: Path) -> list[str]:
    return path.read_text().split("\n")[:-1]  # A kill may have cut the last one short.


def _read_life(path: Path) -> list[Handling]:
    return [Handling(*map(int, line.split())) for line in _whole_lines(path) if line[0].isdigit()]


def _read_fetchers(folder: Path, process: str) -> set[str]:
    lines = (line for path in folder.glob(f"{process}.*.history") for line in _whole_lines(path))
    return {line.removeprefix("fetcher ") for line in lines if line.startswith("fetcher ")}


def _read_slow(folder: Path, word: str) -> list[list[str]]:
    """The fields of the slow job's lines that begin with `word`, and the name of the process."""
    return [
        [*line.split()[1:], path.name.split(".")[0]]
        for path in folder.glob(f"{SLOW.name}-*.history")
        for line in _whole_lines(path)
        if line.startswith(word)
    ]


def read_history(folder: Path) -> History:
    events = [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]
    jobs = [Job(**event["job"]) for event in events if event["kind"] == "job"]
    logs = {
        path.stem: [[Record(*row) for row in partition] for partition in json.loads(path.read_text())]
        for path in folder.glob("*.topic")
    }
    names = [job.name for job in (*jobs, FOLLOWER)]
    lives = {name: [_read_life(path) for path in folder.glob(f"{name}-*.history")] for name in names}
    members = [event["process"] for event in events if event["kind"] == "member"]
    fetchers = {member: _read_fetchers(folder, member) for member in members}
    calls = sorted(Call._make([*map(int, fields[:-2]), *fields[-2:]]) for fields in _read_slow(folder, "call"))
    losses = [int(fields[0]) for fields in _read_slow(folder, "lost")]
    return History(jobs, logs, lives, events, fetchers, calls, losses)
