# SPDX-License-Identifier: Apache-2.0
"""Makes random Avro schemas, later versions of them, and values that fastavro can write."""

import math
import random
import struct
import uuid
from decimal import Decimal
from typing import Any

Schema = Any

PRIMITIVES = ["null", "boolean", "int", "long", "float", "double", "bytes", "string"]
WIDER = {
    "int": ["long", "float", "double"],
    "long": ["float", "double"],
    "float": ["double"],
    "string": ["bytes"],
    "bytes": ["string"],
}
DAYS = (-719_162, 2_932_896)  # The years 1 to 9999, which Python's dates hold.
# The base type, the ticks in a day, and the range of days. fastavro has no nanoseconds.
TIMES = {
    "date": ("int", 1, DAYS),
    "time-millis": ("int", 86_400_000, (0, 1)),
    "time-micros": ("long", 86_400_000_000, (0, 1)),
    "timestamp-millis": ("long", 86_400_000, DAYS),
    "timestamp-micros": ("long", 86_400_000_000, DAYS),
    "local-timestamp-millis": ("long", 86_400_000, DAYS),
    "local-timestamp-micros": ("long", 86_400_000_000, DAYS),
}


def kind_of(schema: Schema) -> str:
    return "union" if isinstance(schema, list) else schema if isinstance(schema, str) else str(schema["type"])


def branch_name(schema: Schema) -> str:
    return str(schema["name"]) if isinstance(schema, dict) and "name" in schema else kind_of(schema)


def union_of(branches: list[Schema]) -> list[Schema]:
    return list({branch_name(branch): branch for branch in branches if not isinstance(branch, list)}.values())


def to_float32(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


class Generator:
    """Makes one case."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.count = 0
        self.records: dict[str, Schema] = {}
        self.new_names: dict[str, str] = {}
        self.may_not_fit = False

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def breaks(self, share: float) -> bool:
        """Decides on a change after which the later schema may not read the earlier one."""
        result = self.chance(share)
        self.may_not_fit |= result
        return result

    def name(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def schema(self, depth: int = 0, outer: str | None = None) -> Schema:
        """`outer` is a record that the schema may refer to."""
        leaves = ["primitive"] * 5 + ["enum", "fixed", "time", "decimal", "uuid"]
        compounds = ["record", "record", "array", "map", "union", "union"] + ["outer"] * (outer is not None)
        match self.random.choice(compounds * 8 + leaves if depth == 0 else leaves + compounds * (depth < 4)):
            case "primitive":
                return self.random.choice(PRIMITIVES)
            case "enum":
                symbols = [self.name("S") for _ in range(self.random.randint(1, 4))]
                return {"type": "enum", "name": self.name("n.E"), "symbols": symbols}
            case "fixed":
                return {"type": "fixed", "name": self.name("n.F"), "size": self.random.randint(1, 9)}
            case "time":
                name = self.random.choice(list(TIMES))
                return {"type": TIMES[name][0], "logicalType": name}
            case "decimal":
                precision = self.random.randint(1, 27)
                base = (
                    {"type": "fixed", "name": self.name("n.D"), "size": 12} if self.chance(0.4) else {"type": "bytes"}
                )
                scale = self.random.randint(0, precision)
                return {**base, "logicalType": "decimal", "precision": precision, "scale": scale}
            case "uuid":
                return {"type": "string", "logicalType": "uuid"}
            case "array":
                return {"type": "array", "items": self.schema(depth + 1, outer)}
            case "map":
                return {"type": "map", "values": self.schema(depth + 1, outer)}
            case "union":
                branches = [self.schema(depth + 1, outer) for _ in range(self.random.randint(1, 4))]
                return union_of(branches + ["null"] * self.chance(0.5)) or ["null"]
            case "outer":
                return ["null", outer] if self.chance(0.5) else {"type": "array", "items": outer}
        name = self.name(self.random.choice(["n.R", "m.o.R"]))
        types = [self.schema(depth + 1, name) for _ in range(self.random.randint(0, 6))]
        self.records[name] = {"type": "record", "name": name, "fields": [self.field(each) for each in types]}
        return self.records[name]

    def field(self, schema: Schema) -> dict[str, Any]:
        return {"name": self.name("f"), "type": schema}

    def integer(self, bits: int) -> int:
        size = 1 << self.random.randint(0, bits - 1)
        return self.random.choice([-size, size - 1, self.random.randrange(-size, size)])

    def text(self) -> str:
        return "".join(self.random.choices('ab "\\\n\0\x7fé€😀', k=self.random.choice([0, 1, 4, 20, 70])))

    def logical_value(self, schema: Schema) -> Any:
        if schema["logicalType"] == "uuid":
            return uuid.UUID(int=self.random.getrandbits(128))
        if schema["logicalType"] == "decimal":
            limit = 10 ** self.random.randint(0, schema["precision"]) - 1
            return Decimal(self.random.randint(-limit, limit)).scaleb(-schema["scale"])
        _, per_day, (first, end) = TIMES[schema["logicalType"]]
        return self.random.randrange(first * per_day, end * per_day)

    def value(self, schema: Schema, depth: int = 0) -> Any:
        if isinstance(schema, dict) and "logicalType" in schema:
            return self.logical_value(schema)
        count = self.random.randint(0, 3) if depth < 6 else 0
        match kind_of(schema):
            case "null":
                return None
            case "boolean":
                return self.chance(0.5)
            case "int" | "long":
                return self.integer(32 if schema == "int" else 64)
            case "float" | "double" if self.chance(0.2):
                return self.random.choice([math.nan, math.inf, -math.inf, -0.0, 1.0])
            case "float" | "double":
                code = "<f" if schema == "float" else "<d"
                number = struct.unpack(code, self.random.randbytes(struct.calcsize(code)))[0]
                return 0.5 if math.isnan(number) else number
            case "bytes":
                return self.random.randbytes(count * 5) if self.chance(0.5) else self.text().encode()
            case "string":
                return self.text()
            case "enum":
                return self.random.choice(schema["symbols"])
            case "fixed":
                return self.random.randbytes(schema["size"])
            case "array":
                return [self.value(schema["items"], depth + 1) for _ in range(count)]
            case "map":
                return {self.text(): self.value(schema["values"], depth + 1) for _ in range(count)}
            case "union":
                branch = "null" if depth >= 6 and "null" in schema else self.random.choice(schema)
                return (branch_name(branch), self.value(branch, depth))
        fields = self.records[branch_name(schema)]["fields"]
        return {field["name"]: self.value(field["type"], depth + 1) for field in fields}

    def added_field(self) -> dict[str, Any]:
        """fastavro gives a default as it is written, so these have no bytes and no logical types."""
        inner = self.field("long")
        schema, default = self.random.choice(
            [
                ("long", self.integer(64)),
                ("double", 0.1),
                ("string", self.text()),
                (["null", "int"], None),
                (["boolean", "null"], True),
                ({"type": "map", "values": {"type": "array", "items": "int"}}, {"k": [1, -2]}),
                ({"type": "enum", "name": self.name("n.E"), "symbols": ["A", "B"]}, "B"),
                ({"type": "record", "name": self.name("n.R"), "fields": [inner]}, {inner["name"]: 5}),
            ]
        )
        return self.field(schema) | ({} if self.breaks(0.1) else {"default": default})

    def evolve(self, schema: Schema) -> Schema:
        """Gives a later version, which now and then cannot read the earlier one."""
        if isinstance(schema, list):
            # fastavro ignores logical types when it picks a branch, so a union that has one keeps its branches.
            has_logical = any(isinstance(branch, dict) and "logicalType" in branch for branch in schema)
            kept = [branch for branch in schema if has_logical or not self.breaks(0.05)]
            branches = [each if has_logical and each in PRIMITIVES else self.evolve_type(each) for each in kept]
            self.may_not_fit |= len(union_of(branches)) < len(branches)
            branches = union_of([self.random.choice(["null", "boolean"]), *branches][self.chance(0.7) :]) or ["null"]
            self.random.shuffle(branches)
            return branches[0] if len(branches) == 1 and self.chance(0.5) else branches
        later = self.evolve_type(schema)
        return union_of(["null", later]) if self.chance(0.1) else later

    def evolve_type(self, schema: Schema) -> Schema:
        if isinstance(schema, str):
            if self.breaks(0.03):
                return self.random.choice(["boolean", "int"])
            return self.random.choice([self.new_names.get(schema, schema), *WIDER.get(schema, [])])
        later = dict(schema)
        if "name" in schema and self.chance(0.2):
            later["name"] = self.new_names[schema["name"]] = self.name("n.Renamed")
            later["aliases"] = [] if self.breaks(0.1) else [schema["name"]]
        for part in ("items", "values"):
            if part in schema:
                later[part] = self.evolve(schema[part])
        if "symbols" in schema:
            later["symbols"] = [symbol for symbol in schema["symbols"] if self.chance(0.8)] + ["NEW"]
            self.random.shuffle(later["symbols"])
            later |= {} if self.breaks(0.2) else {"default": "NEW"}
        if "fields" in schema:
            later["fields"] = [self.evolve_field(field) for field in schema["fields"] if self.chance(0.9)]
            later["fields"] += [self.added_field() for _ in range(self.random.choice([0, 0, 1, 2]))]
            self.random.shuffle(later["fields"])
        return later

    def evolve_field(self, field: dict[str, Any]) -> dict[str, Any]:
        later = self.evolve(field["type"])
        return self.field(later) | {"aliases": [field["name"]]} if self.chance(0.15) else field | {"type": later}
