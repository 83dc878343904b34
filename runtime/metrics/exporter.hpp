// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/metrics/samples.hpp>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

namespace weir::detail {

/// Keeps Weir's series in a registry in step with samples, and takes them out when it is destroyed.
class exporter {
public:
  explicit exporter(std::shared_ptr<prometheus::Registry> registry) : registry_{std::move(registry)} {}
  exporter(const exporter&) = delete;
  exporter& operator=(const exporter&) = delete;
  ~exporter();

  /// Sets each series to its sample, and removes the series that have none. Throws if the registry has one of the names
  /// for another type.
  void publish(std::vector<sample> samples);

  /// All of the registry, in Prometheus's text format. Any thread may call it.
  [[nodiscard]] std::string text() const;

private:
  struct family {
    prometheus::Family<prometheus::Counter>* counters = nullptr;
    prometheus::Family<prometheus::Gauge>* gauges = nullptr;
    std::map<label_map, std::pair<double, std::uint64_t>> series; ///< The last value, and its round.
  };

  family& family_of(const sample& next);
  void remove_stale();

  std::shared_ptr<prometheus::Registry> registry_;
  std::map<std::string_view, family> families_;
  std::uint64_t round_ = 0;
};

} // namespace weir::detail
