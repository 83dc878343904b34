// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/names.hpp>

#include <weir/config/detail/properties/codecs.hpp>
#include <weir/config/detail/properties/java_names.hpp>
#include <weir/config/detail/properties/registry_names.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <numeric>

namespace weir::detail::loading {

namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char c : from) {
    auto diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (c == to[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::string dotted(std::string_view name) {
  auto plain = lower_case(std::string{name.substr(0, 100)});
  std::ranges::replace_if(plain, [](char c) { return c == '_' || c == '-'; }, '.');
  return plain;
}

name_kind kind_of_family(std::string_view name) {
  if (is_for_codecs(name))
    return name_kind::codec;
  if (name.starts_with("zookeeper."))
    return name_kind::zookeeper;
  return name.starts_with("config.providers.") ? name_kind::java_only : name_kind::unknown;
}

} // namespace

vocabulary::vocabulary(client_role role, const client_library& library) : role_{role} {
  const auto learn = [&](const auto& names, name_kind kind) {
    for (const auto& name : names)
      known_[std::string{name}] = {kind, std::string{name}};
  };
  learn(java_only_names, name_kind::java_only);
  learn(newer_names, name_kind::too_new);
  learn(java_only_registry_names, name_kind::java_only);
  learn(registry_names, name_kind::codec);
  learn(std::array{"zookeeper.connect"}, name_kind::zookeeper);
  learn(translated_names, name_kind::setting);
  learn(std::array{ignore_unknown_property}, name_kind::setting);
  learn(library.names, name_kind::setting);
  for (const auto& [name, canonical] : aliases)
    if (const auto found = known_.find(canonical); found != known_.end())
      known_[std::string{name}] = found->second;
  if (role == client_role::producer)
    known_["max.request.size"] = {name_kind::setting, "message.max.bytes"};
}

meaning vocabulary::look_up(std::string_view name) const {
  bool prefixed = false;
  if (!known_.contains(name)) {
    if (name.starts_with(role_ == client_role::consumer ? "producer." : "consumer."))
      return {name_kind::other_role, std::string{name}};
    prefixed = skip(name, "consumer.") || skip(name, "producer.");
  }
  auto found = known_.find(name);
  if (auto rest = name; found == known_.end() && skip(rest, "topic.")) // librdkafka allows it before some names.
    found = known_.find(rest);
  if (found == known_.end())
    return {kind_of_family(name), std::string{name}, prefixed};
  return {found->second.kind, found->second.name, prefixed};
}

std::pair<std::string, std::size_t> vocabulary::nearest(std::string_view name) const {
  const auto wanted = dotted(name);
  std::pair<std::string, std::size_t> best{"", std::string::npos};
  for (const auto& [candidate, unused] : known_) {
    if (candidate.starts_with("ssl_") || candidate.ends_with("_cb")) // Only librdkafka's functions can set these.
      continue;
    if (std::max(candidate.size(), wanted.size()) - std::min(candidate.size(), wanted.size()) >= best.second)
      continue;
    if (const auto distance = edit_distance(wanted, dotted(candidate)); distance < best.second)
      best = {candidate, distance};
  }
  return best;
}

bool vocabulary::is_typo(std::string_view name) const {
  return nearest(name).second <= std::min<std::size_t>(name.size() / 4, 2);
}

} // namespace weir::detail::loading
