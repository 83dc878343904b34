// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "blocks.hpp"

#include <weir/runtime/dispatch/dispatcher.hpp>

namespace weir::test {

/// A dispatcher whose effects are recorded for the test, and not carried out.
struct noted_dispatcher : detail::dispatch_effects {
  struct sending {
    detail::receiver_id receiver;
    detail::request_id number;
    detail::packed_batch batch;
  };

  explicit noted_dispatcher(const detail::dispatch_rules& limits = small_rules())
      : rules{limits}, records{limits, *this} {}

  void deliver(detail::receiver_id receiver, detail::request_id number, const detail::packed_batch& batch) override {
    sent.push_back({receiver, number, batch});
  }

  void start_fetching(const topic_partition& source, offset from) override {
    BOOST_REQUIRE(fetching.emplace(source.partition, from.value).second);
  }

  void pause_fetching(const topic_partition& source) override { BOOST_REQUIRE(fetching.erase(source.partition) == 1); }
  void stop_fetching(const topic_partition& source) override { fetching.erase(source.partition); }
  void settled(const topic_partition& /*source*/, const detail::settlement& /*result*/) override {}

  static topic_partition partition(std::int32_t number) { return {"t", number}; }

  /// Fetches the next records, if the partition is being fetched.
  void fetch(std::int32_t number, std::int64_t count) {
    if (!fetching.contains(number))
      return;
    const auto from = std::exchange(fetching[number], fetching[number] + count);
    records.accept(partition(number), block_of(range(from, from + count)), {from + count}, now);
  }

  detail::dispatch_rules rules;
  detail::dispatcher records;
  detail::instant now{1h};
  std::map<std::int32_t, std::int64_t> fetching;
  std::vector<sending> sent;
};

} // namespace weir::test
