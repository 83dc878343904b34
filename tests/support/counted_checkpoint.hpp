// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/runtime/state/state_backend.hpp>

namespace weir::test {

/// A checkpoint in memory that counts its reads.
struct counted_checkpoint final : detail::checkpoint_reader {
  expected<bool> get(std::string_view key, std::string& value) const override {
    ++gets;
    return entries->get(key, value);
  }

  [[nodiscard]] expected<detail::entry_list> scan(detail::key_range part, std::size_t page_bytes) const override {
    return entries->scan(part, page_bytes).map([this](detail::entry_list page) {
      scanned += page.size();
      return page;
    });
  }

  [[nodiscard]] std::uint64_t generation() const override { return checkpoints; }

  std::unique_ptr<detail::state_backend> entries = detail::make_memory_backend();
  std::uint64_t checkpoints = 0;
  mutable std::size_t gets = 0;
  mutable std::size_t scanned = 0;
};

} // namespace weir::test
