// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/merge.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/forms.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <ranges>

namespace weir::detail::loading {

namespace {

/// The entries that are not for the other role, and that no later one of the same name replaces.
std::vector<const entry*> last_of_each(const source& written, const vocabulary& names, draft& target) {
  std::vector<const entry*> kept;
  std::map<std::string_view, std::size_t> places;
  for (const auto& next : written.entries) {
    if (const auto kind = names.look_up(next.name).kind; kind == name_kind::other_role || kind == name_kind::unknown)
      continue;
    const auto [place, is_new] = places.try_emplace(next.name, kept.size());
    if (is_new)
      kept.push_back(&next);
    else if (const auto* earlier = std::exchange(kept[place->second], &next);
             trimmed(earlier->value) != trimmed(next.value))
      target.warnings.push_back(located(next.origin, fmt::format("{} replaces a different value from {}",
                                                                 shown_name(next.name), printable(earlier->origin))));
  }
  return kept;
}

expected<expander::replacement> expanded_value(const std::string& name, std::string_view value, source_kind kind,
                                               expander& references) {
  if (kind == source_kind::options || kind == source_kind::secrets)
    return expander::replacement{std::string{value}};
  const auto text = kind == source_kind::properties ? value : trimmed(value);
  if (name == "sasl.jaas.config") // Its options are expanded once they are parsed, so no value can end a quote.
    return references.follow(std::string{text});
  return references.expand(text).map([](std::string done) { return expander::replacement{std::move(done)}; });
}

expected<void> add_setting(const entry& written, const meaning& found, source_kind kind, expander& references,
                           draft& target) {
  setting next{"", written.origin, shown_name(written.name), 2 * static_cast<int>(kind) + (found.prefixed ? 0 : 1)};
  auto value = expanded_value(found.name, written.value, kind, references);
  if (!value)
    return refuse(next, "cannot be expanded: " + value.error().message);
  if (value->text.size() > max_text_size)
    return refuse(next, fmt::format("is longer than {} MiB", max_text_size / mebibyte));
  if (value->text.find('\0') != std::string::npos)
    return refuse(next, "holds a zero byte, which librdkafka cannot take");
  auto form = to_librdkafka_form(found.name, std::move(value->text));
  if (!form)
    return refuse(next, form.error().message);
  next.value = std::move(*form);
  if (kind == source_kind::file && is_quoted(trimmed(written.value)) && is_quoted(next.value))
    target.warn(next, "is in quotes, which count as part of the value");
  next.expands = value->expands;
  return target.offer(found.name, std::move(next));
}

expected<void> report_zookeeper(const entry& first, draft& target) {
  if (!target.has("bootstrap.servers"))
    return fail_at(first.origin, "clients do not find brokers through zookeeper.connect any more; name the brokers in "
                                 "bootstrap.servers");
  target.warnings.push_back(located(first.origin, "zookeeper.* properties are ignored: clients talk to brokers only"));
  return {};
}

} // namespace

expected<void> merge_sources(const std::vector<source>& sources, const vocabulary& names, expander& references,
                             draft& target) {
  const entry* zookeeper = nullptr;
  // From the weakest source up, so that a conflict inside one shows even where a better source has the setting too.
  for (const auto& from : std::views::reverse(sources)) {
    for (const auto* next : last_of_each(from, names, target)) {
      const auto found = names.look_up(next->name);
      if (found.name == ignore_unknown_property)
        continue;
      if (found.kind == name_kind::java_only)
        target.java_only[found.name] = {std::string{trimmed(next->value)}, next->origin, shown_name(next->name)};
      else if (found.kind == name_kind::zookeeper)
        zookeeper = zookeeper ? zookeeper : next;
      else if (auto added = add_setting(*next, found, from.kind, references, target); !added)
        return added;
    }
  }
  return zookeeper ? report_zookeeper(*zookeeper, target) : expected<void>{};
}

} // namespace weir::detail::loading
