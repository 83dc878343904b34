// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_backend.hpp>

namespace weir::detail {

/// A remote task's own copy of its part of a partition. It takes each capture at once, because the task ends with its
/// epoch, and the next one is sent the state anew.
class sent_state final : public checkpoint_reader {
public:
  void apply(const entry_list& changes) {
    std::ignore = entries_->write(changes.bytes(), {}); // Memory does not fail.
    ++generation_;
  }

  expected<bool> get(std::string_view key, std::string& value) const override { return entries_->get(key, value); }

  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override {
    return entries_->scan(range, page_bytes);
  }

  [[nodiscard]] std::uint64_t generation() const override { return generation_; }

private:
  std::unique_ptr<state_backend> entries_ = make_memory_backend();
  std::uint64_t generation_ = 0;
};

} // namespace weir::detail
