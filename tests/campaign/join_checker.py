# SPDX-License-Identifier: Apache-2.0
"""Demands each result and each late record of the job `join` exactly once, and in its item's order."""

from collections import defaultdict
from collections.abc import Iterator

from findings import Finding, Kind
from history import CLICKS, JOIN, JOIN_OUTPUTS, LATE, PAIRS, VIEWS, WINDOWS, Logs
from join_model import Result, expected_results


def _name(topic: str, result: Result) -> str:
    return f"'{result.value[:40]}' for '{result.key}' at {result.time} in {topic}"


def _compare_sequence(topic: str, expected: list[Result], written: list[Result]) -> Iterator[Finding]:
    places = {result: place for place, result in enumerate(expected)}  # No two are equal, because ids are not.
    seen = set()
    latest = 0
    for result in written:
        if result not in places:
            yield Finding(Kind.RESULT, JOIN.name, f"{_name(topic, result)} does not follow from the logs")
        elif result in seen:
            yield Finding(Kind.DUPLICATE, JOIN.name, f"{_name(topic, result)} is there again")
        else:
            if places[result] < latest:
                yield Finding(
                    Kind.REORDERED, JOIN.name, f"{_name(topic, result)} follows '{expected[latest].value[:40]}'"
                )
            latest = places[result]
        seen.add(result)
    for result in expected:
        if result not in seen:
            yield Finding(Kind.LOST, JOIN.name, f"{_name(topic, result)} is missing")


def compare_results(expected: dict[tuple[str, str], list[Result]], logs: Logs) -> Iterator[Finding]:
    written = defaultdict(list)
    for topic in JOIN_OUTPUTS:
        for log in logs[topic]:
            for _, key, value, time in log:
                written[topic, key.split(" ")[0]].append(Result(key, value, time))
    for topic, item in sorted(expected.keys() | written.keys()):
        if (due := expected.get((topic, item), [])) != written[topic, item]:
            yield from _compare_sequence(topic, due, written[topic, item])


def check_join(logs: Logs) -> Iterator[Finding]:
    return compare_results(expected_results(logs), logs)


def summarise_join(logs: Logs) -> str:
    values = {
        topic: [record.value for log in logs[topic] for record in log] for topic in (VIEWS, CLICKS, *JOIN_OUTPUTS)
    }
    counts = {topic: sum(map(bool, found)) for topic, found in values.items()}
    unmatched = sum(value.endswith(" 0") for value in values[PAIRS])
    return (
        f"{counts[VIEWS]} views and {counts[CLICKS]} clicks gave {counts[PAIRS] - unmatched} matches, "
        f"{unmatched} unmatched views, {counts[WINDOWS]} windows and {counts[LATE]} late records"
    )
