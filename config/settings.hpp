// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/cluster_memo.hpp>
#include <weir/config/properties/load.hpp>
#include <weir/config/selection.hpp>

namespace weir::detail {

/// The property `auto.offset.reset`, which Weir carries out itself so that it can report what is skipped.
enum class offset_reset : std::uint8_t { unset, earliest, latest, refuse };

/// Options that are checked and complete: ids are filled in, topics are split, and the protocol is not `automatic`.
/// `properties` holds only what Weir does not set itself. A command makes a changed copy.
struct settings : consumer_options {
  property_sources sources;
  client_properties loaded; ///< What the sources came to, without the properties that are ignored.
  selection reads;
  bool has_group = false; ///< The group id is the user's.
  offset_reset reset = offset_reset::unset;
  std::vector<std::string> warnings;
  std::shared_ptr<cluster_memo> memo = std::make_shared<cluster_memo>();

  [[nodiscard]] bool joins_group() const { return has_group && reads.mode == read_mode::subscription; }

  /// An empty string if it is not set.
  [[nodiscard]] std::string property(const std::string& name) const;

  /// The brokers that were given, and those that have been seen since.
  [[nodiscard]] std::string bootstrap() const;
};

/// Refuses wrong options and combinations, and those that `library` is not safe for. `section` is what
/// `config_section` names.
expected<settings> make_settings(const consumer_options& options, const client_library& library,
                                 sourced_map section = {});

} // namespace weir::detail
