// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/typo_check.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::loading {

namespace {

/// Where a separator follows `name` in `value`, or `npos`. Only a secret's name counts before a colon or a blank too.
std::size_t find_as_key(std::string_view value, std::string_view name) {
  for (auto at = value.find(name); at != std::string_view::npos; at = value.find(name, at + 1)) {
    auto rest = value.substr(at + name.size());
    const bool loose = rest.find_first_of(": \t") == 0 && is_secret(name) && !value.substr(0, at).ends_with('/');
    skip_any(rest, " \t");
    if (loose || rest.starts_with('='))
      return at;
  }
  return std::string_view::npos;
}

/// The known name that starts a second property inside a value, or an empty string.
std::string_view find_fused_name(const entry& written, const vocabulary& names) {
  auto value = trimmed(written.value);
  if (written.name.ends_with("sasl.jaas.config")) // Its options may look like properties.
    value = holds(value, ";") ? value.substr(value.rfind(';')) : "";
  if (value.find_first_of("=: \t") == std::string_view::npos)
    return {};
  // Base64 and the query of a URL can hold a short name such as `acks=` by chance.
  const bool needs_dot = is_secret(written.name) || holds(value, "-----") || holds(value, "?");
  std::pair<std::size_t, std::string_view> first{std::string_view::npos, {}};
  for (const auto& [name, unused] : names.known())
    if (const auto at = find_as_key(value, name); at < first.first && (!needs_dot || holds(name, ".")))
      first = {at, name};
  return first.second;
}

expected<void> check_template(const entry& written) {
  static const auto& placeholder = *new RE2{R"((\{\{\s*[\w.$][\w.$ |-]{0,80}\}\}))"};
  std::string found;
  if (!RE2::PartialMatch(written.value, placeholder, &found))
    return {};
  return fail_at(written.origin,
                 fmt::format("{} holds the unfilled template {}; put the real value in its place",
                             shown_name(written.name), is_secret(written.name) ? "{{ ... }}" : shown_value(found)));
}

} // namespace

expected<void> check_for_typos(const source& written, const vocabulary& names, library_version version) {
  const bool in_file = written.kind == source_kind::file;
  for (const auto& next : written.entries) {
    const auto found = names.look_up(next.name);
    if (found.kind == name_kind::too_new)
      return fail_at(next.origin, fmt::format("{} needs a later librdkafka than {}", found.name, to_string(version)),
                     errc::unsupported);
    if (const auto fused = in_file ? find_fused_name(next, names) : ""; !fused.empty())
      return fail_at(next.origin,
                     fmt::format("two properties are fused on one line; start a new line before {}", fused));
    if (found.kind == name_kind::other_role || found.kind == name_kind::unknown ||
        (!in_file && written.kind != source_kind::section))
      continue;
    if (auto checked = check_template(next); !checked)
      return checked;
  }
  return {};
}

} // namespace weir::detail::loading
