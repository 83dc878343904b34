// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/draft.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

tl::unexpected<error> refuse(const setting& given, std::string_view text, errc code) {
  return fail_at(given.origin, fmt::format("{} {}", given.written_as, text), code);
}

tl::unexpected<error> conflict(const setting& first, const setting& second, std::string_view name) {
  return refuse(second, fmt::format("and {} ({}) give different values for {}; keep one of them", first.written_as,
                                    printable(first.origin), shown_name(name)));
}

expected<void> draft::offer(const std::string& name, setting candidate) {
  const auto held = settings.find(name);
  if (held == settings.end() || candidate.rank < held->second.rank)
    settings[name] = std::move(candidate);
  else if (candidate.rank == held->second.rank && candidate.value != held->second.value)
    return conflict(held->second, candidate, name);
  return {};
}

const setting* draft::find(const std::string& name) const {
  const auto found = settings.find(name);
  return found == settings.end() || found->second.value.empty() ? nullptr : &found->second;
}

std::optional<setting> draft::take(const std::string& name) {
  auto node = settings.extract(name);
  return node && !node.mapped().value.empty() ? std::optional{std::move(node.mapped())} : std::nullopt;
}

std::string draft::value_of(const std::string& name) const {
  const auto* found = find(name);
  return found ? found->value : "";
}

void draft::warn(const setting& given, std::string_view text) {
  warnings.push_back(located(given.origin, fmt::format("{} {}", given.written_as, text)));
}

} // namespace weir::detail::loading
