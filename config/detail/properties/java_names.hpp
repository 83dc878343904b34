// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <string_view>

/// What Weir knows about names beyond those that the loaded librdkafka lists.
namespace weir::detail::loading {

/// Another name for what librdkafka calls `canonical`.
struct alias {
  std::string_view name;
  std::string_view canonical;
};

constexpr auto aliases = std::to_array<alias>({
    {"acks", "request.required.acks"},
    {"auto.commit.enable", "enable.auto.commit"},
    {"compression.type", "compression.codec"},
    {"delivery.timeout.ms", "message.timeout.ms"},
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},
    {"linger.ms", "queue.buffering.max.ms"},
    {"max.in.flight", "max.in.flight.requests.per.connection"},
    {"max.partition.fetch.bytes", "fetch.message.max.bytes"},
    {"metadata.broker.list", "bootstrap.servers"},
    {"receive.buffer.bytes", "socket.receive.buffer.bytes"},
    {"retries", "message.send.max.retries"},
    {"sasl.mechanisms", "sasl.mechanism"},
    {"sasl.oauthbearer.assertion.template.file", "sasl.oauthbearer.assertion.jwt.template.file"},
    {"sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"},
    {"sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"},
    {"send.buffer.bytes", "socket.send.buffer.bytes"},
    {"serializer.class", "value.serializer"},
    {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
    {"ssl.truststore.certificates", "ssl.ca.pem"},
});

/// The properties that Weir acts on itself, whether librdkafka knows them or not.
constexpr auto translated_names = std::to_array<std::string_view>({
    "bucket.priority.allocation",
    "bucket.priority.bucket",
    "bucket.priority.buckets",
    "bucket.priority.delimiter",
    "bucket.priority.fallback.assignor",
    "bucket.priority.fallback.partitioner",
    "bucket.priority.topic",
    "client.dns.lookup",
    "group.protocol",
    "https.ca.location",
    "https.ca.pem",
    "interceptor.classes",
    "partitioner.class",
    "key.deserializer",
    "key.serializer",
    "max.poll.records",
    "sasl.aws.access.key.id",
    "sasl.aws.profile",
    "sasl.aws.region",
    "sasl.aws.role.arn",
    "sasl.aws.role.external.id",
    "sasl.aws.role.session.name",
    "sasl.aws.secret.access.key",
    "sasl.aws.session.token",
    "sasl.aws.sts.region",
    "sasl.jaas.config",
    "sasl.oauthbearer.audience",
    "ssl.keystore.type",
    "ssl.truststore.location",
    "ssl.truststore.password",
    "ssl.truststore.type",
    "value.deserializer",
    "value.serializer",
});

/// Later versions of librdkafka have these, and a client that lacked them would behave differently.
constexpr auto newer_names = std::to_array<std::string_view>(
    {"fetch.queue.backoff.ms", "group.remote.assignor", "sasl.oauthbearer.assertion.algorithm",
     "sasl.oauthbearer.assertion.claim.aud", "sasl.oauthbearer.assertion.claim.exp.seconds",
     "sasl.oauthbearer.assertion.claim.iss", "sasl.oauthbearer.assertion.claim.jti.include",
     "sasl.oauthbearer.assertion.claim.nbf.seconds", "sasl.oauthbearer.assertion.claim.sub",
     "sasl.oauthbearer.assertion.file", "sasl.oauthbearer.assertion.jwt.template.file",
     "sasl.oauthbearer.assertion.private.key.file", "sasl.oauthbearer.assertion.private.key.passphrase",
     "sasl.oauthbearer.assertion.private.key.pem", "sasl.oauthbearer.grant.type",
     "sasl.oauthbearer.metadata.authentication.type"});

/// Java's clients have these. They are ignored unless the loaded librdkafka has them too.
constexpr auto java_only_names = std::to_array<std::string_view>(
    {"auto.include.jmx.reporter", "bootstrap.controllers", "bootstrap.resolve.timeout.ms", "buffer.memory",
     "buffer.memory.allocation.strategy", "compression.gzip.level", "compression.lz4.level", "compression.zstd.level",
     "config.providers", "default.api.timeout.ms", "default.list.key.serde.inner", "default.list.key.serde.type",
     "default.list.value.serde.inner", "default.list.value.serde.type", "enable.metrics.push",
     "exclude.internal.topics", "internal.leave.group.on.close", "internal.throw.on.fetch.stable.offset.unsupported",
     "max.block.ms", "max.request.size", "metadata.cluster.check.enable", "metadata.max.idle.ms",
     "metadata.recovery.rebootstrap.trigger.ms", "metadata.recovery.strategy", "metric.reporters",
     "metrics.num.samples", "metrics.recording.level", "metrics.sample.window.ms",
     "partitioner.adaptive.partitioning.enable", "partitioner.availability.timeout.ms", "partitioner.ignore.keys",
     "partitioner.rack.aware", "rebalance.timeout.ms", "retry.backoff.max.ms", "sasl.client.callback.handler.class",
     "sasl.kerberos.ticket.renew.jitter", "sasl.kerberos.ticket.renew.window.factor",
     "sasl.login.callback.handler.class", "sasl.login.class", "sasl.login.connect.timeout.ms",
     "sasl.login.read.timeout.ms", "sasl.login.refresh.buffer.seconds", "sasl.login.refresh.min.period.seconds",
     "sasl.login.refresh.window.factor", "sasl.login.refresh.window.jitter", "sasl.login.retry.backoff.max.ms",
     "sasl.login.retry.backoff.ms", "sasl.oauthbearer.allow.unverified.audience",
     "sasl.oauthbearer.allow.unverified.issuer", "sasl.oauthbearer.clock.skew.seconds",
     "sasl.oauthbearer.expected.audience", "sasl.oauthbearer.expected.issuer", "sasl.oauthbearer.header.urlencode",
     "sasl.oauthbearer.jwks.endpoint.refresh.ms", "sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms",
     "sasl.oauthbearer.jwks.endpoint.retry.backoff.ms", "sasl.oauthbearer.jwks.endpoint.url",
     "sasl.oauthbearer.jwt.retriever.class", "sasl.oauthbearer.jwt.validator.class",
     "sasl.oauthbearer.scope.claim.name", "sasl.oauthbearer.sub.claim.name", "security.providers",
     "share.acknowledgement.mode", "share.acquire.mode", "socket.connection.setup.timeout.max.ms", "ssl.client.auth",
     "ssl.enabled.protocols", "ssl.engine.factory.class", "ssl.keymanager.algorithm", "ssl.protocol", "ssl.provider",
     "ssl.secure.random.implementation", "ssl.trustmanager.algorithm", "transaction.two.phase.commit.enable",
     // Those of serializers.
     "deserializer.encoding", "key.deserializer.encoding", "key.serializer.encoding", "serializer.encoding",
     "value.deserializer.encoding", "value.serializer.encoding"});

} // namespace weir::detail::loading
