# SPDX-License-Identifier: Apache-2.0
"""The faults. Each is a context: it strikes on entering, and heals on leaving."""

import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from changing_log import ChangingLog
from fleet import NODE_PORT, Fleet, Process
from history import SLOW
from servers import BROKERS, CHANGING_BROKER, Kafka, Postgres, eventually
from slow_checker import CLEAN_COMMANDS
from traffic import Traffic


class Fault(NamedTuple):
    action: str
    target: str
    context: AbstractContextManager[None]
    detail: str = ""


@contextmanager
def _freeze_server(pid: int) -> Iterator[None]:
    os.kill(pid, signal.SIGSTOP)
    children = [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    for child in children:
        os.kill(child, signal.SIGSTOP)
    yield
    for frozen in (*children, pid):
        os.kill(frozen, signal.SIGCONT)


@contextmanager
def _cut(process: Process, ports: list[int], hooks: list[str]) -> Iterator[None]:
    process.host.cut(ports, hooks)
    yield
    process.host.mend()


@contextmanager
def _with_file(path: Path) -> Iterator[None]:
    path.touch()
    yield
    path.unlink()


@contextmanager
def _kill_store(store: Postgres) -> Iterator[None]:
    store.command("stop")
    yield
    store.command("start")


@dataclass
class Armoury:
    """The faults of processes and brokers. Its rounds are for the slow job alone."""

    programs: Path
    kafka: Kafka
    traffic: Traffic
    fleet: Fleet
    dice: random.Random
    spares_processes: bool  # A soak needs them to live.

    def order(self, process: Process, **command: object) -> bool:
        tls = [f"--control-{flag}={file}" for flag, file in self.fleet.tls.items()]
        return self._run("ctl", "--timeout", "5s", *tls, process.control, json.dumps(command))

    def _run(self, *arguments: str) -> bool:
        words = [str(self.programs / "weir"), *arguments]
        return subprocess.run(words, capture_output=True, check=False).returncode == 0

    @contextmanager
    def _command(self, process: Process, command: dict[str, object], undo: dict[str, object] | None) -> Iterator[None]:
        if "time" in command:
            command["time"] = int(time.time() - 3) * 1000
        self.order(process, **command)
        yield
        deadline = time.monotonic() + 60
        while undo and not self.order(process, **undo) and time.monotonic() < deadline:
            time.sleep(0.5)

    @contextmanager
    def _kill_broker(self, broker: int) -> Iterator[None]:
        self.kafka.command("kill", broker)
        yield
        self.kafka.command("start", broker)

    def _draw_command(self, process: Process, is_clean: bool = False) -> Fault:
        choices: list[tuple[dict[str, object], dict[str, object] | None]] = [
            ({"action": "PAUSE"}, {"action": "RESUME"}),
            ({"action": "RATE_LIMIT", "recordsPerSecond": 20}, {"action": "RATE_LIMIT", "recordsPerSecond": 0}),
            ({"action": "COMMIT"}, None),
            ({"action": "UPDATE_BROKERS", "brokers": self.kafka.bootstrap}, None),
        ]
        if process.has_store:
            choices += [({"action": "RESET"}, None), ({"action": "CHECKPOINT"}, None)]
        else:
            choices += [({"action": "REPLAY", "time": None}, None), ({"action": "SEEK", "offset": "committed"}, None)]
        choices = [choice for choice in choices if not is_clean or choice[0]["action"] in CLEAN_COMMANDS]
        command, undo = self.dice.choice(choices)
        return Fault("command", process.name, self._command(process, command, undo), str(command["action"]))

    def _store_ports(self) -> list[int]:
        return []

    def _draw_cut(self, process: Process) -> Fault:
        kafka, store = self.kafka.ports, self._store_ports()
        choices = [[*kafka, *store, NODE_PORT], kafka, [self.dice.choice(kafka)]]
        choices += [store] if process.has_store else []
        ports = [NODE_PORT] if process.is_node else self.dice.choice(choices)
        hooks = self.dice.choice([["input"], ["output"], ["input", "output"]])
        return Fault("cut", process.name, _cut(process, ports, hooks), f"{hooks} {ports}")

    def _draw_for(self, process: Process) -> Fault:
        choices = [Fault("freeze", process.name, process.frozen()), self._draw_cut(process)]
        if self.dice.random() < 0.5:
            choices.append(Fault("slow receiver", process.name, _with_file(process.slow_file)))
        if not process.is_node:
            choices.append(self._draw_command(process))
        if not self.spares_processes:
            choices.append(Fault("kill", process.name, process.ended(signal.SIGKILL)))
            if self.dice.random() < 0.5:
                choices.append(Fault("stop", process.name, process.ended(signal.SIGTERM)))
        return self.dice.choice(choices)

    def _draw_for_broker(self, broker: int) -> Fault:
        kill = Fault("kill", f"broker-{broker}", self._kill_broker(broker))
        return self.dice.choice([kill, Fault("freeze", kill.target, _freeze_server(self.kafka.pid(broker)))])

    def _draw_for_store(self, store: Postgres) -> Fault:
        kill = Fault("kill", store.name, _kill_store(store))
        return self.dice.choice([kill, Fault("freeze", store.name, _freeze_server(store.pid()))])

    def _slow_processes(self) -> list[Process]:
        return [process for process in self.fleet.processes if process.name.startswith(SLOW.name)]

    def _draw_for_slow(self, process: Process, kind: str) -> Fault:
        """`kind` is that of a `Round`. A planted stop is no clean one."""
        if kind == "rough":
            return self._draw_for(process)
        choices = [
            Fault("slow receiver", process.name, _with_file(process.slow_file)),
            Fault("failing handler", process.name, _with_file(process.failing_file)),
        ]
        if not process.is_node:
            choices += [self._draw_command(process, is_clean=True) for _ in range(2)]
        if not self.spares_processes:
            number = signal.SIGKILL if self.fleet.is_planted else signal.SIGTERM
            choices += [Fault("stop", process.name, process.ended(number))] * 4
            if kind == "crash":
                choices += [Fault("kill", process.name, process.ended(signal.SIGKILL))] * 6
        return self.dice.choice(choices)

    def draw_round(self, number: int) -> list[Fault]:
        kind = ("clean", "crash", "clean", "crash", "clean", "rough")[number % 6]
        faults = [self._draw_for_slow(process, kind) for process in self._slow_processes()]
        return [*faults, self._draw_for_broker(self.dice.choice(BROKERS))] if kind == "rough" else faults


@dataclass
class JoinArmoury(Armoury):
    """Its rounds are for the job `join` alone.

    A region with a rekey cannot go back to a backup, so its store is never restored. Its logs and partitions stay too.
    """

    join_store: Postgres

    def _store_ports(self) -> list[int]:
        return [self.join_store.port]

    def _draw_for_join_store(self) -> list[Fault]:
        return [self._draw_for_store(self.join_store)] if self.dice.random() < 0.5 else []

    def draw_round(self, number: int) -> list[Fault]:
        faults = [self._draw_for(process) for process in self.fleet.processes]
        brokers = self.dice.sample(BROKERS, self.dice.choice([0, 0, 1, 1, 2]))
        return [*faults, *map(self._draw_for_broker, brokers), *self._draw_for_join_store()]


@dataclass
class FullArmoury(JoinArmoury):
    """Its rounds are for all jobs, and also strike the other regions' store and the logs."""

    store: Postgres
    changing_log: ChangingLog

    def _store_ports(self) -> list[int]:
        return [self.store.port, self.join_store.port]

    @contextmanager
    def _restore_store(self) -> Iterator[None]:
        self.store.back_up()
        time.sleep(3)  # The regions write checkpoints that the backup lacks.
        yield
        self.store.restore()

    @contextmanager
    def _add_partition(self) -> Iterator[None]:
        """A region with state by key stops unless its operator has accepted the new count."""
        accept = ["checkpoints", "accept", "--store", self.store.url, "--topic", "input"]
        accept += ["--partitions", str(self.traffic.partitions["input"] + 1)]
        if not eventually(lambda: all(self._run(*accept, "--region", name) for name in ("region", "exact")), 60):
            raise TimeoutError("weir checkpoints accept has failed")
        self.traffic.add_partition()
        yield

    def _change_of_log(self, turn: int) -> Fault:
        log = self.changing_log
        changes = {
            "reset offsets": log.reset_offsets,
            "truncate log": log.truncate_log,
            "replace topic": log.replace_topic,
        }
        action = list(changes)[turn]
        return Fault(action, "changing", changes[action]())

    def draw_round(self, number: int) -> list[Fault]:
        """No two of a round have the same target. Any three rounds have each change of the log, and a restore.

        The first round spares the brokers, so that the slow job has a clean one.
        """
        turn = number % 3
        faults = [self._draw_for(process) for process in self.dice.sample(self.fleet.targets, 14)]
        brokers = self.dice.sample(BROKERS, self.dice.choice([0, 1, 1, 1, 2]) if number else 0)
        if not self.spares_processes:
            faults.append(self._change_of_log(turn))
            if faults[-1].action == "truncate log":
                brokers = [broker for broker in brokers if broker != CHANGING_BROKER][:1]
        faults += [self._draw_for_broker(broker) for broker in brokers]
        kind = "rough" if brokers else "crash" if number % 2 else "clean"
        faults += [self._draw_for_slow(process, kind) for process in self._slow_processes()]
        faults += self._draw_for_join_store()
        if turn == 0:  # A restore would undo the accepting of a partition.
            return [*faults, Fault("restore", "store", self._restore_store())]
        if self.dice.random() < 0.7:
            faults.append(self._draw_for_store(self.store))
        if self.dice.random() < 0.3 and not self.spares_processes:
            faults.append(Fault("add partition", "input", self._add_partition()))
        return faults
