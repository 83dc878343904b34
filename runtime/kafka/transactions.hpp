// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>
#include <weir/runtime/kafka/transaction.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace weir::detail::kafka {

/// The transactional calls of one client, which this object must outlive.
class transactions {
public:
  explicit transactions(std::string id) : id_{std::move(id)} {}

  void install(rd_kafka_conf_t* conf);

  /// Carries out one step of a transaction, and blocks until Kafka has answered.
  expected<void> run(rd_kafka_t* client, const transaction_step& step, const std::string& group);

  /// Why the open transaction has failed. Gives nothing while a step runs.
  std::optional<error> failure(rd_kafka_t* client);

private:
  /// The client's callbacks. Each `opaque` is a `transactions`.
  static rd_kafka_resp_err_t on_new(rd_kafka_t* client, const rd_kafka_conf_t* conf, void* opaque, char* problem,
                                    std::size_t room);
  static rd_kafka_resp_err_t on_request_sent(rd_kafka_t* client, int socket, const char* broker, std::int32_t id,
                                             std::int16_t key, std::int16_t version, std::int32_t correlation,
                                             std::size_t size, void* opaque);

  expected<void> open(rd_kafka_t* client, milliseconds timeout);
  expected<void> offer(rd_kafka_t* client, const transaction_step& step, const std::string& group);
  expected<void> outcome_of(rd_kafka_error_t* raw, const std::string& doing) const;
  void drop_connections();

  std::string id_;
  std::mutex step_mutex_;
  std::atomic<bool> has_old_broker_ = false;
  std::mutex socket_mutex_;
  std::map<int, std::uint64_t> sockets_; ///< Descriptors and inodes, since a descriptor may be closed and used again.
};

} // namespace weir::detail::kafka
