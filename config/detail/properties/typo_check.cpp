// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/typo_check.hpp>

#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/text.hpp>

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
    value = boost::contains(value, ";") ? value.substr(value.rfind(';')) : "";
  if (value.find_first_of("=: \t") == std::string_view::npos)
    return {};
  // Base64 and the query of a URL can hold a short name such as `acks=` by chance.
  const bool needs_dot = is_secret(written.name) || boost::contains(value, "-----") || boost::contains(value, "?");
  std::pair<std::size_t, std::string_view> first{std::string_view::npos, {}};
  for (const auto& [name, unused] : names.known())
    if (const auto at = find_as_key(value, name); at < first.first && (!needs_dot || boost::contains(name, ".")))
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

constexpr std::size_t max_listed_names = 50;

std::string explain_spring_name(std::string_view name, const vocabulary& names) {
  for (const auto* prefix : {"consumer.", "producer.", "admin.", "properties."})
    skip(name, prefix);
  const auto plain = names.look_up(name).kind == name_kind::codec ? shown_name(name) : names.nearest(name).first;
  return fmt::format("only Spring reads spring.kafka.* names; the nearest plain key is {}", plain);
}

/// Whether the name cannot be the rest of a secret, which a broken line has made look like a property.
bool may_show(const std::string& name, bool may_be_stray) {
  static const auto& usual_form = *new RE2{R"([a-z]+(?:[._-][a-z0-9]{1,20}){1,9})"};
  return !may_be_stray && RE2::FullMatch(shown_name(name), usual_form);
}

/// Why the name must be meant for Kafka, or an empty string if it can be the application's own.
std::string explain_mistake(const std::string& name, const vocabulary& names, bool may_be_stray) {
  if (std::string_view rest = name; skip(rest, "spring.kafka."))
    return explain_spring_name(rest, names);
  const auto shown = shown_name(name);
  if (shown.size() < name.size() && names.is_typo(shown))
    return fmt::format("unknown property that starts like {}; is the = after the name missing?",
                       names.nearest(shown).first);
  if (names.is_typo(name))
    return fmt::format("unknown property '{}'; the nearest known name is {}", shown, names.nearest(shown).first);
  if (name.starts_with("ssl.") || name.starts_with("sasl.") || name.starts_with("security."))
    return fmt::format("unknown security property{}, which is never ignored",
                       may_show(name, may_be_stray) ? " '" + shown + "'" : "");
  return {};
}

/// Collects the messages about unknown names: those that must be meant for Kafka, and the others.
struct unknown_names {
  std::vector<std::string> mistakes;
  std::vector<std::string> others;
  bool has_stray = false;

  void add_those_of(const source& written, const vocabulary& names) {
    bool after_secret = false;
    for (const auto& next : written.entries) {
      const bool may_be_stray = written.kind == source_kind::file && (after_secret || next.value.empty());
      after_secret = is_secret(next.name);
      const auto found = names.look_up(next.name);
      if (found.kind != name_kind::unknown)
        continue;
      if (const auto mistake = explain_mistake(found.name, names, may_be_stray); !mistake.empty())
        mistakes.push_back(located(next.origin, mistake));
      else if (may_show(found.name, may_be_stray))
        others.push_back(located(next.origin, fmt::format("unknown property '{}'", shown_name(found.name))));
      else
        others.push_back(located(next.origin, "unknown property, not shown as it may be part of a secret"));
      has_stray = has_stray || may_be_stray;
    }
  }
};

std::string listed(std::vector<std::string> items) {
  if (const auto count = items.size(); count > max_listed_names) {
    items.resize(max_listed_names);
    items.push_back(fmt::format("and {} more", count - max_listed_names));
  }
  return fmt::format("{}", fmt::join(items, "; "));
}

expected<bool> ignores_unknown(const std::vector<source>& sources, const vocabulary& names) {
  for (const auto& written : sources)
    for (const auto& next : written.entries) {
      if (names.look_up(next.name).name != ignore_unknown_property)
        continue;
      const auto word = lower_case(std::string{trimmed(next.value)});
      if (!is_among(word, {"true", "false"}))
        return fail_at(next.origin, fmt::format("{} takes true or false", ignore_unknown_property));
      return word == "true";
    }
  return false;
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

expected<void> check_unknown_names(const std::vector<source>& sources, const vocabulary& names,
                                   std::vector<std::string>& warnings) {
  unknown_names found;
  for (const auto& written : sources)
    found.add_those_of(written, names);
  const auto ignores = ignores_unknown(sources, names);
  if (!ignores)
    return fail(ignores.error());
  if (*ignores && !found.others.empty())
    warnings.push_back("ignored, as the application's own: " + listed(std::exchange(found.others, {})));
  auto all = found.mistakes;
  all.insert(all.end(), found.others.begin(), found.others.end());
  if (all.empty())
    return {};
  auto message = listed(std::move(all));
  if (!found.others.empty() && found.has_stray)
    message += ". If a line continues the one before, that must end in a backslash";
  if (!found.others.empty())
    message += fmt::format(". To pass over the application's own properties, add -X {}=true", ignore_unknown_property);
  return fail(errc::invalid_option, std::move(message));
}

} // namespace weir::detail::loading
