// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>
#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail {

/// What a `stall_watch` needs of its poller.
class stall_effects {
public:
  virtual ~stall_effects() = default;

  /// The end of the log, as the partition's own fetch client knows it.
  [[nodiscard]] virtual offset known_end(const topic_partition& source) const = 0;

  /// Whether the partition is known to wait for something, such as the budget or a leader.
  [[nodiscard]] virtual bool is_stall_explained(const topic_partition& source) const = 0;

  virtual expected<std::unique_ptr<kafka::fetcher>> make_fetcher() = 0;

  /// Destroys a fetch client without blocking.
  virtual void discard(std::unique_ptr<kafka::fetcher> client) = 0;

  /// Moves the partition, and those that share its fetch client, to a new one.
  virtual void replace_fetcher(const topic_partition& source) = 0;
  virtual void report_damage(const topic_partition& source, const std::string& problem) = 0;
};

/// Finds out why a partition's fetches bring nothing, where librdkafka reports no error.
///
/// It asks Kafka for the end of the log, which shows an open transaction. If there should be records, a new client, the
/// probe, fetches that partition alone. If the probe gets none either, the broker cannot read its log. If it gets some,
/// the partition only waits behind others, or else its own client is stuck with the leader epoch of a deleted topic.
class stall_watch {
public:
  stall_watch(poller_context& context, stall_effects& effects) : context_{&context}, effects_{&effects} {}

  void note_start(const topic_partition& source) { fetching_[source] = {.silent_since = context_->now}; }
  void note_stop(const topic_partition& source);

  /// A fetch has brought records, or the end of the log.
  void note_progress(const topic_partition& source);

  /// Call this a few times a second.
  void step();

  [[nodiscard]] partition_list fetching() const;

  /// The first offset of the transaction that the partition waits for.
  [[nodiscard]] std::optional<offset> open_transaction(const topic_partition& source) const;

  /// Gives the probe's client, or null, so that the poller can close it.
  std::unique_ptr<kafka::fetcher> take_probe() { return std::move(probe_.client); }

private:
  struct fetch_state {
    instant silent_since;
    bool has_progressed = false;
    instant asked_at{};
    offset stable_end = no_offset; ///< The end that Kafka has given during this silence.
    bool is_behind_transaction = false;
  };

  struct probe {
    std::unique_ptr<kafka::fetcher> client;
    topic_partition source;
    instant begun;
    offset own_end;           ///< What the partition's own client knew at the beginning.
    instant answered = never; ///< When the probe got its first result.
    offset end = no_offset;   ///< The end that the probe knew then.
  };

  void look_up_ends();
  void note_ends(const offset_map& ends, instant asked_at);
  void begin_probe();
  void follow_probe();
  void end_probe(milliseconds pause);
  [[nodiscard]] bool is_probe_starved() const;
  [[nodiscard]] offset position_of(const topic_partition& source) const {
    return context_->records->find(source)->position();
  }

  poller_context* context_;
  stall_effects* effects_;
  std::map<topic_partition, fetch_state> fetching_;
  instant next_lookup_; ///< `never` while a lookup is under way.
  probe probe_;
  instant next_probe_;
};

} // namespace weir::detail
