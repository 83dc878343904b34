// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/state_query.hpp>
#include <weir/runtime/store/store.hpp>

/// Turns what the store has into what users see.
namespace weir::detail {

/// Gives nothing for an entry that Weir keeps for itself.
inline std::optional<stored_state> as_stored_state(std::string_view stage, const topic_partition& source,
                                                   const entry_view& entry) {
  auto place = parse_state_key(entry.key);
  auto bytes = entry.value.value_or("");
  const auto tag = take_tag(bytes);
  if (!place || tag.is_head)
    return std::nullopt;
  return stored_state{std::string{stage}, tag.version, std::move(place->key),
                      std::string{bytes}, source,      std::move(place->element)};
}

inline checkpoint_info as_checkpoint_info(const topic_partition& source, const checkpoint_mark& mark) {
  return {source, static_cast<std::uint64_t>(mark.number), mark.next, mark.time, mark.is_prepared};
}

} // namespace weir::detail
