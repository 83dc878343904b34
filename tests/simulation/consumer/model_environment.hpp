// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "world.hpp"

#include <weir/runtime/consumer/environment.hpp>

namespace weir::test::simulated {

/// Gives one process the history's clock, threads and Kafka.
class model_environment final : public detail::environment {
public:
  explicit model_environment(world& shared) : world_{&shared} {}

  [[nodiscard]] instant now() const override { return world_->time.now(); }
  std::unique_ptr<detail::side_thread> make_side_thread(std::shared_ptr<detail::waker> wakeup) override;
  std::thread start_thread(std::packaged_task<void()> work) override;
  expected<std::unique_ptr<detail::kafka::member>> make_member(const detail::settings& options, std::size_t index,
                                                               std::shared_ptr<detail::waker> wakeup) override;
  expected<std::unique_ptr<detail::kafka::fetcher>> make_fetcher(const detail::settings& options,
                                                                 const detail::kafka::fetch_limits& limits,
                                                                 std::shared_ptr<detail::waker> wakeup) override;

  /// The clients of the poller that has this waker.
  [[nodiscard]] const shared_client& client_of(const detail::waker& wakeup) const;

  /// The process has ended. Its calls return, and no more of them reach Kafka.
  void kill();

private:
  world* world_;
  std::vector<shared_client> clients_;
};

} // namespace weir::test::simulated
