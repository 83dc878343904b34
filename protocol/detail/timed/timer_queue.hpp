// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/protocol/detail/timed/event_time.hpp>

namespace weir::detail {

/// The timers of one kind, of one stage of one task, in the order of their times and then of their keys. Each is an
/// entry of the task's state. Memory has only the changes since the last capture, and one page of the next stored
/// timers. Its calls throw `state_failure`.
class timer_queue {
public:
  /// `number` tells the stage's queues apart, and is stored.
  timer_queue(task_context& context, std::shared_ptr<const checkpoint_reader> checkpoint, std::uint8_t number);

  /// Sets or cancels a timer. Neither looks whether there is one.
  void change(event_time at, std::optional<std::string_view> key, bool is_set);

  /// The time of the first timer, which may have been cancelled, or `end_of_time`.
  event_time next();

  /// Removes the timer of `next`, and returns false if it was cancelled. `key` lasts until the next call of this.
  bool pop(std::optional<std::string_view>& key);

  /// The latest time for which a timer has been set, or will be.
  [[nodiscard]] event_time latest() const { return latest_; }
  void expect(event_time at) { latest_ = std::max(latest_, at); }

  /// The number of timers at the last capture, less those that have fired since.
  [[nodiscard]] std::uint64_t stored() const { return stored_; }

  shared_entries capture();

private:
  /// The last change of a timer says whether it is set. It is small, because a heap moves it often.
  struct timer_change {
    event_time at;
    std::uint64_t key_start; ///< The first bytes of its key, as a number that sorts as they do.
    std::size_t place;       ///< That of its key in `keys_`, so it also orders the changes of one timer.
    std::uint32_t key_size;
    bool is_set;
  };

  /// Gives nothing for the null key, and otherwise a 1 and the key's bytes.
  [[nodiscard]] std::string_view key_of(const timer_change& change) const {
    return std::string_view{keys_}.substr(change.place, change.key_size);
  }
  [[nodiscard]] bool is_later(const timer_change& left, const timer_change& right) const;
  [[nodiscard]] auto heap_order() const {
    return [this](const timer_change& left, const timer_change& right) { return is_later(left, right); };
  }
  void load_page();
  [[nodiscard]] std::string_view next_stored_key() const;
  [[nodiscard]] entry_list capture_changes();
  void capture_head(entry_list& head);

  task_entries entries_;
  std::string prefix_;
  std::vector<timer_change> changes_; ///< A heap.
  std::string keys_;                  ///< Those of all changes since the last capture.
  std::uint64_t stored_ = 0;
  event_time latest_ = no_time;
  event_time latest_stored_ = no_time;
  std::string cursor_; ///< No stored timer is before this key, so a scan need not walk over the deletions there.
  entry_list page_;
  std::size_t page_index_ = 0;
  event_time next_stored_ = no_time; ///< `no_time` until the page is loaded.
  entry_list fired_;                 ///< The deletions of the stored timers that have been removed.
  std::string head_;                 ///< As it is stored.
  std::string popped_;
};

} // namespace weir::detail
