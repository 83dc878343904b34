// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/kafka/topic_config.hpp>

namespace weir::detail {

/// librdkafka's `batch.size`.
inline constexpr std::int64_t default_batch_bytes = 1'000'000;

/// Java's `batch.size`, which serves where Kafka does not tell a topic's limit.
inline constexpr std::int64_t cautious_batch_bytes = 16'384;

inline std::optional<std::int64_t> configured_batch_bytes(const producer_settings& options) {
  const auto given = parse_integer(options.connection.property("batch.size"));
  return given ? std::optional{*given} : std::nullopt;
}

/// Which records a topic is known to take, from its settings and from what it has taken. Kafka alone judges the others.
class topic_limits {
public:
  explicit topic_limits(const kafka::topic_config& config) : known_{config} {
    // A record may wait before it is sent, and the broker has a clock of its own.
    known_.max_past -= clock_slack;
    known_.max_future -= clock_slack;
  }

  /// Gives cautious limits for a topic whose settings Kafka does not tell.
  static topic_limits presumed(std::int64_t max_batch_bytes) {
    return topic_limits{{max_batch_bytes, true, 2 * clock_slack, 2 * clock_slack}};
  }

  [[nodiscard]] bool covers(const raw_record& next, timestamp now) const {
    if ((known_.needs_keys && !next.key) || batch_bytes_of(next) > known_.max_batch_bytes)
      return false;
    return next.timestamp == -1 || (age_of(next, now) <= known_.max_past && -age_of(next, now) <= known_.max_future);
  }

  /// Extends the limits to cover a record that the topic has taken.
  void widen(const raw_record& next, timestamp now) {
    known_.needs_keys = known_.needs_keys && next.key.has_value();
    known_.max_batch_bytes = std::max(known_.max_batch_bytes, batch_bytes_of(next));
    if (next.timestamp == -1)
      return;
    known_.max_past = std::max(known_.max_past, age_of(next, now) + step);
    known_.max_future = std::max(known_.max_future, -age_of(next, now) + step);
  }

private:
  static constexpr milliseconds clock_slack{60'000};
  /// A margin for `widen`. Without it, each of a run of records with the same or rising timestamps would be sent alone.
  static constexpr milliseconds step{1000};

  static std::int64_t batch_bytes_of(const raw_record& next) {
    constexpr std::int64_t max_overhead = 100; // Of a batch with one record.
    return max_overhead + std::ssize(next.key.value_or("")) + std::ssize(next.value.value_or("")) +
           std::ssize(next.headers);
  }

  static milliseconds age_of(const raw_record& next, timestamp now) {
    return now.time_since_epoch() - milliseconds{std::clamp(next.timestamp, INT64_MIN / 2, INT64_MAX / 2)};
  }

  kafka::topic_config known_;
};

} // namespace weir::detail
