// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <memory>
#include <string>

namespace re2 {
class RE2;
} // namespace re2

namespace weir::detail {

/// A regular expression for topic names. Weir matches them itself, because librdkafka's dialect and anchoring differ
/// between group protocols.
class topic_pattern {
public:
  static expected<topic_pattern> compile(const std::string& expression);

  /// Whether the whole name matches. Kafka's internal topics never do.
  [[nodiscard]] bool matches(const std::string& topic) const;

private:
  std::shared_ptr<const re2::RE2> compiled_;
};

} // namespace weir::detail
