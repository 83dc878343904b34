# SPDX-License-Identifier: Apache-2.0
"""Tests the checker of the job `join`: each forgery changes a sound history's logs, which the checker must find."""

from collections.abc import Iterator
from dataclasses import replace

from checker import check
from findings import Kind
from history import CLICKS, JOIN, JOIN_OUTPUTS, VIEWS, History, Record
from join_checker import compare_results
from join_model import expected_results


def _forge_output(log: list[Record]) -> Iterator[tuple[set[Kind], list[Record]]]:
    first, *rest = log
    yield {Kind.LOST}, rest
    yield {Kind.DUPLICATE}, [*log, first]
    yield {Kind.REORDERED}, log[::-1]
    yield {Kind.RESULT}, [*log, first._replace(key="forged")]
    yield {Kind.RESULT, Kind.LOST}, [first._replace(value=first.value + "1"), *rest]
    yield {Kind.RESULT, Kind.LOST}, [first._replace(time=first.time + 1), *rest]


def _forge_input(log: list[Record]) -> Iterator[list[Record]]:
    """The output is then that of a region which has read aborted records, or whose clock has missed heartbeats."""
    yield [record if record.offset % 2 else record._replace(key="", value="") for record in log]
    yield [record if record.value else record._replace(time=record.time + 2000) for record in log]


def unnoticed_join_forgeries(history: History) -> list[Kind]:
    logs = history.logs
    expected = expected_results(logs)
    missed: list[Kind] = []
    for topic in JOIN_OUTPUTS:
        *others, longest = sorted(logs[topic], key=len)
        for kinds, forged in _forge_output(longest):
            if {finding.kind for finding in compare_results(expected, {**logs, topic: [*others, forged]})} != kinds:
                missed += kinds
    for topic in (VIEWS, CLICKS):
        first, *others = logs[topic]
        for forged in _forge_input(first):
            changed = replace(history, jobs=[JOIN], logs={**logs, topic: [forged, *others]})
            if all(finding.kind != Kind.RESULT for finding in check(changed)):
                missed.append(Kind.RESULT)
    return missed
