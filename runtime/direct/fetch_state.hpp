// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/broker_fetcher.hpp>
#include <weir/runtime/direct/metadata_client.hpp>

namespace weir::detail::direct {

/// Decides which request goes to which broker, and turns the responses into arrivals. It has no socket, clock or lock.
/// Set the context's time before each event and each `step`, and let a `step` follow each change.
class fetch_state {
public:
  explicit fetch_state(fetch_context& context) : context_{&context}, metadata_{context} {}

  /// Gives the partition's position, which is made if there is none.
  fetch_position& position_of(const topic_partition& source);
  [[nodiscard]] const fetch_position* find(const topic_partition& source) const;
  void forget(const topic_partition& source);

  /// Sends what is due. Returns when time alone makes more due.
  instant step();

  /// False if a `step` would do nothing before the next event, which saves waking the thread that runs it.
  [[nodiscard]] bool could_send() const;

  /// See `transport_events`.
  void on_ready(connection_id link, const api_versions& offered);
  void on_response_size(connection_id link, std::size_t size);
  void on_response(connection_id link, const response_buffer& buffer, std::string_view body);
  void on_closed(connection_id link, const error& reason);

  [[nodiscard]] bool waits_for_its_turn(const topic_partition& source) const;
  [[nodiscard]] std::size_t open_connections() const;

private:
  broker_fetcher* broker_of(connection_id link);
  instant look_up();
  [[nodiscard]] instant refresh_due() const;
  std::vector<std::string> choose_topics(bool is_refresh);
  void apply(metadata_response answer);
  bool apply_topic(metadata_response::topic& topic, const std::map<std::int32_t, host_port>& addresses);
  void refuse_all(const std::string& reason);

  fetch_context* context_;
  metadata_client metadata_;
  std::map<std::int32_t, broker_fetcher> brokers_; ///< By id, since several may share an address.
  std::map<topic_partition, std::shared_ptr<fetch_position>> positions_;
  instant refreshed_at_; ///< When all topics were last asked for.
};

} // namespace weir::detail::direct
