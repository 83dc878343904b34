# SPDX-License-Identifier: Apache-2.0
"""Compares Weir's Avro codec with fastavro. tests/unit/avro/fastavro.cpp runs it twice.

usage: compare.py SEED            prints each case: a writer's schema, a reader's, and a payload that fastavro wrote
       compare.py SEED ANSWERS    checks Weir's five lines for each case

The five lines are the payload as JSON, and then four payloads that Weir wrote, each in base64 or an error after "!":
from that JSON; from a struct of the writer's schema; from a struct of the reader's schema, which resolution filled;
and from the first struct in the reader's schema.
"""

import base64
import datetime
import io
import json
import math
import re
import sys
import uuid
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import fastavro
from fastavro.read import SchemaResolutionError

from random_avro import Generator, Schema, kind_of, to_float32

SCHEMAS = 500
VALUES_OF_EACH = 3


@dataclass
class Case:
    writer: Schema
    reader: Schema
    payload: bytes
    may_not_fit: bool


def make_cases(seed: str) -> Iterator[Case]:
    for number in range(SCHEMAS):
        generator = Generator(f"{seed}/{number}")
        writer = generator.schema()
        reader = generator.evolve(writer)
        if "bytes" in (kind_of(writer), kind_of(reader)):
            continue  # Weir has such a payload without its length, as Confluent does.
        for _ in range(VALUES_OF_EACH):
            out = io.BytesIO()
            fastavro.schemaless_writer(out, writer, generator.value(writer))
            yield Case(writer, reader, out.getvalue(), generator.may_not_fit)


def read(payload: bytes, writer: Schema, reader: Schema = None) -> Any:
    source = io.BytesIO(payload)
    value = fastavro.schemaless_reader(source, writer, reader)
    assert not source.read(), "fastavro leaves bytes unread"
    return value


def as_json(value: Any) -> Any:
    """Gives the form that docs/avro.md describes, with all times in microseconds."""
    match value:
        case dict():
            return {key: as_json(item) for key, item in value.items()}
        case list():
            return [as_json(item) for item in value]
        case bytes():
            return base64.b64encode(value).decode()
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case Decimal():
            return format(value, "f")
        case datetime.datetime() | datetime.time():
            return value.isoformat(timespec="microseconds").replace("+00:00", "Z")
        case datetime.date() | uuid.UUID():
            return str(value)
        case str():
            return re.sub(r"(:\d\d\.\d{3})(Z?)$", r"\g<1>000\2", value)
    return value


def is_same(ours: Any, theirs: Any) -> bool:
    """Python has no float of 32 bits, so one side may have a number rounded to that."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(is_same(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if isinstance(ours, float) and isinstance(theirs, float) and math.isfinite(ours) and ours != theirs:
        return max(abs(ours), abs(theirs)) < 3.5e38 and (to_float32(ours) == theirs or ours == to_float32(theirs))
    return repr(ours) == repr(theirs)


def check_same(what: str, ours: Any, theirs: Any) -> None:
    assert is_same(ours, theirs), f"{what}:\n  Weir      {ours!r}\n  fastavro  {theirs!r}"


def check(case: Case, answers: list[str]) -> Iterator[str]:
    """Yields what the case has shown."""
    printed, from_json, plain, resolved, converted = answers
    value = as_json(read(case.payload, case.writer))
    check_same("the JSON", as_json(json.loads(printed)), value)
    check_same("the payload from JSON", as_json(read(base64.b64decode(from_json), case.writer)), value)
    assert plain == base64.b64encode(case.payload).decode(), f"the struct is written as {plain}"
    try:
        expected = read(case.payload, case.writer, case.reader)
    except (SchemaResolutionError, UnicodeDecodeError) as problem:
        assert resolved.startswith("!") and converted.startswith("!"), f"only fastavro refuses it: {problem}"
        yield "refused by both"
        return
    if resolved.startswith("!"):
        # Weir refuses schemas that do not match at once, and fastavro only a value that reaches the difference.
        assert case.may_not_fit and resolved.startswith("!mismatch"), resolved
        yield "refused earlier by Weir"
        return
    check_same("the resolved value", read(base64.b64decode(resolved), case.reader), expected)
    yield "resolved"
    if converted.startswith("!"):
        would_lose = re.search("would be lost|would round|lacks the symbol|not UTF-8", converted)
        assert would_lose or (case.may_not_fit and converted.startswith("!mismatch")), converted
    else:
        check_same("the value in the reader's schema", read(base64.b64decode(converted), case.reader), expected)
        yield "written in the reader's schema"


def main(seed: str, answers: str | None = None) -> None:
    cases = list(make_cases(seed))
    if answers is None:
        for case in cases:
            print(json.dumps(case.writer), json.dumps(case.reader), base64.b64encode(case.payload).decode(), sep="\t")
        return
    lines = Path(answers).read_text(encoding="utf-8").split("\n")[:-1]
    assert len(lines) == 5 * len(cases), "answers are missing"
    shown: Counter[str] = Counter()
    for number, case in enumerate(cases):
        try:
            shown.update(check(case, lines[5 * number : 5 * number + 5]))
        except Exception as problem:
            problem.add_note(f"Case {number} of seed {seed}: {case}")
            raise
    assert shown["refused by both"] > 0 and shown["resolved"] > len(cases) / 2, shown
    print(f"All agree in {len(cases)} cases: {dict(shown)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
