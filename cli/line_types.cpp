// SPDX-License-Identifier: Apache-2.0
#include "line_types.hpp"

#include <weir/config/detail/connection_options.hpp>
#include <weir/config/detail/properties/codecs.hpp>
#include <weir/config/detail/properties/load.hpp>
#include <weir/runtime/kafka/library.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

/// Loads the producer's properties as `weir consume` would. The result is empty if that command would refuse them.
detail::client_properties load_as_consumer(const producer_options& options) {
  auto sources = detail::sources_of(options);
  if (!options.brokers.empty())
    sources.options["bootstrap.servers"] = {options.brokers, "-b"};
  return detail::load_properties(sources, detail::client_role::consumer, detail::kafka::loaded_library())
      .value_or(detail::client_properties{});
}

/// The types that the flag, the serializer and the deserializer name for keys, or for values. Each may be empty.
struct named_types {
  std::string flag;
  std::string serializer;
  std::string deserializer;
};

expected<part_type> choose_part_type(const std::string& part, const named_types& named, bool is_json) {
  if (!named.flag.empty())
    return part_type{part, named.flag, ""};
  if (named.serializer.empty())
    return named.deserializer.empty() ? part_type{part, "string", ""}
                                      : part_type{part, named.deserializer, part + ".deserializer"};
  // JSON shows whether a field is a number, but not whether a string is base64.
  if (is_json && (named.serializer == "blob") != (named.deserializer == "blob"))
    return fail(
        errc::invalid_option,
        fmt::format("only one of {0}.serializer and {0}.deserializer stands for bytes, so the lines may have "
                    "each {0} in base64 or not; give the --{0}-type that weir consume had, such as blob or string",
                    part));
  return part_type{part, named.serializer, part + ".serializer"};
}

bool has_setting(const configuration& described, const std::string& name) {
  return std::ranges::find(described.settings, name, &effective_setting::name) != described.settings.end();
}

} // namespace

expected<line_types> choose_line_types(const produce_command& command, const configuration& written) {
  const auto read = load_as_consumer(command.options);
  const auto choose = [&](const std::string& part, named_types named) {
    if (named.serializer.empty() && has_setting(written, part + ".serializer")) // A plugin takes the text.
      named.deserializer.clear();
    else if (const auto reader = read.plugins.find(part + ".deserializer");
             reader != read.plugins.end() && detail::loading::is_registry_class(reader->second.value))
      named.deserializer = "registry";
    const bool is_json = command.format == input_format::json;
    return choose_part_type(part, named, is_json).and_then([&](part_type type) -> expected<part_type> {
      const bool is_key = part == "key";
      if (type.name != "registry" || (is_key && !is_json && !command.key_delimiter))
        return type;
      return make_json_encoder(is_key ? command.key_schema : command.value_schema, is_key, command.options.topic,
                               written)
          .map([&](json_encoder made) { return part_type{part, type.name, type.property, std::move(made)}; });
    });
  };
  return choose("key", {command.key_type, written.key_codec, read.key_codec.value}).and_then([&](part_type key) {
    return choose("value", {command.value_type, written.value_codec, read.value_codec.value}).map([&](part_type value) {
      return line_types{std::move(key), std::move(value)};
    });
  });
}

} // namespace weir::cli
