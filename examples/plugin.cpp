// SPDX-License-Identifier: Apache-2.0

// A plugin with one of each kind. To use it:
//
//     weir consume -b BROKERS -t TOPIC --user-lib build/bin/plugin.so -X value.deserializer=hex
#include <weir/config/plugins.hpp>

#include <charconv>

namespace {

weir::expected<void> to_hex(std::string_view bytes, std::string& out) {
  constexpr std::string_view digits = "0123456789abcdef";
  for (const char next : bytes)
    out += {digits[static_cast<unsigned char>(next) / 16], digits[static_cast<unsigned char>(next) % 16]};
  return {};
}

weir::expected<void> from_hex(std::string_view text, std::string& out) {
  for (; !text.empty(); text.remove_prefix(2)) {
    unsigned char byte = 0;
    if (const auto pair = text.substr(0, 2);
        pair.size() < 2 || std::from_chars(pair.begin(), pair.end(), byte, 16).ptr != pair.end())
      return weir::fail(weir::errc::malformed_record, "it is not pairs of hexadecimal digits");
    out += static_cast<char>(byte);
  }
  return {};
}

} // namespace

WEIR_PLUGIN(registry) {
  registry.codecs["hex"] = {.decode = to_hex, .encode = from_hex};
  registry.interceptors["no-tombstones"] = [](const weir::raw_message& next) { return next.value.has_value(); };
  registry.partitioners["last"] = [](auto /*topic*/, auto /*key*/, std::int32_t count) { return count - 1; };
}
