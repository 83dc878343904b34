// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/library.hpp>

#include <weir/config/detail/token_source.hpp>
#include <weir/runtime/kafka/handles.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <re2/re2.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace weir::detail::kafka {

namespace {

/// The table that librdkafka prints is its only list of names that has the aliases and the types.
std::string property_table() {
  char* text = nullptr;
  std::size_t size = 0;
  std::unique_ptr<std::FILE, destroyer<std::fclose>> stream{open_memstream(&text, &size)};
  if (!stream)
    throw std::bad_alloc{};
  rd_kafka_conf_properties_show(stream.get());
  stream.reset();
  const std::unique_ptr<char, destroyer<std::free>> owner{text};
  return {text, size};
}

/// librdkafka reads a number as far as it can, so that `45s` and `45,000` are 45, `010` is 8, and large ones wrap.
std::string number_refusal(const std::string& type, const std::string& value) {
  static const auto& numeric = *new RE2{R"(^\s*[-+]?\.?\d)"};
  static const auto& whole = *new RE2{R"(\s*([-+]?(?:0|[1-9]\d*|0x[[:xdigit:]]+))\s*)"};
  static const auto& decimal = *new RE2{R"(\s*[-+]?\d*\.?\d+\s*)"};
  if (!RE2::PartialMatch(value, numeric)) // Some numbers have names, such as `all`.
    return {};
  if (int number = 0; type == "integer" && !RE2::FullMatch(value, whole, RE2::CRadix(&number)))
    return "it takes a whole number of 32 bits, without a unit, separators or leading zeros";
  return type == "float" && !RE2::FullMatch(value, decimal) ? "it takes a number, without a unit or separators" : "";
}

std::string setting_refusal(const std::string& name, const std::string& value) {
  if (name == "plugin.library.paths") // Setting this property would run the plugins.
    return {};
  const conf_ptr conf{rd_kafka_conf_new()};
  std::array<char, 512> problem{};
  const auto outcome = rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), problem.data(), problem.size());
  return outcome == RD_KAFKA_CONF_OK ? "" : problem.data();
}

client_library describe_library() {
  client_library library{.version = loaded_version()};
  property_map types;
  const auto table = property_table();
  const RE2 row{R"((?m)^([a-z][\w.]*) +\|(?s:.*?)\*Type: ([^*]*)\*$)"};
  re2::StringPiece rest{table};
  for (std::string name, type; RE2::FindAndConsume(&rest, row, &name, &type);) {
    library.names.insert(name);
    types[name] = type;
  }
  // The table leaves these out.
  for (const auto* name :
       {"client.software.name", "client.software.version", "enable.sparse.connections", "enable_sasl_queue",
        "metadata.request.timeout.ms", "test.mock.broker.rtt", "test.mock.num.brokers"})
    if (!setting_refusal(name, "1").starts_with("No such"))
      library.names.insert(name);
  library.has_oidc = has_http() || setting_refusal("sasl.oauthbearer.method", "oidc").empty();
  library.refusal = [types = std::move(types)](const std::string& name, const std::string& value) {
    const auto type = types.find(name);
    const auto reason = type == types.end() ? "" : number_refusal(type->second, value);
    return reason.empty() ? setting_refusal(name, value) : reason;
  };
  return library;
}

} // namespace

const client_library& loaded_library() {
  static const auto& library = *new auto(describe_library());
  return library;
}

} // namespace weir::detail::kafka
