# SPDX-License-Identifier: Apache-2.0
"""Writes the inputs of the job `join`, in transactions of which some are aborted."""

import itertools
import random
import time
from collections.abc import Callable, Iterator
from typing import Any

from confluent_kafka import KafkaException, Producer

from history import CLICKS, VIEWS
from servers import eventually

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
        # Weir writes no timestamp later than the present, so the times stay well behind that.
        self._now = (int(time.time()) // 60 - 10) * 60_000

    def run(self, goes_on: Callable[[], bool]) -> None:
        """Ends with heartbeats that close every window."""
        for _ in self._ticks(goes_on):
            records = [self._draw_record() for _ in range(self._count)]
            records += [heartbeat for heartbeat in self._heartbeats() if self._dice.random() < 0.3]
            self._dice.shuffle(records)
            self._write(records, commits=self._dice.random() < 0.9)
        self._now += 60_000
        if not eventually(lambda: self._write(self._heartbeats()), _PATIENCE_SECONDS):
            raise TimeoutError("cannot write the heartbeats that close the windows")

    def send_heartbeats(self, goes_on: Callable[[], bool]) -> None:
        """A task takes a record only when its other inputs have later ones, so the job needs these to catch up."""
        for _ in self._ticks(goes_on):
            self._write(self._heartbeats())

    def _ticks(self, goes_on: Callable[[], bool]) -> Iterator[None]:
        due = time.monotonic()
        while goes_on():
            self._now += _TICK_MS
            due += _TICK_MS / 1000
            time.sleep(max(0.0, due - time.monotonic()))
            yield

    def _heartbeats(self) -> list[dict[str, Any]]:
        return [{"topic": topic, "partition": number, "timestamp": self._now} for topic, number in self._partitions]

    def _draw_record(self) -> dict[str, Any]:
        """Times are coarse, so that many are equal, or are at a bound or 1 ms to either side of it."""
        dice = self._dice
        topic, item = dice.choice((VIEWS, CLICKS)), f"item-{dice.randrange(_ITEMS)}"
        behind = 50 * dice.randrange(30 if dice.random() < 0.15 else 7) + dice.choice((-1, 0, 0, 0, 1))
        key = f"user-{dice.randrange(100)}" if topic == VIEWS else item
        value = f"{item} {next(self._ids)} {'.' * dice.randrange(400)}"
        return {"topic": topic, "key": key, "value": value, "timestamp": self._now - behind}

    def _write(self, records: list[dict[str, Any]], commits: bool = True) -> bool:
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
