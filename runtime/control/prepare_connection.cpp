// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that need new clients.
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/control/places.hpp>
#include <weir/runtime/kafka/connection_change.hpp>
#include <weir/runtime/kafka/probe.hpp>

namespace weir::detail {

namespace {

expected<special_starts> resolve_starts(const settings& options, const cluster_snapshot& found, place start,
                                        const kafka::cluster& cluster) {
  if (start.kind == place_kind::committed) { // A partition without a commit starts where the options say.
    special_starts starts;
    for (const auto& [source, stored] : found.commits)
      starts[source] = {start_cause::new_cluster, stored.position};
    return starts;
  }
  place_map places;
  for (const auto& source : found.partitions)
    places[source] = start;
  return cluster.topics(options.reads)
      .and_then([&](const kafka::topic_map& topics) { return resolve_places(cluster, topics, places, false); })
      .and_then([](const resolved_places& resolved) -> expected<special_starts> {
        special_starts starts;
        for (const auto& [source, at] : resolved) {
          if (!at)
            return fail(at.error());
          starts[source] = {start_cause::new_cluster, *at};
        }
        return starts;
      });
}

/// No offset of the old cluster means anything in the new one, so the new one gets a plan of its own.
expected<std::shared_ptr<start_plan>> plan_move(const std::shared_ptr<const settings>& options, place start,
                                                const kafka::cluster& cluster) {
  return take_cluster_snapshot(*options, options->reads, cluster).and_then([&](const cluster_snapshot& found) {
    return resolve_starts(*options, found, start, cluster)
        .and_then([&](const special_starts& starts) { return start_plan::make(options, found, starts); })
        .and_then([&](std::shared_ptr<start_plan> plan) -> expected<std::shared_ptr<start_plan>> {
          for (const auto& source : found.partitions) // A partition without a start would fail its poller later.
            if (const auto chosen = plan->choose(source, std::nullopt, std::nullopt, {}); !chosen)
              return fail(chosen.error());
          return plan;
        });
  });
}

} // namespace

expected<preparation> prepare_one(const update_brokers_request& wanted, const desired_state& present) {
  const auto changed = with_brokers(*present.options, wanted);
  if (!changed)
    return fail(changed.error());
  const auto options = std::make_shared<const settings>(*changed);
  preparation result{
      .next = present, .replaces_pollers = true, .summary = "changed the brokers to " + options->brokers};
  result.next.options = options;
  return kafka::probe(*options, [&](const kafka::cluster& cluster, const broker_list& live) {
    return check_cluster(*present.options, *options, live, wanted.start)
        .and_then([&](bool moves) -> expected<preparation> {
          if (!moves)
            return result;
          return plan_move(options, wanted.start, cluster).map([&](std::shared_ptr<start_plan> plan) {
            result.next.plan = std::move(plan);
            result.summary += ", in the cluster " + live.cluster_id;
            return result;
          });
        });
  });
}

expected<preparation> prepare_one(const update_credentials_request& wanted, const desired_state& present) {
  preparation result{.next = present, .replaces_pollers = true, .summary = "replaced the credentials"};
  return with_credentials(*present.options, wanted, client_role::consumer)
      .and_then(
          [&](const settings& changed) { // The snapshot shows that the new identity may read the topics and the group.
            result.next.options = std::make_shared<const settings>(changed);
            return kafka::probe_again(changed, [&](const kafka::cluster& cluster) {
              auto checked = changed;
              checked.last.reset(); // Counting could take long, and its result would not be used.
              return take_cluster_snapshot(checked, checked.reads, cluster);
            });
          })
      .map([&](const cluster_snapshot&) { return result; });
}

} // namespace weir::detail
