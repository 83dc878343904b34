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

from fleet import NODE_PORT, Process
from servers import BROKERS, Kafka, Postgres
from traffic import Traffic


class Fault(NamedTuple):
    action: str
    target: str
    context: AbstractContextManager[None]
    detail: str = ""


@contextmanager
def _end(process: Process, number: signal.Signals) -> Iterator[None]:
    with process.lock:
        process.end(number)
        yield


@contextmanager
def _freeze(process: Process) -> Iterator[None]:
    with process.lock:
        process.send_signal(signal.SIGSTOP)
        yield
        process.send_signal(signal.SIGCONT)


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


@dataclass
class Armoury:
    programs: Path
    kafka: Kafka
    store: Postgres
    traffic: Traffic
    processes: list[Process]
    dice: random.Random
    spares_processes: bool  # A soak needs them to live.

    def order(self, process: Process, **command: object) -> bool:
        words = [str(self.programs / "weir"), "ctl", "--timeout", "5s", process.control, json.dumps(command)]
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

    @contextmanager
    def _kill_store(self) -> Iterator[None]:
        self.store.command("stop")
        yield
        self.store.command("start")

    @contextmanager
    def _add_partition(self) -> Iterator[None]:
        self.traffic.add_partition()
        yield

    def _draw_command(self, process: Process) -> Fault:
        choices: list[tuple[dict[str, object], dict[str, object] | None]] = [
            ({"action": "PAUSE"}, {"action": "RESUME"}),
            ({"action": "RATE_LIMIT", "recordsPerSecond": 20}, {"action": "RATE_LIMIT", "recordsPerSecond": 0}),
            ({"action": "COMMIT"}, None),
            ({"action": "UPDATE_BROKERS", "brokers": self.kafka.bootstrap}, None),
        ]
        if process.name.startswith(("region", "exact")):
            choices += [({"action": "RESET"}, None), ({"action": "CHECKPOINT"}, None)]
        else:
            choices += [({"action": "REPLAY", "time": None}, None), ({"action": "SEEK", "offset": "committed"}, None)]
        command, undo = self.dice.choice(choices)
        return Fault("command", process.name, self._command(process, command, undo), str(command["action"]))

    def _draw_cut(self, process: Process) -> Fault:
        kafka, store = self.kafka.ports, [self.store.port]
        choices = [[*kafka, *store, NODE_PORT], kafka, [self.dice.choice(kafka)]]
        choices += [store] if process.name.startswith(("region", "exact")) else []
        ports = [NODE_PORT] if process.is_node else self.dice.choice(choices)
        hooks = self.dice.choice([["input"], ["output"], ["input", "output"]])
        return Fault("cut", process.name, _cut(process, ports, hooks), f"{hooks} {ports}")

    def _draw_for(self, process: Process) -> Fault:
        choices = [Fault("freeze", process.name, _freeze(process)), self._draw_cut(process)]
        if not process.is_node:
            choices.append(self._draw_command(process))
        if not self.spares_processes:
            choices.append(Fault("kill", process.name, _end(process, signal.SIGKILL)))
            if self.dice.random() < 0.5:
                choices.append(Fault("stop", process.name, _end(process, signal.SIGTERM)))
        return self.dice.choice(choices)

    def draw_round(self) -> list[Fault]:
        """No two of a round have the same target."""
        faults = [self._draw_for(process) for process in self.dice.sample(self.processes, 14)]
        for broker in self.dice.sample(BROKERS, self.dice.choice([0, 1, 1, 1, 2])):
            kill = Fault("kill", f"broker-{broker}", self._kill_broker(broker))
            faults.append(
                self.dice.choice([kill, Fault("freeze", kill.target, _freeze_server(self.kafka.pid(broker)))])
            )
        if self.dice.random() < 0.7:
            kill = Fault("kill", "store", self._kill_store())
            faults.append(self.dice.choice([kill, Fault("freeze", "store", _freeze_server(self.store.pid()))]))
        if self.dice.random() < 0.3 and not self.spares_processes:
            faults.append(Fault("add partition", "input", self._add_partition()))
        return faults
