// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/environment.hpp>

namespace weir::detail {

/// The parts of a poller that may block when they end.
struct connections {
  std::unique_ptr<kafka::member> member;
  std::vector<std::unique_ptr<kafka::fetcher>> fetchers;
  std::unique_ptr<side_thread> lookups;
  std::unique_ptr<side_thread> commits;
};

/// Leaves the group and destroys the clients, on a thread of its own, because librdkafka takes no deadline for either.
/// If the closer is destroyed first, the thread is left to finish by itself.
class client_closer {
public:
  /// Wakes the poller through `wakeup` when the clients are closed.
  client_closer(environment& outside, connections parts, std::shared_ptr<waker> wakeup);
  client_closer(const client_closer&) = delete;
  client_closer& operator=(const client_closer&) = delete;
  ~client_closer();

  [[nodiscard]] bool is_done() const { return *is_done_; }

private:
  std::shared_ptr<std::atomic<bool>> is_done_ = std::make_shared<std::atomic<bool>>(false);
  std::thread thread_;
};

} // namespace weir::detail
