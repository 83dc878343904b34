// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/fetch/fetch_buffer.hpp>

#include <utility>

namespace weir::detail::kafka {

namespace {

std::optional<std::string_view> view(const void* bytes, std::size_t size) {
  if (!bytes)
    return std::nullopt;
  return std::string_view{static_cast<const char*>(bytes), size};
}

/// Returns false if the headers are damaged.
bool pack_headers(const rd_kafka_message_t& message, std::string& packed) {
  rd_kafka_headers_t* headers = nullptr;
  if (const auto code = rd_kafka_message_headers(&message, &headers))
    return code == RD_KAFKA_RESP_ERR__NOENT;
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  for (std::size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i)
    pack_header(packed, name, view(value, size));
  return true;
}

fetch_outcome outcome_of(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__PARTITION_EOF:
      return fetch_outcome::end;
    case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
      return fetch_outcome::out_of_range;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
      return fetch_outcome::denied;
    case RD_KAFKA_RESP_ERR_INVALID_MSG: // The broker itself cannot read its log.
    case RD_KAFKA_RESP_ERR__BAD_MSG:
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return fetch_outcome::unreadable;
    default:
      return fetch_outcome::trouble;
  }
}

} // namespace

std::vector<fetched> fetch_buffer::drain(rd_kafka_t* client, rd_kafka_queue_t* queue, std::size_t held) {
  held_ = held;
  if (held_ >= budget_)
    return {};
  std::pair context{this, client};
  const auto on_message = [](rd_kafka_message_t* message, void* opaque) {
    const auto [self, owner] = *static_cast<decltype(context)*>(opaque);
    self->add(*message);
    if (self->held_ >= self->budget_)
      rd_kafka_yield(owner); // The rest goes back to the head of the queue.
  };
  // This call takes the queue's lock once, and frees each record while it is still in the cache.
  rd_kafka_consume_callback_queue(queue, 0, on_message, &context);
  seal();
  previous_ = no_offset;
  return std::exchange(staged_, {});
}

void fetch_buffer::add(const rd_kafka_message_t& message) {
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR) {
    add_error(message);
    return;
  }
  const offset at{message.offset};
  const bool is_same_source = message.rkt == block_topic_ && message.partition == block_source_.partition;
  if (is_same_source && previous_ != no_offset && at <= previous_) {
    add_event(message, fetch_outcome::out_of_order, at, "");
    return;
  }
  headers_.clear();
  if (!pack_headers(message, headers_)) {
    add_event(message, fetch_outcome::unreadable, at, "its headers are damaged, or more than 100,000");
    return;
  }
  const auto size = message.key_len + message.len + headers_.size();
  if (!is_same_source || block_.bytes().size() + size > block_bytes_)
    seal();
  if (block_.empty()) {
    block_topic_ = message.rkt;
    block_source_ = {rd_kafka_topic_name(message.rkt), message.partition};
  }
  previous_ = at;
  block_epoch_ = epochs_.of(message);
  block_.append({at, rd_kafka_message_timestamp(&message, nullptr), view(message.key, message.key_len),
                 view(message.payload, message.len), headers_});
  if (block_.size() >= block_size_)
    seal();
}

void fetch_buffer::add_error(const rd_kafka_message_t& message) {
  const auto* text = rd_kafka_message_errstr(&message);
  const auto outcome = outcome_of(message.err);
  if (const auto point = outcome == fetch_outcome::out_of_range ? point_of_divergence(text) : std::nullopt)
    add_event(message, fetch_outcome::truncated, *point, text);
  else
    add_event(message, outcome, {message.offset}, text);
}

void fetch_buffer::add_event(const rd_kafka_message_t& message, fetch_outcome outcome, offset next, const char* text) {
  seal();
  previous_ = no_offset;
  topic_partition source{message.rkt ? rd_kafka_topic_name(message.rkt) : "", message.partition};
  if (outcome == fetch_outcome::truncated || outcome == fetch_outcome::out_of_range)
    epochs_.forget(source);
  stage({std::move(source), outcome, {}, next, text});
}

void fetch_buffer::seal() {
  if (block_.empty())
    return;
  epochs_.note(block_source_, block_.last() + 1, block_epoch_);
  stage({block_source_, fetch_outcome::records, block_, block_.last() + 1, {}}); // The copy has no spare capacity.
  if (block_.footprint() > 4 * block_bytes_) // One huge record must not leave the buffer large for good.
    std::exchange(block_, {}).clear();
  block_.clear();
}

void fetch_buffer::stage(fetched next) {
  held_ += next.records.footprint();
  staged_.push_back(std::move(next));
}

} // namespace weir::detail::kafka
