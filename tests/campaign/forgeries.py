# SPDX-License-Identifier: Apache-2.0
"""Tests the checker: each function forges one fault into a sound history, which the checker must then find."""

from collections.abc import Callable
from dataclasses import replace

from checker import check
from findings import Kind
from history import FOLLOWER, Handling, History, Job, Record


def _exact(history: History) -> Job:
    return next(job for job in history.jobs if job.is_exactly_once)


def _with_output(history: History, change: Callable[[list[Record]], list[Record]]) -> History:
    topic = _exact(history).output
    first, *others = history.logs[topic]
    return replace(history, jobs=[_exact(history)], logs={**history.logs, topic: [change(first), *others]})


def _with_handling(history: History, extra: Handling) -> History:
    job = history.jobs[0]
    return replace(history, jobs=[job], lives={**history.lives, job.name: [*history.lives[job.name], [extra]]})


def _with_event(history: History, **event: object) -> History:
    return replace(history, jobs=history.jobs[:1], events=[{"clock": "", **event}, *history.events])


def _without_followed(history: History, offset: int) -> History:
    lives = [[handling for handling in life if handling.offset != offset] for life in history.lives[FOLLOWER.name]]
    return replace(history, jobs=[], lives={FOLLOWER.name: lives})


def _with_fetchers(history: History, used: set[str]) -> History:
    return replace(history, jobs=[], fetchers={**history.fetchers, next(iter(history.fetchers)): used})


def unnoticed_forgeries(history: History) -> list[Kind]:
    job = history.jobs[0]
    forged = {
        Kind.LOST: _with_output(history, lambda log: log[1:]),
        Kind.DUPLICATE: _with_output(history, lambda log: log + log[:1]),
        Kind.STATE: _with_output(history, lambda log: [log[0]._replace(value=log[0].value + "0"), *log[1:]]),
        Kind.REORDERED: _with_handling(history, Handling(time=0, partition=0, offset=5, epoch=0)),
        Kind.ABORTED: _with_handling(history, Handling(time=0, partition=0, offset=10**9, epoch=0)),
        Kind.COMMIT: _with_event(history, kind="commit", time=0, job=job.name, offsets=[1]),
        Kind.STALL: _with_event(history, kind="healed", time=0, ends={job.topic: [10**9]}),
    }
    cases = [*forged.items(), (Kind.LOST, _without_followed(history, 0))]
    cases += [(Kind.FETCHER, _with_fetchers(history, used)) for used in (set(), {"direct", "librdkafka"})]
    return [kind for kind, changed in cases if {finding.kind for finding in check(changed)} != {kind}]
