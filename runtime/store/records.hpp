// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

/// The binary records of a store. `place` names the row that a record is for, and is part of its checksum. Decoding
/// throws `sql::failure`.
namespace weir::detail::sql {

inline constexpr std::uint8_t format_version = 2;

/// A stage's stored name, and the number of one of its key groups.
using key_group_name = std::pair<std::string, std::uint32_t>;

/// In format version 1: for each key group, the checkpoint that wrote it last.
using manifest = std::map<key_group_name, checkpoint_number>;

/// A row of `weir_checkpoints`.
struct checkpoint_record {
  checkpoint_mark mark;
  std::optional<manifest> key_groups{}; ///< Set if the row is in version 1, whose mark names no state.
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
std::string encode(const checkpoint_mark& mark, const std::string& place);
std::string encode(const run_info& run, const std::string& place);
/// Compresses entries that are in their packed form.
std::string encode_chunk(std::string_view entries, const std::string& place);

region_layout decode_layout(std::string_view bytes, const std::string& place);
partition_record decode_partition(std::string_view bytes, const std::string& place);
checkpoint_record decode_checkpoint(std::string_view bytes, const std::string& place);
run_info decode_run(std::string_view bytes, const std::string& place);
entry_list decode_chunk(std::string_view bytes, const std::string& place);
/// Gives the states' version and the key group's bytes, from a row of version 1.
std::pair<std::uint32_t, std::string> decode_key_group(std::string_view bytes, const std::string& place);

/// Throws `errc::unreadable_data`, with `what` as the cause and with advice.
[[noreturn]] void report_damage(const std::string& what);

/// Throws unless this release can read that version.
void check_version(std::uint8_t version);

} // namespace weir::detail::sql
