// SPDX-License-Identifier: Apache-2.0
#include "timed/random_scenario.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

namespace weir::test::timed {

namespace {

/// A table may forget a delete once its history has passed. So this leaves out the older updates that come after that.
std::vector<entry> without_undone_deletes(const std::vector<entry>& updates, std::int64_t history) {
  std::vector<entry> kept;
  for (const auto& next : updates) {
    const auto is_forgotten = [&](const entry& old) {
      return old.key == next.key && !old.value && old.time > next.time &&
             old.time + history < std::ranges::max(kept, {}, &entry::time).time;
    };
    if (std::ranges::none_of(kept, is_forgotten))
      kept.push_back(next);
  }
  return kept;
}

/// All durations are a few milliseconds, so that records often fall on a bound or next to it.
class scenario_generator {
public:
  explicit scenario_generator(std::uint64_t seed) : random_{seed} {}

  /// The standard's distributions differ from one library to the next.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }

  scenario make(const std::vector<stage_kind>& kinds) {
    is_around_zero_ = once_in(3);
    partitions_ = between(1, 3);
    scenario plan{.stream = make_log("p"), .has_time_in_values = is_around_zero_};
    for (const auto kind : kinds)
      plan.stages.push_back(make_stage(kind, plan.stages.size()));
    return plan;
  }

private:
  bool once_in(std::int64_t count) { return between(1, count) == 1; }

  std::int64_t often_zero(std::int64_t high) { return once_in(3) ? 0 : between(1, high); }

  stage_plan make_stage(stage_kind kind, std::size_t index) {
    stage_plan next{.kind = kind, .is_variant = once_in(2), .grace = often_zero(6)};
    if (kind == stage_kind::windows) {
      next.second = between(1, 7);
      next.first = next.second + often_zero(2 * next.second);
      next.offset = once_in(3) ? between(-9, 9) : 0;
    } else if (kind == stage_kind::sessions) {
      next.first = between(1, 5);
    } else if (kind == stage_kind::timers) {
      next.first = once_in(2) ? 0 : between(1, 10);
    } else if (kind == stage_kind::rekey) {
      next.first = partitions_ = between(1, 3);
    } else if (kind == stage_kind::stream_join) {
      next.first = often_zero(6);
      next.second = often_zero(6);
    }
    // The name ranks before or after those of the first stream and of the rekey topics.
    if (kind == stage_kind::table_join || kind == stage_kind::stream_join || kind == stage_kind::merge)
      next.other = make_log((once_in(2) ? "e" : "x") + std::to_string(index));
    if (kind == stage_kind::table_join)
      for (auto& partition : next.other.partitions)
        partition = without_undone_deletes(partition, next.grace);
    return next;
  }

  topic_log make_log(const std::string& name) {
    topic_log log{name, often_zero(6)};
    for (std::int64_t partition = 0; partition < partitions_; ++partition)
      log.partitions.push_back(make_partition(static_cast<std::size_t>(partition)));
    return log;
  }

  std::vector<entry> make_partition(std::size_t partition) {
    std::vector<std::string> keys;
    for (std::string key = "a"; keys.size() < 2; ++key[0])
      if (partition_of(key, static_cast<std::size_t>(partitions_)) == partition)
        keys.push_back(key);
    std::vector<entry> entries;
    auto clock = is_around_zero_ ? between(-20, -15) : between(100, 105);
    for (auto count = between(8, 20); count > 0; --count) {
      clock += once_in(12) ? between(5, 12) : between(0, 3);
      auto& next = entries.emplace_back();
      next.time = clock - (once_in(4) ? between(1, 10) : 0);
      if (!once_in(8))
        next.key = keys[once_in(3) ? 1 : 0];
      // A record without a value has Kafka's timestamp.
      if (next.time < 0 || !once_in(next.key ? 8 : 2))
        next.value = static_cast<char>('A' + between(0, 25)) + (is_around_zero_ ? '/' + std::to_string(next.time) : "");
    }
    if (!once_in(6))
      entries.push_back({.key = {}, .time = is_around_zero_ ? 120 : 240, .value = {}});
    return entries;
  }

  std::mt19937_64 random_;
  bool is_around_zero_ = false;
  std::int64_t partitions_ = 1;
};

std::uint64_t number_in_environment(const char* name, std::uint64_t otherwise) {
  const auto* given = std::getenv(name); // NOLINT(concurrency-mt-unsafe)
  return given ? std::stoull(given) : otherwise;
}

} // namespace

scenario random_scenario(std::uint64_t seed, const std::vector<stage_kind>& kinds) {
  return scenario_generator{seed}.make(kinds);
}

scenario random_scenario(std::uint64_t seed) {
  scenario_generator generator{seed};
  std::vector<stage_kind> kinds(static_cast<std::size_t>(generator.between(2, 5)));
  for (auto& kind : kinds)
    kind = static_cast<stage_kind>(generator.between(0, static_cast<std::int64_t>(stage_kind::rekey)));
  return generator.make(kinds);
}

std::vector<std::uint64_t> scenario_seeds(std::size_t count) {
  std::vector<std::uint64_t> seeds(number_in_environment("WEIR_SCENARIOS", count));
  std::iota(seeds.begin(), seeds.end(), number_in_environment("WEIR_SEED", 1));
  return seeds;
}

} // namespace weir::test::timed
