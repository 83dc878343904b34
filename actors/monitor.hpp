// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/consumer_base.hpp>
#include <weir/actors/producer.hpp>
#include <weir/protocol/health.hpp>

namespace prometheus {
class Registry;
} // namespace prometheus

namespace weir {

/// Where a `monitor` keeps its metrics, and how it judges health.
struct monitor_options {
  /// Gets Weir's metrics. If null, the monitor has a registry of its own.
  std::shared_ptr<prometheus::Registry> registry{};
  /// How often the monitor reads the status of what it watches.
  std::chrono::milliseconds period = std::chrono::seconds{1};
  /// A partition that is stalled for this long, or a poller that is silent, makes its consumer stuck.
  std::chrono::milliseconds stuck_after = std::chrono::minutes{5};
};

/// Keeps the metrics and the health of consumers and producers, and serves them. To use it, link `weir::metrics`.
/// Any thread may call it. It must not outlive the actor systems of what it watches.
class monitor {
public:
  /// Makes a monitor that watches nothing yet, and does not listen.
  explicit monitor(monitor_options options = {});
  monitor(const monitor&) = delete;
  monitor& operator=(const monitor&) = delete;
  /// Stops watching and serving.
  ~monitor();

  /// Adds a consumer's metrics and health. `name` is the value of the label `name`, and must differ from the others. If
  /// it is empty, there is no such label. A consumer or producer may end, and be destroyed, while it is watched.
  [[nodiscard]] expected<void> watch(const consumer_base& source, const std::string& name = {});
  /// Adds a producer's metrics. `name` is as for a consumer.
  [[nodiscard]] expected<void> watch(const producer& source, const std::string& name = {});

  /// Stops watching the consumer or producer of this name, drops its series, and frees the name.
  void forget(const std::string& name);

  /// Gives the worst health among the watched consumers, as it was last read.
  [[nodiscard]] weir::health health() const;

  /// Serves `/metrics`, `/healthz` and `/readyz` at `HOST:PORT`, or `PORT` on 127.0.0.1. Returns the port.
  [[nodiscard]] expected<std::uint16_t> listen(const std::string& address);

private:
  class state;
  std::unique_ptr<state> state_;
};

} // namespace weir
