// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/fetch/fetcher.hpp>
#include <weir/runtime/kafka/member.hpp>

#include <future>

namespace weir::detail {

/// Where a consumer gets its time, its threads and its Kafka clients. The simulation supplies its own, and so runs the
/// real pollers on one thread. Any thread may call it, and it outlives all that it makes.
class environment {
public:
  virtual ~environment() = default;

  [[nodiscard]] virtual instant now() const = 0;

  virtual std::unique_ptr<side_thread> make_side_thread(std::shared_ptr<waker> wakeup) = 0;

  /// Runs `work` concurrently with the caller. The result is not joinable if that needs no thread.
  virtual std::thread start_thread(std::packaged_task<void()> work) = 0;

  /// See `kafka::member::make`.
  virtual expected<std::unique_ptr<kafka::member>> make_member(const settings& options, std::size_t index,
                                                               std::shared_ptr<waker> wakeup) = 0;

  /// See `detail::make_fetcher`.
  virtual expected<std::unique_ptr<kafka::fetcher>>
  make_fetcher(const settings& options, const kafka::fetch_limits& limits, std::shared_ptr<waker> wakeup) = 0;
};

/// The steady clock, the operating system's threads, and librdkafka.
environment& real_environment();

} // namespace weir::detail
