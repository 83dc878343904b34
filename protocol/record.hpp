// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace weir {

/// A key or value that is plain bytes.
using blob = std::vector<std::byte>;

struct header {
  std::string name;
  std::optional<std::string> value;

  friend bool operator==(const header&, const header&) = default;
};

/// A decoded record. It owns its data, so a copy outlives its batch.
template <class Key, class Value>
struct record {
  std::optional<Key> key;     ///< Empty for a null key.
  std::optional<Value> value; ///< Empty for a tombstone.
  std::string topic;
  std::int32_t partition = 0;
  weir::offset offset;
  std::optional<weir::timestamp> timestamp;
  std::vector<header> headers;
};

} // namespace weir
