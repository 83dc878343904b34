// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/protocol/error.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/kafka/types.hpp>

#include <functional>
#include <memory>
#include <set>

struct rd_kafka_s;

namespace weir::detail::kafka {

class client_log;

/// What Kafka's metadata says about one partition.
struct partition_layout {
  bool has_leader = false;
  std::vector<std::int32_t> replicas; ///< The ids of their brokers.
  std::vector<std::int32_t> in_sync;
  std::int32_t leader = -1;
};

/// What Kafka's metadata says about one topic.
struct topic_layout {
  std::optional<error> problem; ///< The topic is missing or may not be read.
  std::vector<partition_layout> partitions;
};

using topic_map = std::map<std::string, topic_layout>;

/// Kafka's ids of topics, by name, in the form that its tools print.
using topic_id_map = std::map<std::string, std::string>;

using time_map = std::map<topic_partition, timestamp>;

/// The questions that Weir asks Kafka. Each call blocks, for at most about `broker_timeout`, and any thread may make
/// it. A missing right fails a call with `errc::denied`.
class cluster_api {
public:
  virtual ~cluster_api() = default;

  /// Waits for a new client's first connection. A refused certificate or login ends the wait early. `reads` only
  /// spares Kafka a list of all topics.
  [[nodiscard]] virtual expected<broker_list> reach(const selection& reads) const = 0;

  /// The topics of a selection. A named one that does not exist has a `problem`.
  [[nodiscard]] virtual expected<topic_map> topics(const selection& reads) const = 0;

  /// Gives the ids of topics: none before librdkafka 2.3 or Kafka 2.8, and none for a topic that has a `problem` or no
  /// leader.
  [[nodiscard]] virtual expected<topic_id_map> topic_ids(const topic_map& topics) const = 0;

  /// Gives `min.insync.replicas` of those topics that Kafka lets this client describe.
  [[nodiscard]] virtual std::map<std::string, std::int64_t>
  min_in_sync(const std::vector<std::string>& topics) const = 0;

  /// The calls that list offsets fail unless Kafka answers for every partition. `first_at` gives `no_offset` where no
  /// record is that new.
  [[nodiscard]] virtual expected<offset_map> beginnings(const partition_list& sources) const = 0;
  [[nodiscard]] virtual expected<offset_map> ends(const partition_list& sources) const = 0;
  [[nodiscard]] virtual expected<offset_map> first_at(const partition_list& sources, timestamp time) const = 0;

  /// Looks up a different time in each partition. By default, it calls `first_at` once for each.
  [[nodiscard]] virtual expected<offset_map> first_at_each(const time_map& times) const;

  /// Gives the group's commits, and leaves out partitions that have none.
  [[nodiscard]] virtual expected<commit_map> committed(const partition_list& sources) const = 0;

  /// Commits offsets. Fails with `errc::commit_failed` if trying again may help, and with `errc::record_too_large`
  /// if the metadata is too long. Any of the commits may have been
  /// stored all the same.
  [[nodiscard]] virtual expected<void> commit(const commit_map& commits) const = 0;

  /// The wall clock, by which records get their timestamps.
  [[nodiscard]] virtual timestamp now() const = 0;
};

/// A `cluster_api` that a job on a side thread can take along by value.
class cluster {
public:
  explicit cluster(std::shared_ptr<const cluster_api> api) : api_{std::move(api)} {}

  /// Asks through a librdkafka client, which must outlive the calls.
  cluster(rd_kafka_s* client, client_log& log, cluster_memo& memo, milliseconds timeout);

  /// The result commits only what the group of `fence` has accepted from its member just before.
  [[nodiscard]] cluster fenced_by(const cluster& fence) const {
    auto result = *this;
    result.fence_ = fence.api_;
    return result;
  }

  [[nodiscard]] expected<broker_list> reach(const selection& reads = {}) const { return api_->reach(reads); }
  [[nodiscard]] expected<topic_map> topics(const selection& reads) const { return api_->topics(reads); }
  [[nodiscard]] expected<topic_id_map> topic_ids(const topic_map& topics) const { return api_->topic_ids(topics); }

  [[nodiscard]] std::map<std::string, std::int64_t> min_in_sync(const std::vector<std::string>& topics) const {
    return api_->min_in_sync(topics);
  }

  /// The following calls ask Kafka nothing if the list is empty.
  [[nodiscard]] expected<offset_map> ends(const partition_list& sources) const;
  [[nodiscard]] expected<log_bounds> bounds(const partition_list& sources) const { return bounds(sources, sources); }
  [[nodiscard]] expected<log_bounds> bounds(const partition_list& sources, const partition_list& with_ends) const;
  [[nodiscard]] expected<offset_map> first_at(const partition_list& sources, timestamp time) const;
  [[nodiscard]] expected<offset_map> first_at_each(const time_map& times) const;
  [[nodiscard]] expected<commit_map> committed(const partition_list& sources) const;
  [[nodiscard]] expected<void> commit(const commit_map& commits) const;

  [[nodiscard]] timestamp now() const { return api_->now(); }

private:
  std::shared_ptr<const cluster_api> api_;
  std::shared_ptr<const cluster_api> fence_;
};

/// Why a partition cannot be read at present, if it cannot.
std::optional<error> find_obstacle(const topic_map& topics, const topic_partition& source);

/// Fails if the topic is there, and has too few partitions for the buckets.
expected<void> check_layout(const bucket_shares& buckets, const std::string& topic, const topic_layout& found);

/// Whether a right on the group is missing, as opposed to one on a topic.
bool is_group_denial(const error& reason);

/// Keeps a denied topic from failing a request for the others. It makes the attempt for all topics, and after a denial
/// for each half of them. Gives the error of each topic that has failed.
std::map<std::string, error> try_by_topic(const std::set<std::string>& topics,
                                          const std::function<expected<void>(const std::set<std::string>&)>& attempt);

template <class Value>
std::set<std::string> topics_of(const std::map<topic_partition, Value>& entries) {
  std::set<std::string> topics;
  for (const auto& [source, value] : entries)
    topics.insert(topics.end(), source.topic);
  return topics;
}

/// The entries of those topics.
template <class Value>
std::map<topic_partition, Value> of_topics(std::map<topic_partition, Value> entries,
                                           const std::set<std::string>& topics) {
  std::erase_if(entries, [&topics](const auto& entry) { return !topics.contains(entry.first.topic); });
  return entries;
}

} // namespace weir::detail::kafka
