// SPDX-License-Identifier: Apache-2.0

#include <weir/protocol/detail/json_text.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {
namespace {

/// Counts the open brackets without parsing, which two callers never do. nlohmann's parser callback could stop at a
/// depth too, but with a callback it takes quadratic time for an array of objects.
bool is_too_deep(std::string_view text, std::size_t max) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size() && depth <= max; ++i) {
    if (in_string && text[i] == '\\')
      ++i;
    else if (text[i] == '"')
      in_string = !in_string;
    else if (!in_string && (text[i] == '[' || text[i] == '{'))
      ++depth;
    else if (!in_string && (text[i] == ']' || text[i] == '}') && depth > 0)
      --depth;
  }
  return depth > max;
}

} // namespace

expected<void> check_json_text(std::string_view text, const json_limits& limits) {
  if (text.size() > limits.bytes)
    return fail(limits.code, fmt::format("{} is longer than {}", limits.what, format_size(limits.bytes)));
  if (is_too_deep(text, limits.depth))
    return fail(limits.code, fmt::format("{} is nested more than {} levels deep", limits.what, limits.depth));
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) // The parser would take it for the end.
    return fail(limits.code, fmt::format("{} is not valid JSON in UTF-8: byte {} is a NUL", limits.what, nul + 1));
  return {};
}

expected<nlohmann::json> parse_json_text(std::string_view text, const json_limits& limits) try {
  if (const auto fits = check_json_text(text, limits); !fits)
    return fail(fits.error());
  return expected<nlohmann::json>{tl::in_place, nlohmann::json::parse(text)};
} catch (const nlohmann::json::parse_error& problem) {
  return fail(limits.code,
              problem.byte > text.size()
                  ? fmt::format("{} is not valid JSON: it ends too early", limits.what)
                  : fmt::format("{} is not valid JSON: it goes wrong at byte {}", limits.what, problem.byte));
} catch (const nlohmann::json::out_of_range&) {
  return fail(limits.code, fmt::format("{} has a number that is too large", limits.what));
}

} // namespace weir::detail
