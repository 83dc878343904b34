// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "messages.hpp"
#include "partition_log.hpp"

namespace weir::test::scripted {

/// All that a cluster knows, and how Kafka would answer from it.
struct cluster_state {
  struct topic {
    topic_number id = 0;
    std::vector<partition_log> partitions;
  };

  std::string id = "first-cluster";
  std::map<std::int32_t, std::uint16_t> ports; ///< By broker.
  std::map<std::string, topic> topics;
  topic_number last_topic_id = 0;
  bool has_topic_ids = true;
  bool sends_unknown_tags = false;

  /// These go beyond Weir's versions, as a new Kafka's do.
  version_caps caps{{api::fetch, 18}, {api::metadata, 14}, {api::api_versions, 4}, {api::epoch_end, 5}};
  std::map<std::uint16_t, version_caps> caps_by_port; ///< For the ports that differ.

  /// Replaces any topic of that name.
  void create(const std::string& name, std::int32_t partitions = 1, std::int32_t leader = 1);

  partition_log& log(const topic_partition& source);

  /// Fills in the names of the topics that are given by id. Throws if a correct client would not send the request.
  void admit(request& asked) const;

  [[nodiscard]] response answer(const request& asked) const;

private:
  [[nodiscard]] const version_caps& caps_at(std::uint16_t port) const;
  [[nodiscard]] response::topic describe(const std::string& name) const;
  const partition_log* find_led(const request& asked, const request::partition& wanted, std::int16_t& error) const;
};

/// Whether Kafka sends this at once. Otherwise it waits for more records, up to the request's time.
bool is_complete(const request& asked, const response& answer);

} // namespace weir::test::scripted
