// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/metrics/exporter.hpp>

#include <prometheus/text_serializer.h>

namespace weir::detail {

exporter::~exporter() {
  ++round_;
  remove_stale();
}

exporter::family& exporter::family_of(const sample& next) {
  auto& found = families_[next.metric];
  if (found.counters || found.gauges)
    return found;
  if (const auto name = std::string{"weir_"} + next.metric; name.ends_with("_total"))
    found.counters = &prometheus::BuildCounter().Name(name).Help(next.help).Register(*registry_);
  else
    found.gauges = &prometheus::BuildGauge().Name(name).Help(next.help).Register(*registry_);
  return found;
}

void exporter::publish(std::vector<sample> samples) {
  ++round_;
  for (auto& next : samples) {
    auto& metric = family_of(next);
    auto& [labels, last] = *metric.series.try_emplace(std::move(next.labels)).first;
    if (metric.gauges)
      metric.gauges->Add(labels).Set(next.value);
    else // A poller that starts again counts some things from 0.
      metric.counters->Add(labels).Increment(std::max(next.value - last.first, 0.0));
    last = {next.value, round_};
  }
  remove_stale();
}

void exporter::remove_stale() {
  for (auto& [name, metric] : families_) {
    for (auto next = metric.series.begin(); next != metric.series.end();) {
      if (next->second.second == round_) {
        ++next;
        continue;
      }
      if (metric.gauges)
        metric.gauges->Remove(&metric.gauges->Add(next->first));
      else
        metric.counters->Remove(&metric.counters->Add(next->first));
      next = metric.series.erase(next);
    }
  }
}

std::string exporter::text() const {
  return prometheus::TextSerializer{}.Serialize(registry_->Collect());
}

} // namespace weir::detail
