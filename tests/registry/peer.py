# SPDX-License-Identifier: Apache-2.0
"""Writes and reads records with Confluent's serializers. Run it with scripts/python.

usage: peer.py write|read BROKERS REGISTRY_URL FOLDER_OF_PARCEL_PB2 AVRO_TOPIC PROTOBUF_TOPIC JSON_TOPIC BYTES_TOPIC

`write` puts one record into each topic. `read` prints the key and value of each record as a line of JSON.
"""

import importlib
import json
import sys
from typing import Any

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

ORDER = {
    "type": "record",
    "name": "shop.Order",
    "fields": [
        {"name": "tip", "type": ["null", "double"], "default": None},
        {"name": "note", "type": "string"},
        {"name": "id", "type": "long"},
    ],
}
REVIEW = {"title": "Review", "type": "object", "properties": {"stars": {"type": "integer", "minimum": 1}}}


def write(brokers: str, registry: Any, parcel: Any, topics: list[str]) -> None:
    sent = parcel(to_name="ann", price={"cents": 450}, items=[{"name": "tea"}], sent={"seconds": 60}, counts={"a": 1})
    values = [
        (AvroSerializer(registry, json.dumps(ORDER)), {"tip": 1.5, "note": "r\u00e9", "id": 7}),
        (ProtobufSerializer(parcel, registry), sent),
        (JSONSerializer(json.dumps(REVIEW), registry), {"author": 'a "n', "stars": 5}),
        (AvroSerializer(registry, '"bytes"'), b"\x00abc"),
    ]
    keys = AvroSerializer(registry, '"string"')
    producer = Producer({"bootstrap.servers": brokers})
    for topic, (serializer, value) in zip(topics, values, strict=True):
        producer.produce(
            topic,
            key=keys("k", SerializationContext(topic, MessageField.KEY)),
            value=serializer(value, SerializationContext(topic, MessageField.VALUE)),
        )
    if producer.flush(60) > 0:
        sys.exit("Kafka has not confirmed all records")


def plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return importlib.import_module("google.protobuf.json_format").MessageToDict(value)


def read(brokers: str, registry: Any, parcel: Any, topics: list[str]) -> None:
    avro = AvroDeserializer(registry)
    readers = [avro, ProtobufDeserializer(parcel), JSONDeserializer(None, schema_registry_client=registry), avro]
    consumer = Consumer(
        {"bootstrap.servers": brokers, "group.id": "peer", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    )
    for topic, reader in zip(topics, readers, strict=True):
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        for _ in range(consumer.get_watermark_offsets(TopicPartition(topic, 0), timeout=60)[1]):
            message = consumer.poll(60)
            key = avro(message.key(), SerializationContext(topic, MessageField.KEY))
            value = reader(message.value(), SerializationContext(topic, MessageField.VALUE))
            print(json.dumps([key, value], default=plain, sort_keys=True, separators=(",", ":")))
    consumer.close()


def main() -> None:
    action, brokers, url, folder, *topics = sys.argv[1:]
    sys.path.insert(0, folder)
    parcel = importlib.import_module("parcel_pb2").Parcel
    {"write": write, "read": read}[action](brokers, SchemaRegistryClient({"url": url}), parcel, topics)


if __name__ == "__main__":
    main()
