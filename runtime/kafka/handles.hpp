// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/error.hpp>
#include <weir/runtime/kafka/types.hpp>

#include <librdkafka/rdkafka.h>

#include <span>
#include <stop_token>

/// Owners of librdkafka's C handles. Only the sources in this folder include this header.
namespace weir::detail::kafka {

/// The deleter of the `unique_ptr`s that own librdkafka's handles.
template <auto Destroy>
struct destroyer {
  void operator()(auto* handle) const { Destroy(handle); }
};

/// librdkafka waits for a client's callbacks when it destroys it, so one that waits for a token is first told to stop.
struct client_destroyer {
  std::stop_source closing{std::nostopstate};

  void operator()(rd_kafka_t* client) const {
    std::stop_source{closing}.request_stop();
    rd_kafka_destroy(client);
  }
};

using client_ptr = std::unique_ptr<rd_kafka_t, client_destroyer>;
using conf_ptr = std::unique_ptr<rd_kafka_conf_t, destroyer<rd_kafka_conf_destroy>>;
using error_ptr = std::unique_ptr<rd_kafka_error_t, destroyer<rd_kafka_error_destroy>>;
using event_ptr = std::unique_ptr<rd_kafka_event_t, destroyer<rd_kafka_event_destroy>>;
using list_ptr = std::unique_ptr<rd_kafka_topic_partition_list_t, destroyer<rd_kafka_topic_partition_list_destroy>>;
using message_ptr = std::unique_ptr<rd_kafka_message_t, destroyer<rd_kafka_message_destroy>>;
using metadata_ptr = std::unique_ptr<const rd_kafka_metadata_t, destroyer<rd_kafka_metadata_destroy>>;
using queue_ptr = std::unique_ptr<rd_kafka_queue_t, destroyer<rd_kafka_queue_destroy>>;
using topic_ptr = std::unique_ptr<rd_kafka_topic_t, destroyer<rd_kafka_topic_destroy>>;

expected<conf_ptr> make_conf(const property_map& properties);

/// Gives a short value.
std::string read_conf(const rd_kafka_conf_t* conf, const char* name);

expected<client_ptr> make_client(rd_kafka_type_t type, conf_ptr conf);

/// Gives every entry the offset `position`.
list_ptr make_list(const partition_list& sources, std::int64_t position = RD_KAFKA_OFFSET_INVALID);

list_ptr make_commit_list(const commit_map& commits);

template <class T>
std::span<T> items(T* first, int count) {
  return {first, static_cast<std::size_t>(count)};
}

inline std::span<rd_kafka_topic_partition_t> items(const rd_kafka_topic_partition_list_t& list) {
  return items(list.elems, list.cnt);
}

inline topic_partition source_of(const rd_kafka_topic_partition_t& entry) {
  return {entry.topic, entry.partition};
}

int to_timeout(std::chrono::milliseconds timeout);

} // namespace weir::detail::kafka
