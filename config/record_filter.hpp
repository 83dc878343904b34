// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

namespace weir {

/// An interceptor for the option `filter` that keeps the records which meet all of its conditions. Keys, headers and
/// values are compared as bytes.
struct record_filter {
  /// The key is one of these. A null key is none of them.
  std::vector<std::string> keys{};
  /// The record has each of these headers. An entry without a value stands for any value.
  std::vector<header> headers{};
  /// The value contains this. A tombstone contains nothing.
  std::string text{};
  /// The record's timestamp is this or later.
  std::optional<timestamp> since{};
  /// The record's timestamp is before this.
  std::optional<timestamp> until{};

  /// Whether the record meets all conditions. One without a timestamp meets no condition on time.
  bool operator()(const raw_message& message) const;
};

} // namespace weir
