// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_list.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail {

/// The keys from `from` to before `until`.
struct key_range {
  std::string_view from;
  std::string_view until;
};

/// Reads a set of entries. Its calls may block, and several threads may make them at once.
class entry_reader {
public:
  virtual ~entry_reader() = default;

  /// Returns whether there is such an entry, and then sets `value`.
  virtual expected<bool> get(std::string_view key, std::string& value) const = 0;

  /// Gives the first entries of the range, and stops as soon as they have `page_bytes` in their packed form. So a page
  /// with fewer bytes is the last.
  [[nodiscard]] virtual expected<entry_list> scan(key_range range, std::size_t page_bytes) const = 0;
};

/// Reads a partition's state as its last complete checkpoint has it.
class checkpoint_reader : public entry_reader {
public:
  /// Rises as soon as the reads show one more checkpoint.
  [[nodiscard]] virtual std::uint64_t generation() const = 0;
};

/// Finds the first change whose key is not less than the given one.
using change_finder = std::function<std::optional<entry_view>(std::string_view key)>;
using page_function = std::function<expected<entry_list>(key_range range, std::size_t page_bytes)>;

/// Does what `entry_reader::scan` does, for the entries of `below` with changes on top of them.
expected<entry_list> scan_with_changes(const change_finder& changes, const page_function& below, key_range range,
                                       std::size_t page_bytes);

/// Calls `visit` for each entry of the range, until that returns false. The pages grow, so stopping early is cheap.
expected<void> visit_entries(const page_function& pages, key_range range,
                             const std::function<bool(const entry_view&)>& visit);

inline page_function pages_of(const entry_reader& reader) {
  return [&reader](key_range range, std::size_t page_bytes) { return reader.scan(range, page_bytes); };
}

} // namespace weir::detail
