// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/producer/failure_log.hpp>

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace weir::detail {

/// The sets that threads have given to a producer, and that have no result yet. Any thread may use it.
class submissions {
public:
  using handler = std::function<void(const expected<delivery_report>&)>;

  /// A caller that waits for its result hears of a failure there, so no flush reports that failure again.
  enum class caller : std::uint8_t { waits, goes_on };

  /// One set's part of the budget. An entry that is destroyed unfinished fails with `errc::stopped`.
  class entry {
  public:
    /// Waits for room in the budget.
    entry(std::shared_ptr<submissions> owner, std::size_t bytes, caller kind, handler then);
    entry(const entry&) = delete;
    entry& operator=(const entry&) = delete;
    ~entry();

    void finish(const expected<delivery_report>& outcome);

  private:
    std::shared_ptr<submissions> owner_;
    std::size_t bytes_;
    caller kind_;
    handler then_;
    std::uint64_t thread_;
    std::uint64_t number_ = 0;
  };

  submissions(std::size_t budget, logger log) : budget_{budget}, unheard_{std::move(log)} {}

  /// See `producer::flush`.
  expected<void> flush();

  /// Whether results arrive on this thread, so that it would wait for them in vain.
  [[nodiscard]] bool is_producer_thread() const { return producer_thread_ == std::this_thread::get_id(); }

private:
  struct failure {
    std::uint64_t number = UINT64_MAX; ///< Of its set.
    expected<void> outcome{};

    void keep_earlier(const failure& other) { *this = other.number < number ? other : *this; }
  };

  struct waiting_flush {
    std::uint64_t end = 0; ///< The number of the first set that came after its call.
    std::size_t open = 0;
    failure first{};
  };

  void note_failure(const failure& next, std::uint64_t thread);

  std::size_t budget_;
  std::atomic<std::thread::id> producer_thread_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t held_ = 0;
  std::size_t open_ = 0;
  std::size_t blocked_ = 0; ///< Threads that wait for room.
  std::uint64_t next_number_ = 0;
  std::vector<waiting_flush*> flushes_;
  failure unflushed_;                          ///< The first that no flush has taken.
  std::map<std::uint64_t, failure> by_thread_; ///< The first of each thread's sets since its own last flush.
  failure_log unheard_;
};

} // namespace weir::detail
