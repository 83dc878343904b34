// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/offsets/start_plan.hpp>
#include <weir/runtime/time.hpp>

struct rd_kafka_s;

namespace weir::detail::kafka {

class client_log;

struct topic_layout {
  std::optional<error> problem; ///< The topic is missing or may not be read.
  std::vector<bool> has_leader; ///< For each partition.
};

using topic_map = std::map<std::string, topic_layout>;

/// The questions that Weir asks Kafka. Each call blocks, for at most about the timeout, and any thread may make it.
class cluster {
public:
  cluster(rd_kafka_s* client, client_log& log, milliseconds timeout) : client_{client}, log_{&log}, timeout_{timeout} {}

  /// The topics that `options` selects. A listed one that does not exist has a `problem`.
  [[nodiscard]] expected<topic_map> topics(const settings& options) const;

  /// These three fail unless Kafka answers for every partition.
  [[nodiscard]] expected<offset_map> ends(const partition_list& sources) const;
  [[nodiscard]] expected<log_bounds> bounds(const partition_list& sources) const;
  [[nodiscard]] expected<offset_map> first_at(const partition_list& sources, timestamp time) const;

  /// Leaves out partitions that have no commit.
  [[nodiscard]] expected<commit_map> committed(const partition_list& sources) const;

  /// Fails with `errc::commit_failed` if trying again may help, and with `errc::client_failed` if not.
  [[nodiscard]] expected<void> commit(const commit_map& commits) const;

private:
  [[nodiscard]] expected<void> describe(const std::string* topic, topic_map& found) const;
  [[nodiscard]] expected<offset_map> list_offsets(const partition_list& sources, std::int64_t query) const;
  [[nodiscard]] error explain(int code, const std::string& doing) const;

  rd_kafka_s* client_;
  client_log* log_;
  milliseconds timeout_;
};

/// Why a partition cannot be read at present, if it cannot.
std::optional<error> find_obstacle(const topic_map& topics, const topic_partition& source);

} // namespace weir::detail::kafka
