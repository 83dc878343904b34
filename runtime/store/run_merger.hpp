// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/store/runs.hpp>

namespace weir::detail {

using chunk_reader = std::function<expected<std::vector<entry_list>>(const std::vector<chunk_place>&)>;

/// Reads neighbouring runs as one, in the order of the keys. It holds one chunk of each.
class run_merger {
public:
  /// Of equal keys, that of the later run counts.
  run_merger(topic_partition source, const run_list& runs);

  /// Gives the next entry or deletion, which lasts until the next call, or nothing at the end. No call may follow a
  /// failure.
  expected<std::optional<entry_view>> next(const chunk_reader& read);

  /// The bytes of the chunks that it has read.
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

private:
  struct cursor {
    run_id run;
    std::uint32_t chunks = 0;
    std::uint32_t next_chunk = 0;
    entry_list chunk{};
    std::size_t next_entry = 0;
    entry_view entry{};
  };

  expected<void> read_chunks(const chunk_reader& read);

  topic_partition source_;
  std::vector<cursor> cursors_;
  std::vector<std::size_t> heap_; ///< The cursors that have an entry.
  std::vector<std::size_t> used_; ///< The cursors whose entry has been given or hidden.
  std::uint64_t bytes_read_ = 0;
};

} // namespace weir::detail
