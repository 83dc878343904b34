// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/metrics/health_judge.hpp>

/// Turns statuses into metrics. docs/operating.md lists them.
namespace weir::detail {

using label_map = std::map<std::string, std::string>;

/// The current value of one series.
struct sample {
  const char* metric; ///< The name without `weir_`. That of a counter ends in `_total`.
  const char* help;
  label_map labels;
  double value = 0;
};

void add_samples(std::vector<sample>& all, const label_map& labels, const consumer_status& status);
void add_samples(std::vector<sample>& all, const label_map& labels, const producer_status& status);
void add_samples(std::vector<sample>& all, const label_map& labels, health_state state);

} // namespace weir::detail
