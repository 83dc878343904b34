// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that are for regions.
#include <weir/runtime/consumer/survey.hpp>
#include <weir/runtime/control/preparation.hpp>
#include <weir/runtime/kafka/probe.hpp>

namespace weir::detail {

namespace {

expected<preparation> prepare_demand(demand_kind kind, const steering& present) {
  if (!present.options->region)
    return fail(errc::invalid_command, "this consumer is no region, so it has no checkpoints");
  return preparation{.next = present, .demand = news::demand{0, kind}};
}

} // namespace

expected<preparation> prepare_one(const checkpoint_request& /*wanted*/, const steering& present) {
  return prepare_demand(demand_kind::checkpoint, present);
}

expected<preparation> prepare_one(const reset_request& /*wanted*/, const steering& present) {
  return prepare_demand(demand_kind::reset, present);
}

expected<preparation> prepare_one(const reset_to_initial_request& /*wanted*/, const steering& present) {
  const auto& options = *present.options;
  return prepare_demand(demand_kind::reset_to_initial, present).and_then([&](preparation result) {
    return kafka::probe_again(options, [&](const kafka::cluster& cluster) {
      return cluster.topics(options.reads)
          .and_then([&](const kafka::topic_map& topics) {
            return cluster.bounds(select_partitions(options.reads, topics), {});
          })
          .map([&](log_bounds bounds) {
            result.demand = {0, demand_kind::reset_to_initial, std::move(bounds.beginnings)};
            result.targets = {everything()}; // It waits until no partition is about to come or go.
            return result;
          });
    });
  });
}

} // namespace weir::detail
