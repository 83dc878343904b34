# SPDX-License-Identifier: Apache-2.0
"""The promises that a history can break."""

from enum import Enum
from typing import NamedTuple

NEVER = 2**63


class Kind(Enum):
    LOST = "lost record"
    DUPLICATE = "duplicate"
    REORDERED = "reordering"
    ABORTED = "read of aborted output"
    STATE = "wrong state"
    RESULT = "wrong result"
    COMMIT = "commit past unfinished work"
    STALL = "stall after healing"
    ENDED = "process ended by itself, or would not end"
    GROWTH = "growing memory"
    FETCHER = "wrong fetcher"
    REPEAT = "needless repeat"
    OVERLAP = "key handled twice at a time"
    EARLY = "early retry"
    DEAD_LETTER = "dead letter of a sound record"


class Finding(NamedTuple):
    kind: Kind
    where: str
    detail: str
