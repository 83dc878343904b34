// SPDX-License-Identifier: Apache-2.0
#include "world.hpp"

namespace weir::test::simulated {

world::world(std::uint32_t seed, consumer_options chosen, tally& counts, bool prints)
    : options{std::move(chosen)}, time{seed}, notes{time, counts, prints},
      group{time, notes, topic, options.group_protocol},
      records{topic, notes, is_at_most_once() ? 2 * options.max_in_flight * options.batch_size : 0} {}

timestamp world::wall_clock() const {
  return timestamp{1'800'000'000s} + std::chrono::floor<std::chrono::milliseconds>(time.elapsed());
}

void world::append(std::int32_t partition, std::int64_t count) {
  auto& log = topic.log(partition);
  for (; topic.exists && count > 0; --count) {
    const bool is_control_record = time.one_in(8);
    log.records.push_back({records.add(partition, is_control_record), wall_clock(), is_control_record});
  }
  notes.trace("t[{}] ends at {}", partition, log.end());
  wake_fetchers();
}

void world::wake_fetchers() {
  for (const auto& [id, wake] : fetchers)
    wake();
}

void world::expel(const model_client& client, duration delay) {
  for (const auto partition : group.expel(client, delay))
    note_unclean_end(partition);
}

void world::note_unclean_end(std::int32_t partition) {
  auto lowest = topic.committed(partition).value;
  auto highest = lowest;
  for (const auto& [target, position] : commits_under_way)
    if (target == partition)
      std::tie(lowest, highest) = std::pair{std::min(lowest, position), std::max(highest, position)};
  records.note_unclean_end(partition, lowest, highest);
}

} // namespace weir::test::simulated
