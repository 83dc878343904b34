// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

/// The binary records of a store. `place` names the row that a record is for, and is part of its checksum. Decoding
/// throws `sql::failure`.
namespace weir::detail::sql {

inline constexpr std::uint8_t format_version = 1;

/// For each key group of each stage, the checkpoint that wrote it last.
using manifest = std::map<state_key, checkpoint_number>;

/// A row of `weir_checkpoints`.
struct checkpoint_record {
  checkpoint_mark mark;
  manifest state_versions;
};

/// A row of `weir_partitions`.
struct partition_record {
  owner_number owner{};
  offset initial = no_offset;
  checkpoint_number complete{}; ///< 0 if there is none.
  checkpoint_number prepared{}; ///< 0 if there is none.
  checkpoint_number last{};     ///< The highest number that was ever used.
  topic_identity topic{};
  offset output_from = no_offset;
  std::optional<log_change> refusal{};
  std::string log_mark{}; ///< The log mark of `complete`.
  std::string prepared_log_mark{};
};

std::string encode(const region_layout& layout, const std::string& place);
std::string encode(const partition_record& record, const std::string& place);
std::string encode(const checkpoint_record& record, const std::string& place);
std::string encode(const state_value& value, const std::string& place);

region_layout decode_layout(std::string_view bytes, const std::string& place);
partition_record decode_partition(std::string_view bytes, const std::string& place);
checkpoint_record decode_checkpoint(std::string_view bytes, const std::string& place);
state_value decode_state(std::string_view bytes, const std::string& place);

/// Throws `errc::unreadable_data`, with `what` as the cause and with advice.
[[noreturn]] void report_damage(const std::string& what);

/// Throws unless this release can read that version.
void check_version(std::uint8_t version);

} // namespace weir::detail::sql
