// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "broker/cluster.hpp"
#include "support/checks.hpp"

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::test::scripted {

using outcome = detail::kafka::fetch_outcome;

/// What `take` has given for one partition.
struct progress {
  struct problem {
    outcome kind;
    std::int64_t at;
    std::string text;
  };

  offsets records;
  std::int64_t position = 0;
  std::int64_t end = -1; ///< From the last outcome `end`.
  std::vector<problem> problems;
  bool is_running = false;
  std::size_t credit = SIZE_MAX; ///< In blocks.
  std::int64_t credited_to = -1; ///< After the last block that had credit.

  [[nodiscard]] std::size_t count(outcome kind) const;
};

/// A direct fetcher on a cluster of its own, which begins with the brokers 1 and 2. Broker 1 leads the two partitions
/// of `orders` and the one of `other`. Each `take` is checked against the fetcher's contract, and each request against
/// the protocol.
class reader : detail::kafka::fetch_demand {
public:
  using condition = std::function<bool()>;

  reader();
  reader(const reader&) = delete;
  reader& operator=(const reader&) = delete;
  ~reader() override;

  const topic_partition first{"orders", 0};
  const topic_partition second{"orders", 1};
  const topic_partition other{"other", 0};

  cluster kafka;
  const std::uint16_t port_1 = kafka.place_broker(1);
  const std::uint16_t port_2 = kafka.place_broker(2);

  /// The first call of `client` or `start` reads these two.
  consumer_options options;
  detail::kafka::fetch_limits limits{56U << 20U, 500, 1U << 20U, 4U << 20U};

  std::size_t held = 0; ///< What `take` is told.
  std::map<topic_partition, progress> seen;

  detail::kafka::fetcher& client();

  /// Makes this one of 64 fetchers, which then has about 256 KiB for responses, and as much again for blocks.
  void use_little_memory();

  /// Without an offset, the partition goes on at its position.
  void start(const topic_partition& source, std::optional<std::int64_t> from = {});
  void stop(const topic_partition& source);
  void pause(const topic_partition& source);

  void append(const topic_partition& source, const new_batches& wanted = {});
  void elect(const topic_partition& source, std::int32_t leader, std::int64_t kept = INT64_MAX);

  /// Changes the partition's entry in each response of this kind that has one.
  void on_partition(api key, const topic_partition& source, std::function<void(response::partition&)> change);

  /// Takes once. It does not serve the fetcher, so nothing passes that would need the poller's next tick.
  void take();

  /// Takes until the condition is true. If it never is, the result describes what was seen.
  judgement take_until(const condition& is_done);

  /// Takes for a time in which the fetcher could send many requests.
  void take_for(std::chrono::milliseconds span);

  /// Takes until the brokers have had this many more requests of the kind.
  judgement take_during(api key, std::size_t requests);

  /// Takes up to the position `end`. Passes if the partition's records so far are exactly those from 0 to there.
  judgement reads_to(const topic_partition& source, std::int64_t end);

  /// Takes until the partition has had this outcome. Passes if it names the offset `at`.
  judgement meets(const topic_partition& source, outcome kind, std::int64_t at);

  /// The requests of this kind that have asked for the partition.
  [[nodiscard]] std::vector<request> requests_for(api key, const topic_partition& source) const;

  /// The fetcher's connection problem, and then the partition's own.
  std::string problems_of(const topic_partition& source);

  /// Waits a moment for the fetcher's waker. Returns whether it was called since the last `take`.
  bool await_wakeup();

private:
  [[nodiscard]] std::size_t blocks_wanted(const topic_partition& source) const override;
  [[nodiscard]] bool is_awaited(const topic_partition& source) const override { return blocks_wanted(source) > 0; }
  void accept(const detail::kafka::fetched& next);
  std::int64_t end_of_batch(const topic_partition& source, std::int64_t at);
  std::string describe();

  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
  std::shared_ptr<detail::waker> wakeup_ = std::make_shared<detail::waker>();
  std::unique_ptr<detail::kafka::fetcher> client_;
};

std::string address_of(std::uint16_t port);

} // namespace weir::test::scripted

#define TAKE_UNTIL(from, ...) BOOST_REQUIRE((from).take_until([&] { return __VA_ARGS__; }))
