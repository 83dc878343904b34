# SPDX-License-Identifier: Apache-2.0
"""The campaign's own Kafka clients: the load, the watch on commits, and the last reading of the topics."""

import itertools
import logging
import random
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic

from commit_log import read_commit
from history import (
    CHANGING_TOPIC,
    CLICKS,
    DEAD_LETTERS,
    JOIN,
    LATE,
    PAIRS,
    SLOW,
    STRICT,
    VIEWS,
    WINDOWS,
    Job,
    Journal,
    Record,
)
from join_load import JoinLoad
from servers import CHANGING_BROKER, eventually

T = TypeVar("T")


def _insist(ask: Callable[[], T]) -> T:
    deadline = time.monotonic() + 120
    while True:
        try:
            return ask()
        except KafkaException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.3)


def _change(request: Callable[[], Any], when_done_before: int) -> None:
    """A request that has timed out may have been applied, which the next one then hears."""

    def ask() -> None:
        try:
            request().result()
        except KafkaException as problem:
            if problem.args[0].code() != when_done_before:
                raise

    _insist(ask)


class Traffic:
    def __init__(self, brokers: str, journal: Journal) -> None:
        self.partitions = {"input": 6, "repeated": 3, "once": 3, STRICT.output: 1, DEAD_LETTERS: 1}
        # Each window has a key of its own, so only a single partition shows the order of an item's windows.
        self.partitions |= {VIEWS: 6, CLICKS: 3, PAIRS: 3, WINDOWS: 1, LATE: 2}
        self.commits: dict[str, list[int]] = {}
        self._settings = {"bootstrap.servers": brokers, "logger": logging.getLogger("kafka"), "log_level": 0}
        self._settings |= {"socket.timeout.ms": 5000, "reconnect.backoff.max.ms": 500}
        self._journal = journal
        self._admin = AdminClient(self._settings)
        self._is_loading = True
        self._is_watching = True
        self._loaders: list[threading.Thread] = []
        self._join_load: JoinLoad | None = None
        self._watchers: list[threading.Thread] = []
        for done in self._admin.create_topics([NewTopic(*entry, 3) for entry in self.partitions.items()]).values():
            done.result()
        self._create_alone(CHANGING_TOPIC)
        self.partitions[CHANGING_TOPIC] = 1

    def _create_alone(self, name: str) -> None:
        topic = NewTopic(name, 1, replica_assignment=[[CHANGING_BROKER]], config={"min.insync.replicas": "1"})
        _change(lambda: self._admin.create_topics([topic], request_timeout=5)[name], KafkaError.TOPIC_ALREADY_EXISTS)

    def await_rekey_topic(self, prefix: str) -> str:
        def find() -> bool:
            for name, topic in _insist(lambda: self._admin.list_topics(timeout=5)).topics.items():
                if name.startswith(prefix) and topic.partitions:
                    self.partitions[name] = len(topic.partitions)
                    return True
            return False

        if not eventually(find, 60):
            raise TimeoutError(f"no member has created a topic whose name begins with {prefix}")
        return next(name for name in self.partitions if name.startswith(prefix))

    def replace(self, topic: str) -> None:
        def delete() -> Any:
            return self._admin.delete_topics([topic], request_timeout=5)[topic]

        _change(delete, KafkaError.UNKNOWN_TOPIC_OR_PART)
        self._create_alone(topic)

    def append(self, topic: str, count: int, dice: random.Random) -> None:
        """Writes batches of ten records, and returns when they are stored."""
        producer = Producer({**self._settings, "batch.num.messages": 10, "topic.metadata.refresh.interval.ms": 500})
        for _ in range(count):
            producer.produce(topic, str(dice.randrange(10**6)), f"key-{dice.randrange(20)}", 0)
        producer.flush()

    def commit(self, job: Job, offset: int) -> None:
        """Kafka refuses this until the group is empty."""
        client = self._consumer(job.name, "read_uncommitted")
        _insist(lambda: client.commit(offsets=[TopicPartition(job.topic, 0, offset)], asynchronous=False))

    def _consumer(self, group: str, isolation: str) -> Any:
        more = {"group.id": group, "isolation.level": isolation, "enable.auto.commit": False}
        return Consumer({**self._settings, **more, "enable.partition.eof": True})

    def start(self, jobs: list[Job], rate: int, seed: int) -> None:
        if SLOW in jobs:
            self._loaders.append(threading.Thread(target=self._load, args=(rate, random.Random(seed)), daemon=True))
        if JOIN in jobs:
            load = self._join_load = JoinLoad(self._settings, self.partitions, rate // 3, random.Random(seed))
            self._loaders.append(threading.Thread(target=load.run, args=(lambda: self._is_loading,), daemon=True))
        self._watchers = [threading.Thread(target=self._watch, args=(job,), daemon=True) for job in jobs]
        self._watchers.append(threading.Thread(target=self._watch_metadata, daemon=True))
        for thread in (*self._loaders, *self._watchers):
            thread.start()

    def _load(self, rate: int, dice: random.Random) -> None:
        # What counts as input is what the log has in the end, so a retry may double a record.
        producer = Producer({**self._settings, "topic.metadata.refresh.interval.ms": 1000})
        begun = time.monotonic()
        for tick in itertools.takewhile(lambda _: self._is_loading, itertools.count()):
            producer.poll(0)
            time.sleep(max(0.0, begun + tick / 10 - time.monotonic()))
            for _ in range(rate // 10):
                partition = dice.randrange(self.partitions["input"])
                key = f"{partition}-{dice.randrange(20)}"
                try:
                    producer.produce("input", str(dice.randrange(10**6)), key, partition)
                except KafkaException as problem:  # It has not heard of a new partition yet.
                    if problem.args[0].code() != KafkaError._UNKNOWN_PARTITION:
                        raise
        producer.flush()

    def _watch(self, job: Job) -> None:
        client = self._consumer(job.part_of or job.name, "read_uncommitted")  # Or it would wait for open transactions.
        while self._is_watching:
            time.sleep(0.2)
            try:
                found = client.committed([TopicPartition(job.topic, p) for p in range(self.partitions[job.topic])], 2)
            except KafkaException:
                continue
            if (offsets := [entry.offset for entry in found]) != self.commits.get(job.name):
                self._journal.note("commit", job=job.name, offsets=offsets)
                self.commits[job.name] = offsets

    def _watch_metadata(self) -> None:
        """This client is too old to give a commit's metadata, so it reads the topic in which Kafka keeps commits."""
        while self._is_watching and SLOW.name not in self.commits:  # The first question creates that topic.
            time.sleep(0.2)
        client = self._consumer("campaign", "read_uncommitted")
        client.assign([TopicPartition("__consumer_offsets", 0, OFFSET_BEGINNING)])
        while self._is_watching:
            message = client.poll(0.2)
            if message is None or message.error():
                continue
            if commit := read_commit(message.key(), message.value(), SLOW.name):
                self._journal.note("done", **commit._asdict())

    def stop_load(self) -> None:
        self._is_loading = False
        for thread in self._loaders:
            thread.join()
        if self._join_load:
            send = self._join_load.send_heartbeats
            self._watchers.append(threading.Thread(target=send, args=(lambda: self._is_watching,), daemon=True))
            self._watchers[-1].start()

    def stop_watching(self) -> None:
        self._is_watching = False
        for thread in self._watchers:
            thread.join()

    def add_partition(self) -> None:
        wanted = self.partitions["input"] + 1

        def grow() -> None:
            if len(self._admin.list_topics("input", 5).topics["input"].partitions) < wanted:
                self._admin.create_partitions([NewPartitions("input", wanted)], request_timeout=5)["input"].result()

        _insist(grow)
        self.partitions["input"] = wanted

    def ends(self, topic: str) -> list[int]:
        def ask() -> list[int]:
            client = self._consumer("campaign", "read_uncommitted")  # A used one would keep a leader that is outdated.
            return [client.get_watermark_offsets(TopicPartition(topic, p), 5)[1] for p in range(self.partitions[topic])]

        return _insist(ask)

    def read(self, topic: str) -> list[list[Record]]:
        """Waits for the transactions that are open, since committed records may lie behind them."""
        ends = self.ends(topic)
        client = self._consumer("campaign", "read_committed")
        logs: list[list[Record]] = [[] for _ in range(self.partitions[topic])]
        client.assign([TopicPartition(topic, partition, OFFSET_BEGINNING) for partition in range(len(logs))])
        unfinished = set(range(len(logs)))
        while unfinished:
            if (message := client.poll(60)) is None:
                raise TimeoutError(f"cannot read the topic {topic}")
            if not message.error():
                key, value = ((part or b"").decode() for part in (message.key(), message.value()))
                logs[message.partition()].append(Record(message.offset(), key, value, message.timestamp()[1]))
            elif message.error().code() == KafkaError._PARTITION_EOF and message.offset() >= ends[message.partition()]:
                unfinished.discard(message.partition())
        return logs
