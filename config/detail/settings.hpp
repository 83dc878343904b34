// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/cluster_memo.hpp>
#include <weir/config/detail/properties/load.hpp>
#include <weir/config/detail/selection.hpp>
#include <weir/protocol/codec.hpp>

namespace weir::detail {

/// The property `auto.offset.reset`, which Weir carries out itself so that it can report what is skipped.
enum class offset_reset : std::uint8_t { unset, earliest, latest, refuse, by_duration };

struct producer_settings;
struct region_settings;

/// Options that are checked and complete: ids are filled in, topics are split, and the protocol is not `automatic`.
/// `properties` holds only what Weir does not set itself. A command makes a changed copy.
struct settings : consumer_options {
  property_sources sources;
  client_properties loaded; ///< What the sources came to, without the properties that are ignored.
  selection reads;
  bool has_group = false;    ///< Without a group id, no group is touched.
  std::string watched_group; ///< With `no_commit`: the group at whose commits to start. `group_id` is then empty.
  offset_reset reset = offset_reset::unset;
  std::chrono::milliseconds reset_duration{}; ///< For `offset_reset::by_duration`.
  std::vector<std::string> warnings;
  std::shared_ptr<cluster_memo> memo = std::make_shared<cluster_memo>();
  std::shared_ptr<const region_settings> region;   ///< Null outside a region.
  std::shared_ptr<const producer_settings> output; ///< Null if it writes neither dead letters nor a region's output.
  std::shared_ptr<codec_setup> codecs;             ///< A command's copy keeps it, and so its schemas.
  codec_hooks look_aheads;                         ///< Of the codecs that decode what the poller fetches.

  [[nodiscard]] bool joins_group() const { return has_group && reads.mode == read_mode::subscription; }

  /// Returns a property's value, or an empty string if it is not set.
  [[nodiscard]] std::string property(const std::string& name) const;

  /// For a property whose range librdkafka checks, and which fits into 32 bits.
  [[nodiscard]] std::int32_t number_property(const std::string& name, std::int32_t otherwise) const;

  /// Removes a property and returns its value, so that librdkafka does not get it.
  std::optional<std::string> take_property(const std::string& name);

  /// The brokers that were given, and those that have been seen since.
  [[nodiscard]] std::string bootstrap() const;
};

/// Settles only `codecs` and `interceptors`, with all that the properties name, for a node that decodes.
expected<settings> make_decoding(const consumer_options& options, const client_library& library);

/// What options mean if neither they nor their properties name a topic.
enum class without_topics : std::uint8_t { read_nothing, read_all };

/// Refuses wrong options and combinations, and those that `library` is not safe for. `section` is what
/// `config_section` names.
expected<settings> make_settings(const consumer_options& options, const client_library& library,
                                 sourced_map section = {}, without_topics unnamed = without_topics::read_nothing);

/// Fills `properties`, `loaded` and `warnings` from `sources`.
expected<void> load_into(settings& result, client_role role, const client_library& library);
/// Refuses OAUTHBEARER without a source of tokens or with two, and a `token_provider` without OAUTHBEARER.
expected<void> check_token_source(const settings& result);

inline bool is_credential(std::string_view property) {
  return property.starts_with("ssl.") || property.starts_with("sasl.");
}

} // namespace weir::detail
