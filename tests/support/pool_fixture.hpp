// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fixture.hpp"

#include <weir/weir.hpp>

namespace weir::test {

/// A fixture for pools, which notes the records that their handlers finish.
struct pool_fixture : fixture {
  using fixture::fixture;

  /// The key of the record at an offset is that offset modulo `keys`.
  void make_keyed(std::int32_t partitions, int count, int keys, const std::string& value = "value") {
    make_topic(partitions);
    std::vector<input> records;
    records.reserve(static_cast<std::size_t>(count) * static_cast<std::size_t>(partitions));
    for (int i = 0; i < count * partitions; ++i)
      records.push_back({value, std::to_string(i / partitions % keys), i % partitions});
    kafka.produce(topic, records);
  }

  template <class Handler>
  auto make_pool(Handler handler) {
    return must(spawn_pool<std::string, std::string>(system, settings, std::move(handler)));
  }

  text_consumer feed(const auto& target) {
    auto spawned = must(try_spawn());
    target.read(spawned);
    return spawned;
  }

  void note(const std::string& sequence, const text_record& next) {
    const std::scoped_lock lock{mutex};
    seen[sequence].push_back(next.offset.value);
    ++handled;
  }

  /// A handler that finishes each record, and notes it under its partition and key.
  verdict finish(const text_record& next) {
    note(std::to_string(next.partition) + ' ' + next.key.value_or(""), next);
    return verdict::done();
  }

  /// Whether `finish` has had this many records, each once and in the order of its key.
  judgement has_finished_once_in_order(int count) {
    const std::scoped_lock lock{mutex};
    for (const auto& [sequence, order] : seen)
      if (const auto wrong = std::ranges::adjacent_find(order, std::greater_equal{}); wrong != order.end())
        return judge(false, sequence + " has " + std::to_string(wrong[1]) + " after " + std::to_string(wrong[0]));
    return judge(handled == count, std::to_string(handled) + " records are finished");
  }

  /// Takes as long as a slow call does.
  static void work_for(std::chrono::milliseconds span) { std::this_thread::sleep_for(span); }

  pool_options settings{.workers = 8, .logger = log.logger()};
  std::mutex mutex;
  std::map<std::string, offsets> seen;
  std::atomic<int> handled = 0;
};

} // namespace weir::test
