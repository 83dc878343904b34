// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <string_view>

/// The names that Confluent's serializers and their registry client have.
namespace weir::detail::loading {

/// The properties that `weir::registry` reads, apart from `schema.registry.ssl.*`.
constexpr auto registry_names = std::to_array<std::string_view>({"auto.register.schemas",
                                                                 "basic.auth.credentials.source",
                                                                 "basic.auth.user.info",
                                                                 "bearer.auth.client.id",
                                                                 "bearer.auth.client.secret",
                                                                 "bearer.auth.credentials.source",
                                                                 "bearer.auth.identity.pool.id",
                                                                 "bearer.auth.issuer.endpoint.url",
                                                                 "bearer.auth.logical.cluster",
                                                                 "bearer.auth.scope",
                                                                 "bearer.auth.token",
                                                                 "http.connect.timeout.ms",
                                                                 "http.read.timeout.ms",
                                                                 "key.schema.id.serializer",
                                                                 "key.subject.name.strategy",
                                                                 "latest.cache.ttl.sec",
                                                                 "missing.id.cache.ttl.sec",
                                                                 "normalize.schemas",
                                                                 "proxy.host",
                                                                 "proxy.port",
                                                                 "retries.max.wait.ms",
                                                                 "retries.wait.ms",
                                                                 "schema.registry.context",
                                                                 "schema.registry.missing.id.timeout.ms",
                                                                 "schema.registry.skip.ids",
                                                                 "schema.registry.url",
                                                                 "use.latest.version",
                                                                 "use.schema.id",
                                                                 "value.schema.id.serializer",
                                                                 "value.subject.name.strategy"});

/// These choose Java's classes, or tune what Weir does in one way only.
constexpr auto java_only_registry_names = std::to_array<std::string_view>({"avro.reflection.allow.null",
                                                                           "avro.remove.java.properties",
                                                                           "avro.use.logical.type.converters",
                                                                           "derive.type",
                                                                           "id.compatibility.strict",
                                                                           "json.fail.invalid.schema",
                                                                           "json.fail.unknown.properties",
                                                                           "json.key.type",
                                                                           "json.value.type",
                                                                           "key.schema.id.deserializer",
                                                                           "latest.cache.size",
                                                                           "latest.compatibility.strict",
                                                                           "max.retries",
                                                                           "max.schemas.per.subject",
                                                                           "missing.cache.size",
                                                                           "missing.schema.cache.ttl.sec",
                                                                           "missing.version.cache.ttl.sec",
                                                                           "schema.reflection",
                                                                           "skip.known.types",
                                                                           "specific.avro.key.type",
                                                                           "specific.avro.reader",
                                                                           "specific.avro.value.type",
                                                                           "specific.protobuf.key.type",
                                                                           "specific.protobuf.value.type",
                                                                           "type.property",
                                                                           "value.schema.id.deserializer"});

} // namespace weir::detail::loading
