# SPDX-License-Identifier: Apache-2.0
"""Reads commits with their metadata from Kafka's offsets topic, by the format that docs/architecture.md gives."""

import re
import string
import struct
from typing import NamedTuple

_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


class Commit(NamedTuple):
    partition: int
    offset: int
    ranges: list[tuple[int, int]]  # These are done too, each up to before its second offset.
    keys: list[tuple[int, int]]  # But for each of these hashes, the key's records are not done from this offset on.


class _Bits:
    def __init__(self, text: str) -> None:
        self._bits = "".join(f"{_LETTERS.index(letter):06b}" for letter in text)
        self._used = 0

    def take(self, count: int) -> int:
        self._used += count
        return int(self._bits[self._used - count : self._used], 2)

    def take_number(self) -> int:
        zeros = self._bits.index("1", self._used) - self._used
        return self.take(2 * zeros + 1)


def hash_key(key: str) -> int:
    value = 14_695_981_039_346_656_037
    for byte in key.encode():
        value = (value ^ byte) * 1_099_511_628_211 % 2**64
    return value


def read_commit(key: bytes, value: bytes | None, group: str) -> Commit | None:
    """Gives nothing for a record that is no commit of the group."""
    if not value or not key.startswith(struct.pack(">hh", 1, len(group)) + group.encode()):
        return None
    commit = Commit(struct.unpack(">i", key[-4:])[0], struct.unpack(">q", value[2:10])[0], [], [])
    if not (found := re.search(rb"weir2;.*;done=([\w-]+);crc=", value)):
        return commit
    bits = _Bits(found[1].decode())
    bits.take(48)  # The newest timestamp.
    if bits.take(1):
        bits.take(32)  # The checksum of the first record.
    end = commit.offset - 1  # Only the first gap may be empty, so it is stored with 1 added.
    for _ in range(bits.take_number() - 1):
        start = end + bits.take_number()
        end = start + bits.take_number()
        commit.ranges.append((start, end))
    for _ in range(bits.take_number() - 1):
        commit.keys.append((bits.take(64), commit.offset + bits.take_number() - 1))
    return commit
