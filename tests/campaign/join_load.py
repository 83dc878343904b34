# SPDX-License-Identifier: Apache-2.0
"""Writes the inputs of the job `join`, in transactions of which some are aborted."""

import itertools
import random
import time
from collections.abc import Callable
from typing import Any

from confluent_kafka import KafkaException, Producer

from history import CLICKS, VIEWS

_TICK_MS = 250
_ITEMS = 40
_REQUEST_SECONDS = 10
_PATIENCE_SECONDS = 180


class JoinLoad:
    """What counts as input is what `read_committed` shows in the end, so a transaction may fail in any way."""

    def __init__(self, settings: dict[str, Any], partitions: dict[str, int], rate: int, dice: random.Random) -> None:
        # A topic that is joined with a rekey topic must have its keys placed as that has.
        self._settings = {**settings, "transactional.id": "campaign", "partitioner": "murmur2"}
        self._settings |= {"topic.metadata.refresh.interval.ms": 1000}
        self._partitions = [(topic, number) for topic in (VIEWS, CLICKS) for number in range(partitions[topic])]
        self._count = max(rate * _TICK_MS // 1000, 1)
        self._dice = dice
        self._ids = itertools.count(1)
        self._producer: Any = None

    def run(self, goes_on: Callable[[], bool]) -> None:
        # Weir writes no timestamp later than the present, so the times stay well behind that.
        now = (int(time.time()) // 60 - 10) * 60_000
        due = time.monotonic()
        while goes_on():
            now += _TICK_MS
            due += _TICK_MS / 1000
            time.sleep(max(0.0, due - time.monotonic()))
            records = [self._draw_record(now) for _ in range(self._count)]
            records += [_heartbeat(*place, now) for place in self._partitions if self._dice.random() < 0.3]
            self._dice.shuffle(records)
            self._write(records, commits=self._dice.random() < 0.9)
        self._close_windows(now)

    def _close_windows(self, now: int) -> None:
        """The views go further, so that the tasks take the last clicks, whose commit then shows that all is done."""
        records = [_heartbeat(*place, now + (120_000 if place[0] == VIEWS else 60_000)) for place in self._partitions]
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._write(records, commits=True):
            if time.monotonic() > deadline:
                raise TimeoutError("cannot write the last heartbeats")

    def _draw_record(self, now: int) -> dict[str, Any]:
        """Times are coarse, so that many are equal, or are at a bound or 1 ms to either side of it."""
        dice = self._dice
        topic, item = dice.choice((VIEWS, CLICKS)), f"item-{dice.randrange(_ITEMS)}"
        behind = 50 * dice.randrange(30 if dice.random() < 0.15 else 7) + dice.choice((-1, 0, 0, 0, 1))
        key = f"user-{dice.randrange(100)}" if topic == VIEWS else item
        value = f"{item} {next(self._ids)} {'.' * dice.randrange(400)}"
        return {"topic": topic, "key": key, "value": value, "timestamp": now - behind}

    def _write(self, records: list[dict[str, Any]], commits: bool) -> bool:
        try:
            if self._producer is None:  # A new one ends the transaction that the last has left.
                self._producer = Producer(self._settings)
                self._producer.init_transactions(_REQUEST_SECONDS)
            self._producer.begin_transaction()
            for record in records:
                self._producer.produce(**record)
            self._producer.flush(_REQUEST_SECONDS)  # Or an abort would keep its records from the log.
            (self._producer.commit_transaction if commits else self._producer.abort_transaction)(_REQUEST_SECONDS)
        except KafkaException:
            self._producer = None
        return self._producer is not None


def _heartbeat(topic: str, partition: int, now: int) -> dict[str, Any]:
    return {"topic": topic, "partition": partition, "timestamp": now}
