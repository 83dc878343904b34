// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>
#include <weir/actors/producer.hpp>
#include <weir/protocol/health.hpp>

namespace prometheus {
class Registry;
} // namespace prometheus

namespace weir {

struct monitor_options {
  /// Gets Weir's metrics. If null, the monitor has a registry of its own.
  std::shared_ptr<prometheus::Registry> registry{};
  /// The time between two looks at what is watched.
  std::chrono::milliseconds period = std::chrono::seconds{1};
  /// A partition that is stalled for this long, or a poller that is silent, makes its consumer stuck.
  std::chrono::milliseconds stuck_after = std::chrono::minutes{5};
};

/// Keeps the metrics and the health of consumers and producers, and serves them. To use it, link `weir::metrics`.
/// Any thread may call it. It must not outlive the actor systems of what it watches.
class monitor {
public:
  explicit monitor(monitor_options options = {});
  monitor(const monitor&) = delete;
  monitor& operator=(const monitor&) = delete;
  ~monitor();

  /// `name` is the value of the label `name`, and must differ from the others. If it is empty, there is no such label.
  /// A consumer or producer may end, and be destroyed, while it is watched.
  [[nodiscard]] expected<void> watch(const consumer_base& source, const std::string& name = {});
  [[nodiscard]] expected<void> watch(const producer& source, const std::string& name = {});

  /// Drops its series, and frees the name.
  void forget(const std::string& name);

  /// The worst of the consumers' at the last look.
  [[nodiscard]] weir::health health() const;

  /// Serves `/metrics`, `/healthz` and `/readyz` at `HOST:PORT`, or `PORT` on 127.0.0.1. Returns the port.
  [[nodiscard]] expected<std::uint16_t> listen(const std::string& address);

private:
  class state;
  std::unique_ptr<state> state_;
};

} // namespace weir
