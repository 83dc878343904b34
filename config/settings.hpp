// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/config/library_version.hpp>
#include <weir/config/topic_pattern.hpp>

namespace weir::detail {

/// The property `auto.offset.reset`, which Weir carries out itself so that it can report what is skipped.
enum class offset_reset : std::uint8_t { unset, earliest, latest, refuse };

/// Options that are checked and complete: ids are filled in, topics are split, and the protocol is not `automatic`.
/// `properties` holds only what Weir does not set itself.
struct settings : consumer_options {
  bool joins_group = false;
  std::optional<topic_pattern> matcher;
  offset_reset reset = offset_reset::unset;
  std::vector<std::string> warnings;
};

/// Refuses wrong options and combinations, and those that librdkafka `version` is not safe for.
expected<settings> make_settings(const consumer_options& options, library_version version);

} // namespace weir::detail
