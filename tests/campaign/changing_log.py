# SPDX-License-Identifier: Apache-2.0
"""Faults that change a log or a group's offsets. They strike a topic of their own, which has one partition."""

import os
import random
import re
import shlex
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from confluent_kafka import libversion

from fleet import Fleet
from history import CHANGING_TOPIC, FOLLOWER, STRICT, Journal
from servers import CHANGING_BROKER, Kafka, call, eventually
from traffic import Traffic

_PATIENCE_SECONDS = 120  # The other faults of the round go on meanwhile.
_ADVICE = re.compile(r"weir (checkpoints rewind [^;\n]*?--offset \d+)")


@dataclass
class ChangingLog:
    """Each change begins when both readers have committed all records, and ends when they have done so again."""

    programs: Path
    kafka: Kafka
    traffic: Traffic
    fleet: Fleet
    journal: Journal
    dice: random.Random

    def begin(self) -> None:
        begun = time.monotonic_ns()
        self._finish("begin", begun, first=0, first_new=0, count=400)

    def _await(self, what: str, condition: Callable[[], bool]) -> None:
        if not eventually(condition, _PATIENCE_SECONDS):
            self.journal.note("stall", detail=what)

    def _end(self) -> int:
        return self.traffic.ends(CHANGING_TOPIC)[0]

    def _finish(self, action: str, begun: int, first: int, first_new: int, count: int = 0) -> None:
        """Notes that the follower must go on at `first`, and that no reader has seen the records from `first_new`."""
        self.traffic.append(CHANGING_TOPIC, count, self.dice)
        log = self.traffic.read(CHANGING_TOPIC)[0]
        self.journal.note("change", action=action, begun=begun, first=first, added=log[first_new:], end=len(log))
        self._await(
            f"the readers did not catch up after the change '{action}'",
            lambda: all(self.traffic.commits.get(job.name) == [len(log)] for job in (FOLLOWER, STRICT)),
        )

    @contextmanager
    def _readers_away(self) -> Iterator[None]:
        """Each reader runs, is frozen, or is dead during the change."""
        with ExitStack() as away:
            for process in (self.fleet.follower, self.fleet.strict):
                if state := self.dice.choice([None, process.frozen(), process.ended(signal.SIGKILL)]):
                    away.enter_context(state)
            yield

    def _refill(self, lost: int) -> None:
        """Only leader epochs and topic ids show a change once the log has grown past its former end."""
        may_overtake = libversion()[1] >= 0x02030000  # This client and Weir load the same librdkafka.
        count = lost + 50 if self.dice.random() < 0.7 and may_overtake else lost * 4 // 5
        self.traffic.append(CHANGING_TOPIC, count, self.dice)

    @contextmanager
    def _operator(self) -> Iterator[None]:
        """The region must refuse the change in two lives. Then this runs the command that its refusal gives."""
        strict = self.fleet.strict
        known = len(strict.log())
        strict.may_refuse = True
        yield

        def advice() -> list[str]:
            lives = strict.log()[known:].split("--- life")
            return [found[1] for life in lives if (found := _ADVICE.search(life))]

        self._await("the region did not refuse a changed log twice", lambda: len(advice()) >= 2)
        with strict.ended(signal.SIGKILL):
            for command in advice()[-1:]:
                call(self.programs / "weir", *shlex.split(command), "--store", self.fleet.strict_store)
            strict.may_refuse = False

    @contextmanager
    def reset_offsets(self) -> Iterator[None]:
        """As Kafka's tool does it: while the group is empty, and to an offset before or after the commit."""
        end = self._end()
        with self.fleet.follower.ended(signal.SIGTERM), self.fleet.strict.ended(signal.SIGTERM):
            self.traffic.append(CHANGING_TOPIC, 300, self.dice)
            target = end + self.dice.randrange(-min(end - 1, 200), 200)
            for job in (FOLLOWER, STRICT):
                self.traffic.commit(job, target)
            begun = time.monotonic_ns()
        self._finish("reset offsets", begun, first=target, first_new=end)
        yield

    @contextmanager
    def replace_topic(self) -> Iterator[None]:
        end, begun = self._end(), time.monotonic_ns()
        with self._operator(), self._readers_away():
            self.traffic.replace(CHANGING_TOPIC)
            self._refill(min(end, 500))
        self._finish("replace topic", begun, first=0, first_new=0)
        yield

    @contextmanager
    def truncate_log(self) -> Iterator[None]:
        """The broker comes back without the second half of the segment, as after a power cut."""
        end, begun = self._end(), time.monotonic_ns()
        with self._operator(), self._readers_away():
            self.kafka.command("kill", CHANGING_BROKER)
            segment = self.kafka.segment(CHANGING_BROKER, CHANGING_TOPIC)
            os.truncate(segment, segment.stat().st_size // 2)
            self.kafka.command("start", CHANGING_BROKER)
            kept = self._end()
            assert kept < end
            self._refill(end - kept)
        self._finish("truncate log", begun, first=kept, first_new=kept)
        yield
