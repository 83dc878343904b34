// SPDX-License-Identifier: Apache-2.0
#include "invariant.hpp"

#include <weir/config/detail/properties/grammar.hpp>
#include <weir/config/detail/properties/load.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

using namespace weir;
using namespace weir::detail;
using fuzz::require;

namespace {

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte < 0x80 ? fmt::format("\\u{:04x}", byte) : std::string{c};
  }
  return out;
}

void check_round_trip(std::string_view text) {
  const auto first = loading::parse_properties(text, "f");
  if (!first)
    return;
  std::string written;
  for (const auto& entry : *first)
    written += fmt::format("{}={}\n", escaped(entry.name), escaped(entry.value));
  const auto second = loading::parse_properties(written, "f");
  const auto same = [](const auto& a, const auto& b) { return a.name == b.name && a.value == b.value; };
  require(second && std::ranges::equal(*first, *second, same), "what is parsed can be written and read back", written);
}

std::string messages_for(const std::string& text) {
  static const client_library library{.names = {"bootstrap.servers", "debug", "group.id",
                                                "partition.assignment.strategy", "sasl.mechanism", "sasl.password",
                                                "sasl.username", "security.protocol", "ssl.ca.pem", "ssl.key.pem"},
                                      .has_oidc = true,
                                      .refusal = [](const std::string& name, const std::string& value) {
                                        return name == "debug" ? "bad: " + value : "";
                                      }};
  static const auto file = fmt::format("/dev/fd/{}", memfd_create("properties", 0));
  std::ofstream{file, std::ios::binary} << text;
  const auto loaded = load_properties({.file = file}, client_role::consumer, library);
  return loaded ? fmt::format("{}", fmt::join(loaded->warnings, " ")) : loaded.error().message;
}

/// Whatever precedes a password, on its line or before it, must not bring it into a message.
void check_secrecy(std::string_view text) {
  const auto parsed = loading::parse_properties(text, "f");
  const auto opens_files = [](const loading::entry& entry) {
    return entry.value.find("${file") != std::string::npos || entry.name.ends_with("location");
  };
  if (!parsed || std::ranges::any_of(*parsed, opens_files))
    return;
  const auto messages = messages_for(fmt::format("{}sasl.password=90817263", text));
  require(messages == printable(messages), "messages are printable", messages);
  require(messages == messages_for(fmt::format("{}sasl.password=54637281", text)), "no message depends on a password",
          messages);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  check_round_trip(fuzz::text_of(data, size));
  check_secrecy(fuzz::text_of(data, size));
  return 0;
}
