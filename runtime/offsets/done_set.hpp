// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/record_block.hpp>
#include <weir/runtime/offsets/offset_ranges.hpp>

namespace weir::detail {

/// Stands for a key in a `done_set`. Two keys with the same hash can only cause a repeat.
enum class key_hash : std::uint64_t {};

/// The 64-bit FNV-1a of a key. It is part of the format of commit metadata.
key_hash hash_key(std::string_view key);

/// A checksum of a record's timestamp, key and value. It is part of the format of commit metadata.
std::uint32_t fingerprint(const raw_record& record);

/// The records of a partition that are done although they lie beyond its commit.
struct done_set {
  offset_ranges ranges{}; ///< These offsets are done, apart from the records that `keys` names.
  /// For each of these keys, the offset from which its records are not done. One entry thus stands for all records that
  /// wait behind the same one.
  std::map<key_hash, offset> keys{};
  /// The `fingerprint` of the record at the commit. Another record there shows that the set is for another log.
  std::optional<std::uint32_t> first_record{};
  /// No record from the commit to the end of `ranges` is newer than this, in ms. A newer one shows a refilled log.
  std::int64_t newest = 0;

  [[nodiscard]] bool empty() const { return ranges.empty(); }

  /// Forgets all that is said of offsets before `from`, and from `to` on.
  void clip(offset from, offset to);

  friend bool operator==(const done_set&, const done_set&) = default;
};

/// The bits of a number from 1 up, as `encode_done_set` writes it.
inline std::size_t gamma_bits(std::int64_t number) {
  return 2 * static_cast<std::size_t>(std::bit_width(static_cast<std::uint64_t>(number))) - 1;
}

/// The most bits that an encoded set takes beside its ranges and keys.
inline constexpr std::size_t done_set_head_bits = 140;
inline constexpr std::size_t key_hash_bits = 64;
inline constexpr std::size_t bits_per_letter = 6;

/// Writes a set in the alphabet of base64url. It must say nothing of offsets before `commit`.
std::string encode_done_set(const done_set& done, offset commit);

/// Gives nothing for text that `encode_done_set` has not written.
std::optional<done_set> decode_done_set(std::string_view text, offset commit);

} // namespace weir::detail
