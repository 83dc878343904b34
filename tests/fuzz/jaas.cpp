// SPDX-License-Identifier: Apache-2.0
#include "invariant.hpp"

#include <weir/config/detail/properties/jaas.hpp>

#include <algorithm>

using namespace weir::detail::loading;
using weir::fuzz::require;

namespace {

std::string in_quotes(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n' || c == '\r')
      out += '\\';
    out += c;
  }
  return out + '"';
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto text = weir::fuzz::text_of(data, size);
  const auto carried = parse_jaas("M required password=" + in_quotes(text) + ';');
  require(carried && carried->options.size() == 1 && carried->options.at("password") == text,
          "quotes can carry any password");

  const auto first = parse_jaas(text);
  if (!first) {
    std::string other{text}; // To the grammar, one letter is as good as another.
    std::ranges::replace(other, 'z', '\xe9');
    const auto again = parse_jaas(other);
    require(!again && again.error().message == first.error().message, "an error quotes nothing", first.error().message);
    return 0;
  }
  auto written = in_quotes(first->module) + " required";
  for (const auto& [name, value] : first->options)
    written += ' ' + in_quotes(name) + '=' + in_quotes(value);
  const auto second = parse_jaas(written + ';');
  require(second && second->module == first->module && second->options == first->options,
          "what is parsed can be written and read back", written);
  return 0;
}
