# SPDX-License-Identifier: Apache-2.0
"""The Weir processes, each on a host of its own, and each started again whenever it ends."""

import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from history import DEAD_LETTERS, FOLLOWER, JOIN, SLOW, STRICT, Job, Journal
from servers import Host, make_certificate

NODE_PORT = 7200
_CONTROL_PORT = 7100
_STOP_SECONDS = 45  # A stop has 30 s.


class Process:
    def __init__(self, name: str, host: Host, words: list[str], folder: Path, journal: Journal) -> None:
        self.name = name
        self.host = host
        self.is_node = "--join" in words
        self.has_store = "--store" in words
        self.control = f"{host.address}:{_CONTROL_PORT}"
        self.lock = threading.Lock()  # A fault that holds it keeps the process from being started again.
        self.may_refuse = False  # Whether it may end with the status 1.
        self.slow_file = folder / f"{name}.slow"  # Its handler is slow while this exists.
        self.failing_file = folder / f"{name}.failing"  # A handler of the slow job fails while this exists.
        self._words = [*host.enter, *words, "--control", self.control]
        self._words += ["--slow-file", str(self.slow_file), "--failing-file", str(self.failing_file)]
        self._folder = folder
        self._journal = journal
        self._lives = 0
        self._is_end_expected = False
        self._child = self._start()

    def _history(self) -> Path:
        return self._folder / f"{self.name}.{self._lives}.history"

    def _start(self) -> subprocess.Popen[bytes]:
        self._lives += 1
        self._is_end_expected = False
        with self._history().open("a") as history, (self._folder / f"{self.name}.log").open("a") as log:
            print(f"--- life {self._lives}", file=log, flush=True)
            # Linux shares the cores out by session, and each server has its own. In one session, all Weir processes
            # together would get only as much as one broker, and starve on a busy machine.
            return subprocess.Popen(
                self._words, stdin=subprocess.DEVNULL, stdout=history, stderr=log, start_new_session=True
            )

    def revive(self) -> None:
        """A start may fail while a server is away. Any other end that was not asked for is a finding."""
        if (status := self._child.poll()) is None:
            return
        may_fail = self.may_refuse or "up\n" not in self._history().read_text()
        if not self._is_end_expected and not (status == 1 and may_fail):
            self._journal.note("ended", process=self.name, how=f"status {status}")
        self._child = self._start()

    def log(self) -> str:
        return (self._folder / f"{self.name}.log").read_text(errors="replace")

    @contextmanager
    def frozen(self) -> Iterator[None]:
        with self.lock:
            self._child.send_signal(signal.SIGSTOP)
            yield
            self._child.send_signal(signal.SIGCONT)

    @contextmanager
    def ended(self, number: signal.Signals) -> Iterator[None]:
        with self.lock:
            self.end(number)
            yield

    def end(self, number: signal.Signals) -> None:
        self.revive()
        self._is_end_expected = True
        self._child.send_signal(number)
        try:
            if (status := self._child.wait(_STOP_SECONDS)) not in (0, 1, -number):
                self._journal.note("ended", process=self.name, how=f"status {status} after {number.name}")
        except subprocess.TimeoutExpired:
            self._journal.note("ended", process=self.name, how=f"no end after {number.name}")
            self.end(signal.SIGKILL)

    def resident_mib(self) -> float:
        return int(Path(f"/proc/{self._child.pid}/statm").read_text().split()[1]) / 256


class Fleet:
    """With `plant`, each job is made to break a promise."""

    def __init__(
        self, programs: Path, folder: Path, journal: Journal, kafka: list[str], fetcher: str, backend: str, plant: bool
    ) -> None:
        self.jobs: list[Job] = []
        self.processes: list[Process] = []
        self.targets: list[Process] = []  # Those among which a round for all jobs chooses.
        self._folder = folder
        self._journal = journal
        self._program = str(programs / "campaign_subject")
        self._fetcher = fetcher
        self._backend = backend
        self._expected_fetcher = "direct" if fetcher == "auto" else fetcher
        self.is_planted = plant
        self.tls = dict(zip(("cert", "key", "ca"), make_certificate(folder), strict=True))
        self._common = [*kafka, *(f"--{flag}={file}" for flag, file in self.tls.items())]
        self._common += ["-X", "session.timeout.ms=4000", "-X", "heartbeat.interval.ms=300"]
        self._is_over = threading.Event()
        self._planted = ["--plant"] if plant else []
        self.strict_store = str(folder / "strict.db")
        self._watch = threading.Thread(target=self._keep_alive, daemon=True)
        self._watch.start()

    def start_slow_job(self, nodes_by_member: list[int]) -> None:
        self._add(SLOW, ["slow-pool", "--dead-letter-topic", DEAD_LETTERS, *self._planted], nodes_by_member)

    def start_join_job(self, store: str, is_alone: bool, rekeys_both: bool) -> None:
        members = 6 if is_alone else 3
        words = ["join", "--store", store, *(["--rekey-both"] * rekeys_both), *self._planted]
        if is_alone:
            words += ["--memory-budget", "1MiB"]  # A task that waits long for one sender must read the others again.
            words += ["-X", "partition.assignment.strategy=roundrobin"]  # With range, some members would have no task.
        self._add(JOIN, words, [0] * members)
        self.targets += self.processes[-members:]

    def start_other_jobs(self, store: str) -> None:
        plant, planted, stored = self.is_planted, self._planted, ["--store", store]
        self._add(Job("actors", "input"), ["actors", *planted], [0, 0, 0])
        self._add(Job("pool", "input", is_ordered_by_key=True), ["pool", *planted], [2, 1])
        self._add(Job("region", "input", True, "repeated", is_exactly_once=plant), ["region", *stored], [0, 0, 2])
        exact = Job("exact", "input", True, "once", is_exactly_once=True)
        self._add(exact, ["exactly-once", *stored, *planted], [0, 0, 1])
        self._add(Job("audit", "once"), ["actors", *(["-X", "isolation.level=read_uncommitted"] * plant)], [0])

        self.targets += self.processes  # The readers of the changing log have faults of their own.
        self._start(FOLLOWER, ["actors", "--ack-timeout", "1800ms", "-X", "auto.offset.reset=earliest"], [0])
        self._start(STRICT, ["exactly-once", "--store", self.strict_store], [0])
        self.follower, self.strict = self.processes[-2:]
        self.follower.slow_file.touch()  # A batch takes a second, so a second one waits past the timeout.

    def note_job(self, job: Job) -> None:
        self.jobs.append(job)
        self._journal.note("job", job=asdict(job))

    def _add(self, job: Job, words: list[str], nodes_by_member: list[int]) -> None:
        self.note_job(job)
        self._start(job, words, nodes_by_member)

    def _start(self, job: Job, words: list[str], nodes_by_member: list[int]) -> None:
        words = [self._program, *words, *self._common, "-G", job.name]
        words += [] if job == JOIN else ["-t", job.topic, "--output", job.output]
        other = "librdkafka" if self._expected_fetcher == "direct" else "direct"
        words += ["--fetcher", other if self.is_planted and job.name == "audit" else self._fetcher]

        def start(name: str, host: Host, more: list[str]) -> None:
            self.processes.append(Process(f"{job.name}-{name}", host, words + more, self._folder, self._journal))

        for member, nodes in enumerate(nodes_by_member):
            host = Host(len(self.processes) + 1)
            meeting = f"{host.address}:{NODE_PORT}"
            own = ["--listen", meeting] if nodes else ["--pollers", str(1 + member % 2)]
            # The join opens a RocksDB for each of its many partitions, which is slow beside the other jobs.
            is_mixed = self._backend == "mixed" and (job != JOIN or self.jobs == [JOIN])
            if not nodes and (self._backend == "rocksdb" or (is_mixed and member % 2 == 1)):
                own += ["--state-dir", str(self._folder / f"{job.name}-{member}.state")]
            start(str(member), host, own)
            self._journal.note("member", process=self.processes[-1].name, fetcher=self._expected_fetcher)
            for node in range(nodes):
                start(f"{member}-node{node}", Host(len(self.processes) + 1), ["--join", meeting])

    def _keep_alive(self) -> None:
        while not self._is_over.is_set():
            for process in self.processes:
                if process.lock.acquire(blocking=False):
                    process.revive()
                    process.lock.release()
            time.sleep(0.5)

    def stop(self) -> None:
        self._is_over.set()
        self._watch.join()
        for process in sorted(self.processes, key=lambda process: process.is_node):
            process.end(signal.SIGTERM)
