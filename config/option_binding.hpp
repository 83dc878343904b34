// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/option_table.hpp>

#include <algorithm>

/// Ties members of `consumer_options` to their text forms and limits.
namespace weir::detail::bind {

template <class T>
using member = T consumer_options::*;

using std::chrono::milliseconds;

option_binding text(member<std::string> target, std::string values);
option_binding toggle(member<bool> target);
option_binding count(member<std::int64_t> target, std::int64_t most, std::int64_t least = 1);
option_binding count(member<std::optional<std::int64_t>> target, std::int64_t most);
option_binding duration(member<milliseconds> target, milliseconds least);
option_binding duration(member<std::optional<milliseconds>> target, milliseconds least);
option_binding size(member<std::uint64_t> target, std::uint64_t least, std::uint64_t most);
option_binding time(member<std::optional<timestamp>> target);
option_binding list(member<std::vector<std::string>> target);
option_binding list(member<std::vector<std::int32_t>> target);
option_binding list(member<std::vector<offset>> target);
option_binding properties(member<property_map> target);

/// Finds `text` among `names`, whatever its letter case, and with `_` for `-`.
expected<std::size_t> find_choice(std::string_view text, std::span<const std::string_view> names);
std::string join_choices(std::span<const std::string_view> names);

/// `names` are in the order of the enumerators.
template <class Enum>
option_binding choice(member<Enum> target, const std::vector<std::string_view>& names) {
  return {
      .values = join_choices(names),
      .default_text = std::string{names[static_cast<std::size_t>(consumer_options{}.*target)]},
      .parse =
          [target, names](consumer_options& options, std::string_view text) {
            return find_choice(text, names).map([&](std::size_t index) { options.*target = static_cast<Enum>(index); });
          },
      .check = {}};
}

} // namespace weir::detail::bind
