// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/protocol/detail/record_block.hpp>
#include <weir/protocol/status.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/base/waker.hpp>

namespace weir::detail::kafka {

/// The sizes that a fetcher keeps to.
struct fetch_limits {
  std::size_t budget = 0;      ///< The bytes of records that may be held, by the fetcher and its caller together.
  std::size_t batch_size = 0;  ///< The most records in a block.
  std::size_t batch_bytes = 0; ///< The most bytes in a block.
  std::size_t allowance = 0;   ///< The part of the memory budget that is kept for fetches which are not taken yet.
};

/// What a fetch has found in one partition.
enum class fetch_outcome : std::uint8_t {
  records,      ///< There may be none, if only the position has moved.
  end,          ///< Kafka has said that there is nothing to read from `next` on, for now.
  out_of_range, ///< The log does not have `next`. The partition has stopped.
  truncated,    ///< The log has lost its records from `next` on, and may have others there. The partition has stopped.
  replaced,     ///< The topic was deleted and created again. The partition has stopped.
  unsupported,  ///< This fetcher cannot read from `next` on, but librdkafka's can. The partition has stopped.
  out_of_order, ///< A record at `next` follows one with that offset or a later one, so one of the two is damaged.
  denied,       ///< The user may not read the topic. The fetcher tries again by itself.
  unreadable,   ///< Data at `next` is damaged, and may have been passed over.
  trouble,      ///< The fetcher tries again by itself.
};

/// The next block of records of one partition, or a problem in fetching it.
struct fetched {
  topic_partition source;
  fetch_outcome outcome = fetch_outcome::records;
  record_block records;
  offset next;
  std::string problem;
  offset log_end = no_offset; ///< The end of the log when the records were fetched, if the fetcher says.
};

/// Says which partitions the caller of `fetcher::take` has a use for. This base class wants all of them.
class fetch_demand {
public:
  virtual ~fetch_demand() = default;

  /// False if no partition has credit, which saves asking for each.
  [[nodiscard]] virtual bool wants_any() const { return true; }

  /// The number of blocks that the partition has credit for.
  [[nodiscard]] virtual std::size_t blocks_wanted(const topic_partition& /*source*/) const { return SIZE_MAX; }

  /// Whether the partition's receivers are idle, and could take its records right now.
  [[nodiscard]] virtual bool is_awaited(const topic_partition& /*source*/) const { return true; }
};

/// The client that fetches. It knows nothing of groups: each partition starts at a number and stops on request.
/// Its destructor may block.
class fetcher {
public:
  virtual ~fetcher() = default;

  virtual void start(const topic_partition& source, offset from) = 0;

  /// No later `take` has anything of this partition from before the call.
  virtual void stop(const topic_partition& source) = 0;

  /// Stops a partition that is likely to start again. The fetcher may keep what it has, for a start at the same offset.
  virtual void pause(const topic_partition& source) { stop(source); }

  /// Gives what has been fetched, as far as the budget allows beside the `held` bytes. It may ignore `demand`.
  virtual std::vector<fetched> take(std::size_t held, const fetch_demand& demand) = 0;

  /// Whether the partition waits for the caller of `take`, and not for Kafka.
  [[nodiscard]] virtual bool is_held_back(const topic_partition& /*source*/) const { return false; }

  /// Call this a few times a second. Fails after a fatal error of the client.
  virtual expected<void> serve() = 0;

  /// The end of the log as the last fetch saw it, open transactions included, or `no_offset` if that fetch failed.
  [[nodiscard]] virtual offset known_end(const topic_partition& source) const = 0;

  /// Adds this client's counts of fetches and connections to `status`.
  virtual void add_figures(consumer_status& status) const = 0;

  /// The last trouble with a connection, until some fetch succeeds.
  [[nodiscard]] virtual std::string connection_problem() const = 0;
};

} // namespace weir::detail::kafka
