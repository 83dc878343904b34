// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "output.hpp"

#include <weir/runtime/base/scratch_folder.hpp>
#include <weir/weir.hpp>

#include <spdlog/spdlog.h>

namespace weir::cli {

namespace {

using tally = std::map<std::string, std::int64_t>;

/// Counts each customer's orders, and dies in the middle of a batch while `crashes` are left.
caf::behavior count_orders(caf::event_based_actor* self, const std::shared_ptr<std::atomic<int>>& crashes) {
  const auto tallies = std::make_shared<std::map<topic_partition, tally>>();
  return {[=, counted = 0](const batch<std::string, std::string>& orders) mutable {
            for (const auto& order : orders) {
              ++(*tallies)[orders.source()][order.key.value_or("")];
              if (++counted == 12'345 && (*crashes)-- > 0) {
                std::ignore = print(fmt::format("   The actor crashes at offset {} of partition {}.\n",
                                                order.offset.value, order.partition));
                self->quit(caf::sec::runtime_error);
                return;
              }
            }
          },
          [](region_drain) {},
          [tallies](const region_checkpoint&) {
            saved_states saved;
            for (const auto& [source, counts] : *tallies)
              saved.states[source] = to_bytes(counts).value();
            return saved;
          },
          [tallies](const region_reset& reset) {
            for (const auto& source : reset.dropped)
              tallies->erase(source);
            for (const auto& [source, bytes] : reset.states)
              (*tallies)[source] = from_bytes<tally>(bytes).value();
          }};
}

expected<void> print_totals(const std::string& path, const consumer_status& status) {
  return checkpoints::open(path).and_then([&](const checkpoints& store) {
    tally all;
    for (const auto& partition : status.partitions)
      for (const auto states = store.read(partition.source); const auto& state : states.value())
        all.merge(from_bytes<tally>(state.bytes).value());
    std::int64_t total = 0;
    for (const auto& [customer, count] : all)
      total += count;
    return print(fmt::format("   After {} resets, the last checkpoint has {} orders of {} customers.\n",
                             status.counters.resets, total, all.size()));
  });
}

} // namespace

expected<void> show_crash(caf::actor_system& system, consumer_options options) {
  std::ignore = print("\n4. An actor that counts orders crashes twice. Its state and the offsets go back together, so "
                      "the totals are exact.\n");
  const detail::scratch_folder folder;
  options.group_id = options.topics.front() + "-crash";
  options.logger = options.logger->clone("crash");
  options.logger->set_level(spdlog::level::err);
  const region graph{{.store = folder.file("store.db"), .trigger_count = 5000}};
  graph.input<std::string, std::string>().deliver_to(
      "orders",
      [&system, crashes = std::make_shared<std::atomic<int>>(2)] { return system.spawn(count_orders, crashes); });
  return spawn_region(system, options, graph).and_then([&](const region_consumer& running) {
    return running.wait().and_then([&] { return print_totals(folder.file("store.db"), running.status()); });
  });
}

} // namespace weir::cli
