// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/offsets/start_plan.hpp>
#include <weir/runtime/time.hpp>

struct rd_kafka_s;

namespace weir::detail::kafka {

class client_log;

struct partition_layout {
  bool has_leader = false;
  std::vector<std::int32_t> replicas; ///< The ids of their brokers.
  std::int32_t in_sync = 0;
};

struct topic_layout {
  std::optional<error> problem; ///< The topic is missing or may not be read.
  std::vector<partition_layout> partitions;
};

using topic_map = std::map<std::string, topic_layout>;

/// The questions that Weir asks Kafka. Each call blocks, for at most about the timeout, and any thread may make it.
class cluster {
public:
  cluster(rd_kafka_s* client, client_log& log, cluster_memo& memo, milliseconds timeout)
      : client_{client}, log_{&log}, memo_{&memo}, timeout_{timeout} {}

  /// Waits for a new client's first connection. A refused certificate or login ends the wait early.
  [[nodiscard]] expected<broker_list> reach() const;

  /// The topics of a selection. A named one that does not exist has a `problem`.
  [[nodiscard]] expected<topic_map> topics(const selection& reads) const;

  /// Gives `min.insync.replicas` of those topics that Kafka lets this client describe.
  [[nodiscard]] std::map<std::string, std::int64_t> least_in_sync(const std::vector<std::string>& topics) const;

  /// These fail unless Kafka answers for every partition.
  [[nodiscard]] expected<offset_map> ends(const partition_list& sources) const;
  [[nodiscard]] expected<log_bounds> bounds(const partition_list& sources) const { return bounds(sources, sources); }
  [[nodiscard]] expected<log_bounds> bounds(const partition_list& sources, const partition_list& with_ends) const;
  [[nodiscard]] expected<offset_map> first_at(const partition_list& sources, timestamp time) const;

  /// Leaves out partitions that have no commit.
  [[nodiscard]] expected<commit_map> committed(const partition_list& sources) const;

  /// Fails with `errc::commit_failed` if trying again may help, and with `errc::client_failed` if not.
  [[nodiscard]] expected<void> commit(const commit_map& commits) const;

private:
  [[nodiscard]] expected<broker_list> describe(bool all, const char* topic, topic_map& found) const;
  [[nodiscard]] expected<offset_map> list_offsets(const partition_list& sources, std::int64_t query) const;
  [[nodiscard]] error explain(int code, const std::string& doing) const;

  rd_kafka_s* client_;
  client_log* log_;
  cluster_memo* memo_;
  milliseconds timeout_;
};

/// Why a partition cannot be read at present, if it cannot.
std::optional<error> find_obstacle(const topic_map& topics, const topic_partition& source);

} // namespace weir::detail::kafka
