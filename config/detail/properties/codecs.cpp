// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/codecs.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/registry_names.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/values.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

namespace {

std::string codec_of_class(const std::string& name) {
  static const auto& kafka_class =
      *new RE2{R"((?:org\.apache\.kafka\.common\.serialization\.)?(\w+?)(?:Des|S)erializer)"};
  static const auto& scala_class = *new RE2{R"(kafka\.serializer\.(\w+)Encoder)"}; // For `serializer.class`.
  static const auto& codecs = *new property_map{{"String", "string"},   {"Integer", "int32"},  {"Long", "int64"},
                                                {"Float", "float32"},   {"Double", "float64"}, {"ByteArray", "blob"},
                                                {"ByteBuffer", "blob"}, {"Bytes", "blob"},     {"Default", "blob"}};
  std::string type;
  if (!RE2::FullMatch(name, kafka_class, &type) && !RE2::FullMatch(name, scala_class, &type))
    return {};
  const auto found = codecs.find(type);
  return found == codecs.end() ? "" : found->second;
}

sourced take_codec(draft& from, const std::string& part, client_role role, sourced_map& plugins) {
  const auto reader = from.take(part + ".deserializer");
  const auto writer = from.take(part + ".serializer");
  const auto& named = role == client_role::consumer ? reader : writer;
  if (!named)
    return {};
  auto codec = codec_of_class(named->value);
  if (codec.empty())
    plugins[part + (role == client_role::consumer ? ".deserializer" : ".serializer")] = {named->value, named->origin};
  return {std::move(codec), named->origin};
}

} // namespace

bool is_for_codecs(std::string_view name) {
  return name.starts_with("schema.registry.") || name.starts_with("basic.auth.") || name.starts_with("bearer.auth.") ||
         is_among(name, registry_names);
}

bool is_registry_class(const std::string& name) {
  static const auto& form = *new RE2{
      R"((?:io\.confluent\.kafka\.serializers\.(?:protobuf\.|json\.)?)?Kafka(?:Avro|Protobuf|JsonSchema)(?:Des|S)erializer)"};
  return RE2::FullMatch(name, form);
}

expected<void> take_record_settings(draft& from, client_role role, client_properties& result) {
  result.key_codec = take_codec(from, "key", role, result.plugins);
  result.value_codec = take_codec(from, "value", role, result.plugins);
  for (const auto* name : {"interceptor.classes", "partitioner.class"})
    if (const auto named = from.take(name))
      result.plugins[name] = {named->value, named->origin};
  for (const auto& [name, given] : from.settings)
    if (is_for_codecs(name))
      result.codecs[name] = {given.value, given.origin};
  std::erase_if(from.settings, [&](const auto& item) { return result.codecs.contains(item.first); });
  if (const auto limit = from.take("max.poll.records"); limit && role == client_role::consumer) {
    const auto count = parse_integer(limit->value).value_or(0);
    if (count < 1)
      return refuse(*limit, fmt::format("is {}, but it must be a whole number from 1", shown_value(limit->value)));
    result.max_poll_records = {std::to_string(count), limit->origin};
  }
  return {};
}

} // namespace weir::detail::loading
