// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/metrics/exporter.hpp>

#include <prometheus/text_serializer.h>

namespace weir::detail {

exporter::~exporter() {
  ++round_;
  remove_old();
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
    auto& home = family_of(next);
    auto& [labels, last] = *home.series.try_emplace(std::move(next.labels)).first;
    if (home.gauges)
      home.gauges->Add(labels).Set(next.value);
    else // A poller that starts again counts some things from 0.
      home.counters->Add(labels).Increment(std::max(next.value - last.first, 0.0));
    last = {next.value, round_};
  }
  remove_old();
}

void exporter::remove_old() {
  for (auto& [name, home] : families_) {
    for (auto next = home.series.begin(); next != home.series.end();) {
      if (next->second.second == round_) {
        ++next;
        continue;
      }
      if (home.gauges)
        home.gauges->Remove(&home.gauges->Add(next->first));
      else
        home.counters->Remove(&home.counters->Add(next->first));
      next = home.series.erase(next);
    }
  }
}

std::string exporter::text() const {
  return prometheus::TextSerializer{}.Serialize(registry_->Collect());
}

} // namespace weir::detail
