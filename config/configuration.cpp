// SPDX-License-Identifier: Apache-2.0
#include <weir/config/configuration.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/settings.hpp>

#include <re2/re2.h>

#include <array>

namespace weir::detail {

namespace {

/// Properties whose text is a name, an address, a path or a choice.
constexpr auto harmless_names = std::to_array<std::string_view>({
    "auto.offset.reset",
    "basic.auth.credentials.source",
    "bearer.auth.client.id",
    "bearer.auth.credentials.source",
    "bearer.auth.identity.pool.id",
    "bearer.auth.issuer.endpoint.url",
    "bearer.auth.logical.cluster",
    "bearer.auth.scope",
    "bootstrap.servers",
    "broker.address.family",
    "broker.version.fallback",
    "builtin.features",
    "client.dns.lookup",
    "client.id",
    "client.rack",
    "client.software.name",
    "client.software.version",
    "compression.codec",
    "debug",
    "group.id",
    "group.instance.id",
    "group.protocol",
    "group.protocol.type",
    "group.remote.assignor",
    "interceptor.classes",
    "isolation.level",
    "key.deserializer",
    "key.schema.id.serializer",
    "key.serializer",
    "key.subject.name.strategy",
    "metadata.recovery.strategy",
    "partition.assignment.strategy",
    "partitioner",
    "partitioner.class",
    "plugin.library.paths",
    "queuing.strategy",
    "request.required.acks",
    "sasl.aws.profile",
    "sasl.aws.region",
    "sasl.aws.role.arn",
    "sasl.aws.role.session.name",
    "sasl.aws.sts.region",
    "sasl.kerberos.keytab",
    "sasl.kerberos.principal",
    "sasl.kerberos.service.name",
    "sasl.mechanism",
    "sasl.oauthbearer.audience",
    "sasl.oauthbearer.client.id",
    "sasl.oauthbearer.grant.type",
    "sasl.oauthbearer.method",
    "sasl.oauthbearer.scope",
    "sasl.oauthbearer.token.endpoint.url",
    "sasl.username",
    "schema.registry.context",
    "schema.registry.missing.id.timeout.ms",
    "schema.registry.skip.ids",
    "schema.registry.url",
    "security.protocol",
    "ssl.cipher.suites",
    "ssl.curves.list",
    "ssl.endpoint.identification.algorithm",
    "ssl.providers",
    "ssl.sigalgs.list",
    "topic.blacklist",
    "transactional.id",
    "value.deserializer",
    "value.schema.id.serializer",
    "value.serializer",
    "value.subject.name.strategy",
});

bool is_known_harmless(const std::string& name, const std::string& value) {
  static const auto& number_or_switch = *new RE2{R"((?i)|-?\d+(\.\d+)?|true|false)"};
  if (is_secret(name))
    return false;
  if (loading::is_among(name, harmless_names) || name.ends_with(".location") || name.starts_with("bucket.priority."))
    return true;
  // Any name can follow these prefixes, so a number under one may be a secret too.
  return !name.starts_with("schema.registry.") && !name.starts_with("basic.auth.") &&
         !name.starts_with("bearer.auth.") && RE2::FullMatch(value, number_or_switch);
}

std::string shown_value(const std::string& name, std::string value) {
  if (!is_secret(name) && boost::contains(value, "-----BEGIN"))
    return "(PEM, " + std::to_string(value.size()) + " bytes)";
  if (!is_known_harmless(name, value))
    return "********";
  RE2::GlobalReplace(&value, "://(?:[^/]|/[^/])*/?@", "://********@");  // A login that has a comma.
  RE2::GlobalReplace(&value, "://[^,]*@", "://********@");              // A login inside a URL.
  RE2::GlobalReplace(&value, R"((://[^,?]*\?)[^,]*)", R"(\1********)"); // Its query.
  return value;
}

} // namespace

configuration describe_configuration(const settings& options, client_role role) {
  const auto& loaded = options.loaded;
  auto all = loaded.kafka;
  all.insert(loaded.codecs.begin(), loaded.codecs.end());
  all.insert(loaded.plugins.begin(), loaded.plugins.end());
  for (const auto& [name, own] : {std::pair{"key.deserializer", loaded.key_codec},
                                  {"value.deserializer", loaded.value_codec},
                                  {"max.poll.records", loaded.max_poll_records}})
    if (!own.value.empty())
      all.emplace(name, own);
  all.emplace("security.protocol", sourced{"plaintext", "the default"});
  if (role == client_role::consumer) {
    all.emplace("isolation.level", sourced{"read_committed", "the default"});
    all.emplace("enable.auto.commit", sourced{"false", "Weir commits itself"});
  } else {
    for (const auto& [name, value] : options.properties)
      all.emplace(name, sourced{value, "Weir's default"});
  }
  configuration described{{}, options.warnings, loaded.key_codec.value, loaded.value_codec.value, options.codecs};
  for (const auto& [name, setting] : all)
    described.settings.push_back({name, shown_value(name, setting.value), setting.origin});
  return described;
}

} // namespace weir::detail
