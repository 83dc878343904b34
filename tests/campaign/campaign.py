# SPDX-License-Identifier: Apache-2.0
"""Runs Weir under faults, in rounds, and checks the history. `run`, beside this file, gives it its namespaces."""

import argparse
import base64
import json
import random
import signal
import statistics
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from changing_log import ChangingLog
from checker import PATIENCE_SECONDS, check, has_reached, memory_by_thirds, recovery_seconds
from faults import Armoury, Fault, FullArmoury, JoinArmoury
from findings import Kind
from fleet import Fleet
from forgeries import unnoticed_forgeries
from history import CLICKS, FOLLOWER, JOIN, SLOW, STRICT, History, Job, Journal, read_history
from join_checker import summarise_join
from join_forgeries import unnoticed_join_forgeries
from servers import SCRIPTS, Kafka, Postgres, call, eventually, make_hub
from slow_checker import summarise_slow_pool
from slow_forgeries import unnoticed_slow_forgeries
from traffic import Traffic

_ROUND_SECONDS = 12  # Faults begin within this time, and last up to as long.
_SHORT_ROUND_SECONDS = 6  # For a job that runs alone.
_SLOW_KINDS = {Kind.REPEAT, Kind.OVERLAP, Kind.REORDERED, Kind.EARLY, Kind.DEAD_LETTER}  # What --slow --plant breaks.
_JOIN_KINDS = {Kind.LOST, Kind.RESULT}  # What --join --plant breaks.


def _parse_flags() -> argparse.Namespace:
    flags = argparse.ArgumentParser(prog="tests/campaign/run", description="Runs Weir under faults.")
    flags.add_argument("--seed", type=int, default=1, help="chooses the faults, their times, and the records")
    flags.add_argument("--faults", type=int, default=500, help="at least this many (default: 500)")
    flags.add_argument("--soak", type=float, metavar="MINUTES", help="end no process, and watch their memory")
    flags.add_argument("--rate", type=int, default=300, help="records a second (default: 300)")
    flags.add_argument(
        "--fetcher",
        choices=("auto", "direct", "librdkafka"),
        default="auto",
        help="each member must report that it used this one; auto, the default, must choose direct",
    )
    flags.add_argument(
        "--backend",
        choices=("memory", "rocksdb", "mixed"),
        default="memory",
        help="where the regions keep their state; with mixed, every other member uses RocksDB (default: memory)",
    )
    flags.add_argument("--tls", action="store_true", help="Weir reaches the brokers through TLS")
    alone = flags.add_mutually_exclusive_group()
    alone.add_argument("--slow", action="store_true", help="only the pool with slow handlers, on more processes")
    alone.add_argument("--join", action="store_true", help="only the windowed join, on more processes")
    flags.add_argument("--plant", action="store_true", help="break each promise, and pass if the checker finds all")
    flags.add_argument("--programs", type=Path, default=SCRIPTS.parent / "build/bin", help="default: build/bin")
    flags.add_argument("--dir", type=Path, default=SCRIPTS.parent / "build", help="where each run gets a folder")
    return flags.parse_args()


def _strike(fault: Fault, delay: float, seconds: float, journal: Journal) -> None:
    time.sleep(delay)
    journal.note("fault", action=fault.action, target=fault.target, detail=fault.detail, seconds=round(seconds, 1))
    with fault.context:
        time.sleep(seconds)


def _settle(jobs: list[Job], traffic: Traffic, journal: Journal) -> bool:
    """Says that all is healed, and waits until each job has caught up."""
    ends = {topic: traffic.ends(topic) for topic in {job.topic for job in jobs}}
    journal.note("healed", ends=ends)
    return eventually(
        lambda: all(has_reached(traffic.commits.get(job.name, []), ends[job.topic]) for job in jobs), PATIENCE_SECONDS
    )


def _watch_memory(fleet: Fleet, journal: Journal, until: float) -> None:
    while time.monotonic() < until:
        journal.note("memory", mib={process.name: process.resident_mib() for process in fleet.processes})
        time.sleep(5)


def _stored_states(programs: Path, store: str, job: Job) -> dict[str, int]:
    states = {}
    for line in call(programs / "weir", "checkpoints", "show", "--store", store, "--region", job.name).splitlines():
        entry = json.loads(line)
        zigzag = sum((byte & 127) << (7 * place) for place, byte in enumerate(base64.b64decode(entry["state"])))
        states[entry["key"]] = (zigzag >> 1) ^ -(zigzag & 1)
    return states


def _run_rounds(flags: argparse.Namespace, armoury: Armoury, fleet: Fleet, journal: Journal) -> None:
    dice = armoury.dice
    until = time.monotonic() + 60 * (flags.soak or 0)
    threading.Thread(target=_watch_memory, args=(fleet, journal, until), daemon=True).start()
    seconds = _SHORT_ROUND_SECONDS if flags.slow or flags.join else _ROUND_SECONDS
    count = rounds = 0
    while _settle(fleet.jobs, armoury.traffic, journal) and (
        time.monotonic() < until if flags.soak else count < flags.faults
    ):
        faults = armoury.draw_round(rounds)
        rounds += 1
        journal.note("round")
        with ThreadPoolExecutor(len(faults)) as threads:
            strikes = [
                threads.submit(_strike, fault, seconds * dice.random(), seconds * dice.random(), journal)
                for fault in faults
            ]
        for strike in strikes:
            strike.result()
        count += len(faults)
        print(f"{time.strftime('%T')} {count} faults", flush=True)


def _run(flags: argparse.Namespace, folder: Path) -> None:
    journal = Journal(folder)
    make_hub()
    with ExitStack() as servers:
        kafka = Kafka(folder, flags.tls)
        servers.callback(kafka.command, "down")
        traffic = Traffic(kafka.plain_bootstrap, journal)
        fleet = Fleet(flags.programs, folder, journal, kafka.client_flags, flags.fetcher, flags.backend, flags.plant)
        if store := None if flags.slow or flags.join else Postgres(folder, "store"):
            servers.callback(store.command, "down")
        if join_store := None if flags.slow else Postgres(folder, "store-join"):
            servers.callback(join_store.command, "down")
        if store:
            fleet.start_other_jobs(store.url)
        if join_store:
            rekeys_both = flags.seed % 2 == 0
            fleet.start_join_job(join_store.url, flags.join, rekeys_both)
            if rekeys_both:
                fleet.note_job(Job("rekey", traffic.await_rekey_topic(f"{JOIN.name}-{CLICKS}-"), part_of=JOIN.name))
        if not flags.join:
            fleet.start_slow_job([2, 0, 1, 1] if flags.slow else [2, 0])
        traffic.start([*fleet.jobs, FOLLOWER, STRICT] if store else fleet.jobs, flags.rate, flags.seed)
        if not eventually(lambda: all(sum(traffic.commits.get(job.name, [])) > 0 for job in fleet.jobs), 60):
            raise TimeoutError("a job has not started; see its logs")
        parts = (flags.programs, kafka, traffic, fleet, random.Random(flags.seed), bool(flags.soak))
        armoury = JoinArmoury(*parts, join_store) if join_store else Armoury(*parts)
        if store and join_store:
            changing_log = ChangingLog(flags.programs, kafka, traffic, fleet, journal, random.Random(flags.seed))
            changing_log.begin()
            armoury = FullArmoury(*parts, join_store, store, changing_log)
        _run_rounds(flags, armoury, fleet, journal)
        if flags.plant and store:
            armoury.order(fleet.processes[0], action="PAUSE")
            time.sleep(1)
        traffic.stop_load()
        if _settle(fleet.jobs, traffic, journal):
            _settle(fleet.jobs, traffic, journal)  # One job reads what another has written meanwhile.
        fleet.stop()
        traffic.stop_watching()
        for topic in traffic.partitions.keys() - {job.topic for job in fleet.jobs if job.part_of}:
            (folder / f"{topic}.topic").write_text(json.dumps(traffic.read(topic)))
        if not store:
            return
        for job in fleet.jobs:
            if job.output:
                journal.note("state", job=job.name, states=_stored_states(flags.programs, store.url, job))
        journal.note("state", job=STRICT.name, states=_stored_states(flags.programs, fleet.strict_store, STRICT))


def _describe_work(history: History, job: Job) -> str:
    if job == JOIN:
        return summarise_join(history.logs)
    if job.part_of:
        return f"a part of {job.part_of}"
    return f"{sum(map(len, history.logs[job.topic]))} records, handled {sum(map(len, history.lives[job.name]))} times"


def _summarise(history: History) -> None:
    faults = history.events_of("fault")
    for field in ("action", "target"):
        counts = Counter(fault[field].split("-")[0] for fault in faults)
        print(f"{len(faults)} faults:", ", ".join(f"{name} {count}" for name, count in sorted(counts.items())))
    for fetcher, members in Counter(name for used in history.fetchers.values() for name in used).items():
        print(f"{members} of {len(history.fetchers)} members used the fetcher {fetcher}")
    for job in history.jobs:
        times = recovery_seconds(history, job)
        print(
            f"{job.name}: {_describe_work(history, job)};",
            f"caught up after {statistics.median(times):.1f} s, at worst {max(times):.1f} s",
        )
    if SLOW in history.jobs:
        print(summarise_slow_pool(history))
    for name, thirds in memory_by_thirds(history).items():
        print(f"{name}: {', '.join(f'{mib:.1f}' for mib in thirds)} MiB")


def _fail_from_thread(failure: threading.ExceptHookArgs) -> None:
    traceback.print_exception(failure.exc_value)
    signal.raise_signal(signal.SIGINT)


def main() -> int:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.excepthook = _fail_from_thread
    flags = _parse_flags()
    folder = Path(tempfile.mkdtemp(prefix=f"campaign-{flags.seed}-", dir=flags.dir.resolve()))
    print(f"The history and the logs are in {folder}", flush=True)
    _run(flags, folder)
    history = read_history(folder)
    if SLOW in history.jobs and not history.events_of("done"):
        raise RuntimeError("the watch on the offsets topic has seen no commit")
    _summarise(history)
    counts: Counter[tuple[Kind, str]] = Counter()
    for kind, where, detail in check(history):
        counts[kind, where] += 1
        if counts[kind, where] <= 3:
            print(f"{kind.value}: {where}: {detail}")
    print(f"{counts.total()} findings")
    if counts and not flags.plant:
        return 1
    if flags.plant:
        planted = _SLOW_KINDS if flags.slow else _JOIN_KINDS if flags.join else set(Kind) - {Kind.ENDED, Kind.GROWTH}
        missed = list(planted - {kind for kind, _ in counts})
    else:
        missed = [] if flags.join else unnoticed_slow_forgeries(history)
        missed += [] if flags.slow else unnoticed_join_forgeries(history)
        missed += [] if flags.slow or flags.join else unnoticed_forgeries(history)
    for kind in missed:
        print(f"The checker has missed a planted fault: {kind.value}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
