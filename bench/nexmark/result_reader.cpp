// SPDX-License-Identifier: Apache-2.0
#include "result_reader.hpp"

#include "../measure.hpp"
#include "../workload.hpp"
#include "topics.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench::nexmark {

result_reader::result_reader(const std::string& brokers, const std::string& topic, bool has_updates)
    : topic_{topic}, has_updates_{has_updates}, ends_(partition_count) {
  // librdkafka stops fetching for a second whenever its queue is full, which would count against the engine.
  auto conf = or_throw(detail::kafka::make_conf({{"bootstrap.servers", brokers},
                                                 {"group.id", fresh_group()},
                                                 {"isolation.level", "read_committed"},
                                                 {"enable.auto.commit", "false"},
                                                 {"enable.partition.eof", "true"},
                                                 {"auto.offset.reset", "earliest"},
                                                 {"fetch.wait.max.ms", "50"},
                                                 {"fetch.error.backoff.ms", "50"},
                                                 {"queued.min.messages", "10000000"},
                                                 {"queued.max.messages.kbytes", "2097151"},
                                                 {"log_level", "3"}}));
  client_ = or_throw(detail::kafka::make_client(RD_KAFKA_CONSUMER, std::move(conf)));
  rd_kafka_poll_set_consumer(client_.get());
  partition_list all;
  for (std::int32_t partition = 0; partition < partition_count; ++partition)
    all.push_back({topic, partition});
  rd_kafka_assign(client_.get(), detail::kafka::make_list(all, 0).get());
}

void result_reader::add(const rd_kafka_message_t& message) {
  const std::string_view key{static_cast<const char*>(message.key), message.key_len};
  const std::string_view value{static_cast<const char*>(message.payload), message.len};
  if (has_updates_) {
    if (const auto earlier = parts_.extract(std::string{key})) {
      --seen_.count;
      seen_.checksum -= earlier.mapped();
    }
    if (!message.payload)
      return;
    parts_.emplace(key, digest::part_of(key, value));
  }
  seen_.add(key, value);
}

bool result_reader::read_some() {
  int records = 0;
  while (records < 10'000) {
    const detail::kafka::message_ptr message{rd_kafka_consumer_poll(client_.get(), records == 0 ? 50 : 0)};
    if (!message)
      break;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      ends_.at(static_cast<std::size_t>(message->partition)) = message->offset;
    } else if (!message->err) {
      add(*message);
      ++records;
    }
  }
  return records > 0;
}

void result_reader::read_rest() {
  const auto begun = std::chrono::steady_clock::now();
  for (std::int32_t partition = 0; partition < partition_count; ++partition) {
    std::int64_t first = 0;
    std::int64_t end = 0;
    if (const auto code =
            rd_kafka_query_watermark_offsets(client_.get(), topic_.c_str(), partition, &first, &end, 60'000))
      throw std::runtime_error{fmt::format("cannot find the end of {}: {}", topic_, rd_kafka_err2str(code))};
    while (ends_.at(static_cast<std::size_t>(partition)) < end)
      if (!read_some() && seconds_since(begun) > 60)
        throw std::runtime_error{"cannot read to the end of " + topic_};
  }
}

} // namespace weir::bench::nexmark
