// SPDX-License-Identifier: Apache-2.0
// Writes Kafka's record batches. It shares no code with Weir's decoder, so that each checks the other.
#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace weir::test {

/// A codec, in one of the forms that producers write. Those in several parts split the data within a record.
enum class packing : std::uint8_t {
  none,
  gzip,
  gzip_members,
  snappy,         ///< One raw block, as librdkafka writes.
  snappy_xerial,  ///< Several blocks, as Java writes.
  snappy_streams, ///< Xerial's header recurs.
  lz4,            ///< Independent blocks, as Java writes.
  lz4_checked,    ///< Linked blocks, with a content size and all checksums.
  lz4_frames,
  zstd,       ///< Without a content size, as Java writes.
  zstd_sized, ///< With a content size and a checksum.
  zstd_frames ///< With a skippable frame among them.
};

inline constexpr std::array all_packings{packing::none,   packing::gzip,          packing::gzip_members,
                                         packing::snappy, packing::snappy_xerial, packing::snappy_streams,
                                         packing::lz4,    packing::lz4_checked,   packing::lz4_frames,
                                         packing::zstd,   packing::zstd_sized,    packing::zstd_frames};

std::ostream& operator<<(std::ostream& out, packing form);

/// The number in a batch's attributes.
unsigned codec_of(packing form);

std::string compress(packing form, std::string_view plain);

struct batch_record {
  std::optional<std::string> key{};
  std::optional<std::string> value{};
  std::vector<std::pair<std::string, std::optional<std::string>>> headers{};
  std::optional<std::int32_t> offset_delta{}; ///< By default, one more than the record before has.
  std::int64_t time_delta = 0;
};

struct record_batch {
  std::int64_t base = 0;
  std::vector<batch_record> records{};
  packing form = packing::none;
  std::int32_t leader_epoch = 0;
  std::int64_t producer = -1;
  bool is_transactional = false;
  bool is_control = false;
  bool has_append_time = false;
  bool has_delete_horizon = false;
  std::optional<std::int32_t> last_offset_delta{}; ///< By default, that of the last record, or 0.
  std::int64_t base_timestamp = 1'700'000'000'000;
  std::optional<std::int64_t> max_timestamp{}; ///< By default, that of the latest record.
  std::optional<std::int32_t> count{};         ///< By default, the true one.
  std::optional<std::string> payload{};        ///< Stands in place of the records, as it is.

  /// The batch as a broker sends it.
  [[nodiscard]] std::string bytes() const;
};

/// A batch of `count` records from `base` on. The record at offset 7 has the key `k7` and the value `v7`.
record_batch numbered_batch(std::int64_t base, std::int32_t count, packing form = packing::none);

/// The same, as part of a transaction.
record_batch transactional_batch(std::int64_t base, std::int32_t count, std::int64_t producer,
                                 packing form = packing::none);

record_batch commit_marker(std::int64_t at, std::int64_t producer);
record_batch abort_marker(std::int64_t at, std::int64_t producer);

/// What compaction leaves of a batch that had `count` records.
record_batch empty_batch(std::int64_t base, std::int32_t count);

/// An uncompressed message in format 0 or 1, with a null key.
std::string old_message(std::int64_t at, std::string_view value, int magic = 1);

/// The bytes of one batch after another.
std::string join_batches(const std::vector<record_batch>& batches);

/// Records as they stand in a batch before compression.
std::string encode_records(const std::vector<batch_record>& records);

/// A number as it stands in a record.
std::string zigzag_varint(std::int64_t value);

/// Makes the checksum of one whole batch right again, after a test has changed its bytes.
std::string with_checksum(std::string batch);

} // namespace weir::test
