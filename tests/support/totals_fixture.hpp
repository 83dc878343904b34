// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fixture.hpp"
#include "process.hpp"

#include <weir/actors/checkpoints.hpp>
#include <weir/actors/region.hpp>

#include <atomic>
#include <future>

namespace weir::test {

using amount = record<std::string, std::int64_t>;
using amounts = output<std::string, std::int64_t>;
using totals = std::map<std::string, std::int64_t>;

std::string int64_bytes(std::int64_t value);

inline void add_up(const amount& next, std::int64_t& total, amounts& out) {
  out.emit(next.key, total += next.value.value_or(0));
}

/// A topic of amounts for 12 keys, and a store for a region that sums them.
struct totals_fixture : fixture {
  explicit totals_fixture(property_map producer = {});

  /// Adds records with the next whole numbers as their values.
  void feed(std::int64_t count);
  /// A region of one stage, `totals`, which writes to `output` if that is set.
  template <class Handler>
  expected<region_consumer> try_totals(Handler handler) {
    const region graph{settings};
    const auto sums = graph.input<std::string, std::int64_t>().per_key<std::int64_t>({"totals"}, std::move(handler));
    if (!output.empty())
      sums.to_topic(output);
    return spawn_region(system, options, graph);
  }
  region_consumer spawn_totals() { return must(try_totals(add_up)); }
  /// The words that start the example `totals` on the same topic, group and store.
  [[nodiscard]] std::vector<std::string> totals_command(const std::vector<std::string>& more = {}) const;

  [[nodiscard]] checkpoints open_store() const { return must(checkpoints::open(settings.store, settings.name)); }
  /// The sum of the partitions' offsets in their last checkpoints.
  [[nodiscard]] std::int64_t checkpointed() const;
  /// Waits until each partition has a checkpoint past what has been fed by now.
  void await_progress() const;
  /// A stage's states in the last checkpoints, summed by key.
  [[nodiscard]] totals stored(const std::string& stage = "totals") const;
  /// Waits until the store has all that was fed, and compares the totals, and `output` if that is set.
  void check_exact();

  scratch_dir files;
  region_options settings{.store = files.path() + "/store.db", .checkpoint_period = 50ms, .reset_backoff = 5ms};
  std::string output;
  std::atomic<std::int64_t> fed = 0;
  totals wanted;
  std::map<std::string, offsets> running_totals;
};

/// Feeds all the time. Nothing else may use the fixture's broker meanwhile.
class steady_feed {
public:
  explicit steady_feed(totals_fixture& target)
      : running_{std::async(std::launch::async, [this, &target] {
          while (!eventually([this] { return stopping_.load(); }, 10ms))
            target.feed(24);
        })} {}
  steady_feed(const steady_feed&) = delete;
  steady_feed& operator=(const steady_feed&) = delete;
  ~steady_feed() { stopping_ = true; }

private:
  std::atomic<bool> stopping_ = false;
  std::future<void> running_;
};

} // namespace weir::test
