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

/// A header of a record.
struct header {
  std::string name;                 ///< Several headers of a record may have the same name.
  std::optional<std::string> value; ///< Empty for a null value.

  /// Compares the names and the values.
  friend bool operator==(const header&, const header&) = default;
};

/// A decoded record. It owns its data, so a copy outlives its batch.
template <class Key, class Value>
struct record {
  std::optional<Key> key;                   ///< Empty for a null key.
  std::optional<Value> value;               ///< Empty for a tombstone.
  std::string topic;                        ///< The topic that the record was read from.
  std::int32_t partition = 0;               ///< The partition that the record was read from.
  weir::offset offset;                      ///< The record's place in its partition.
  std::optional<weir::timestamp> timestamp; ///< Empty if Kafka has none for the record.
  std::vector<header> headers;              ///< In the order in which the producer added them.
};

} // namespace weir
