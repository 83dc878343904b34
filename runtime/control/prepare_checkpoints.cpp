// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that are for regions.
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/control/preparation.hpp>
#include <weir/runtime/kafka/probe.hpp>

namespace weir::detail {

namespace {

expected<preparation> prepare_region_request(region_request_kind kind, const desired_state& present) {
  if (!present.options->region)
    return fail(errc::invalid_command, "this consumer is no region, so it has no checkpoints");
  return preparation{.next = present, .region_request = source_events::region_request{0, kind}};
}

} // namespace

expected<preparation> prepare_one(const checkpoint_request& /*wanted*/, const desired_state& present) {
  return prepare_region_request(region_request_kind::checkpoint, present);
}

expected<preparation> prepare_one(const reset_request& /*wanted*/, const desired_state& present) {
  return prepare_region_request(region_request_kind::reset, present);
}

expected<preparation> prepare_one(const reset_to_initial_request& /*wanted*/, const desired_state& present) {
  const auto& options = *present.options;
  if (options.region && options.region->tasks.has_rekey())
    return fail(errc::invalid_command,
                "the tasks on both sides of a rekey, in all members, would have to start anew at once; give the region "
                "another name and a start position, which takes new rekey topics");
  return prepare_region_request(region_request_kind::reset_to_initial, present).and_then([&](preparation result) {
    return kafka::probe_again(options, [&](const kafka::cluster& cluster) {
      return cluster.topics(options.reads)
          .and_then([&](const kafka::topic_map& topics) {
            return cluster.bounds(select_partitions(options.reads, topics), {});
          })
          .map([&](log_bounds bounds) {
            result.region_request = {0, region_request_kind::reset_to_initial, std::move(bounds.beginnings)};
            result.targets = {everything()}; // Makes the command wait until no partition is about to come or go.
            return result;
          });
    });
  });
}

} // namespace weir::detail
