// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/windowed.hpp>

/// Tells whether a new key is still in the task that has all its records.
///
/// A window's result is where its key is. So a key may gain windows, and lose those that it has gained since Kafka
/// placed it. `placed` is the number of windows that the key had then.
namespace weir::detail {

template <class Key>
inline constexpr int window_depth = 0;
template <class Key>
inline constexpr int window_depth<windowed<Key>> = window_depth<Key> + 1;

template <class Key>
const Key* without_window(const windowed<Key>* key) {
  return key && key->key ? &*key->key : nullptr;
}

template <class Old, class New>
bool is_same_place(const Old* before, const New* after, int placed) {
  if constexpr (window_depth<Old> > window_depth<New>) {
    return window_depth<Old> > placed && is_same_place(without_window(before), after, placed);
  } else if constexpr (window_depth<New> > window_depth<Old>) {
    return is_same_place(before, without_window(after), placed);
  } else {
    if constexpr (window_depth<Old> > 0)
      if (window_depth<Old> > placed)
        return is_same_place(without_window(before), without_window(after), placed);
    if constexpr (std::is_same_v<Old, New>) {
      if (before && after) {
        if constexpr (has_canonical_bytes<Old> && !std::is_floating_point_v<Old>) {
          return *before == *after;
        } else {
          std::array<std::string, 2> bytes;
          return encode_internal(*before, bytes[0]) && encode_internal(*after, bytes[1]) && bytes[0] == bytes[1];
        }
      }
    }
    return !before && !after;
  }
}

template <class Old, class New>
bool is_key_moved(const std::optional<Old>& before, const std::optional<New>& after, int placed) {
  return !is_same_place(before ? &*before : nullptr, after ? &*after : nullptr, placed);
}

} // namespace weir::detail
