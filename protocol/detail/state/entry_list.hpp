// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/wire.hpp>

#include <memory>
#include <vector>

/// All state of a partition is a sorted set of entries, each with a key and a value of bytes.
namespace weir::detail {

/// An entry, or without a value the deletion of one.
struct entry_view {
  std::string_view key;
  std::optional<std::string_view> value;

  /// What the entry adds to the size of a state.
  [[nodiscard]] std::size_t live_bytes() const { return value ? key.size() + value->size() : 0; }
};

/// The packed form: the key's size, the key, 0 or the value's size plus 1, and the value. The sizes are varints.
inline void append_entry(std::string& out, const entry_view& entry) {
  wire::put_varint(out, entry.key.size());
  out += entry.key;
  wire::put_varint(out, entry.value ? entry.value->size() + 1 : 0);
  if (entry.value)
    out += *entry.value;
}

/// Takes the first entry off `rest`, which is not empty and was packed or checked by this process.
inline entry_view take_entry(std::string_view& rest) {
  const auto take_size = [&rest] {
    std::size_t size = 0;
    for (unsigned shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(rest.front());
      rest.remove_prefix(1);
      size |= std::size_t{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return size;
    }
  };
  const auto take_bytes = [&rest](std::size_t size) {
    const std::string_view bytes{rest.data(), size}; // NOLINT(bugprone-suspicious-stringview-data-usage)
    rest.remove_prefix(size);
    return bytes;
  };
  entry_view entry{take_bytes(take_size()), std::nullopt};
  if (const auto size = take_size(); size > 0)
    entry.value = take_bytes(size - 1);
  return entry;
}

/// Entries in one buffer, in the order of their keys, and each key once.
class entry_list {
public:
  /// Checks bytes from outside this process.
  static std::optional<entry_list> parse(std::string bytes);

  /// The key must be greater than all earlier ones, unless `sort` follows.
  void add(const entry_view& entry) {
    starts_.push_back(bytes_.size());
    append_entry(bytes_, entry);
  }

  void sort();

  [[nodiscard]] bool empty() const { return starts_.empty(); }
  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  entry_view operator[](std::size_t index) const {
    auto rest = bytes().substr(starts_[index]);
    return take_entry(rest);
  }

  [[nodiscard]] entry_view back() const { return (*this)[size() - 1]; }

  /// Finds the first entry whose key is not less than `key`.
  [[nodiscard]] std::optional<entry_view> seek(std::string_view key) const;
  [[nodiscard]] std::optional<entry_view> find(std::string_view key) const;

  /// Cuts the packed form between entries, into parts that end as soon as they have `part_bytes`.
  [[nodiscard]] std::vector<std::string_view> split(std::size_t part_bytes) const;

  /// If the entries are changes: how many live bytes they add to the state. It tells when a snapshot pays.
  std::int64_t growth = 0;

private:
  std::string bytes_;
  std::vector<std::size_t> starts_;
};

using shared_entries = std::shared_ptr<const entry_list>;

/// Joins lists of changes, of which any may be null. Of equal keys, that of the later list counts. Never gives null.
shared_entries merge_entries(std::vector<shared_entries> lists);

} // namespace weir::detail
