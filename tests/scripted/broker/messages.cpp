// SPDX-License-Identifier: Apache-2.0
#include "messages.hpp"

#include "wire.hpp"

#include <algorithm>

namespace weir::test::scripted {

namespace {

bool is_flexible(const request& asked) {
  switch (asked.key) {
    case api::fetch:
      return asked.version >= 12;
    case api::metadata:
      return asked.version >= 9;
    case api::api_versions:
      return asked.version >= 3;
    case api::epoch_end:
      return asked.version >= 4;
  }
  throw std::runtime_error{"a request has the unknown key " + std::to_string(static_cast<int>(asked.key))};
}

/// The ids differ only in their last bytes, and begin with zeros, so only code that uses all 16 can tell them apart.
topic_number read_id(wire_reader& in) {
  if (in.number<std::int64_t>() != 0)
    throw std::runtime_error{"a request has a topic id that the cluster never gave"};
  return in.number<std::int64_t>();
}

void write_id(wire_writer& out, topic_number id) {
  out.int64(0);
  out.int64(id);
}

void read_partitions(wire_reader& in, request& asked) {
  const bool is_fetch = asked.key == api::fetch;
  for (auto topics = in.count(); topics > 0; --topics) {
    request::partition next;
    if (is_fetch && asked.version >= 13)
      next.id = read_id(in);
    else
      next.source.topic = in.text();
    for (auto left = in.count(); left > 0; --left) {
      next.source.partition = in.number<std::int32_t>();
      next.current_epoch = in.number<std::int32_t>();
      if (is_fetch)
        next.from = in.number<std::int64_t>();
      if (!is_fetch || asked.version >= 12)
        next.last_epoch = in.number<std::int32_t>();
      if (is_fetch) {
        next.log_start = in.number<std::int64_t>();
        next.max_bytes = in.number<std::int32_t>();
      }
      in.tags();
      asked.partitions.push_back(next);
    }
    in.tags();
  }
}

void read_fetch(wire_reader& in, request& asked) {
  if (asked.version < 15)
    asked.replica = in.number<std::int32_t>();
  asked.max_wait_ms = in.number<std::int32_t>();
  asked.min_bytes = in.number<std::int32_t>();
  asked.max_bytes = in.number<std::int32_t>();
  asked.is_read_committed = in.number<std::int8_t>() == 1;
  asked.session = in.number<std::int32_t>();
  asked.session_epoch = in.number<std::int32_t>();
  read_partitions(in, asked);
  if (in.count() != 0)
    throw std::runtime_error{"a fetch without a session has forgotten topics"};
  if (asked.version >= 11)
    asked.rack = in.text();
}

void read_metadata(wire_reader& in, request& asked) {
  auto left = in.count();
  asked.wants_all_topics = left < 0;
  for (; left > 0; --left) {
    if (asked.version >= 10 && read_id(in) != 0)
      throw std::runtime_error{"a Metadata request asks by id"};
    asked.topics.push_back(in.text());
    in.tags();
  }
  asked.may_create_topics = in.number<std::int8_t>() != 0;
  if (asked.version >= 8) // Whether to include the authorized operations of the cluster, and of the topics.
    in.bytes(asked.version <= 10 ? 2 : 1);
}

void write_versions(wire_writer& out, std::int16_t version, const response& answer) {
  out.int16(answer.error);
  out.count(answer.offered.size());
  for (const auto& [key, latest] : answer.offered) {
    out.int16(static_cast<std::int16_t>(key));
    out.int16(0);
    out.int16(latest);
    out.tags();
  }
  if (version >= 1)
    out.int32(answer.throttle_ms);
}

void write_leader(wire_writer& out, const response::partition& next) {
  out.int16(next.error);
  out.int32(next.source.partition);
  out.int32(next.leader);
  out.int32(next.epoch);
  for (int list = 0; list < 2; ++list) { // The replicas, and those in sync.
    out.count(1);
    out.int32(std::max(next.leader, 1));
  }
  out.count(0);
  out.tags();
}

void write_metadata(wire_writer& out, std::int16_t version, const response& answer) {
  out.int32(answer.throttle_ms);
  out.count(answer.ports.size());
  for (const auto& [id, port] : answer.ports) {
    out.int32(id);
    out.text("127.0.0.1");
    out.int32(port);
    out.null_text();
    out.tags();
  }
  out.text(answer.cluster_id);
  out.int32(1);
  out.count(answer.topics.size());
  for (const auto& topic : answer.topics) {
    out.int16(topic.error);
    out.text(topic.name);
    if (version >= 10)
      write_id(out, topic.id);
    out.int8(0);
    out.count(topic.partitions.size());
    for (const auto& next : topic.partitions)
      write_leader(out, next);
    if (version >= 8)
      out.int32(INT32_MIN);
    out.tags();
  }
  if (version >= 8 && version <= 10)
    out.int32(INT32_MIN);
  if (version >= 13)
    out.int16(answer.error);
}

void write_fetched(wire_writer& out, const request& asked, const response::partition& next) {
  out.int32(next.source.partition);
  out.int16(next.error);
  out.int64(next.high_watermark);
  out.int64(next.last_stable);
  out.int64(next.error == 0 ? 0 : -1);
  if (next.aborted.empty() && !asked.is_read_committed)
    out.null_array();
  else
    out.count(next.aborted.size());
  for (const auto& aborted : next.aborted) {
    out.int64(aborted.producer);
    out.int64(aborted.first);
    out.tags();
  }
  if (asked.version >= 11)
    out.int32(next.preferred_replica);
  out.count(next.batches.size());
  out.out += next.batches;
}

void write_epoch_end(wire_writer& out, const response::partition& next) {
  out.int16(next.error);
  out.int32(next.source.partition);
  out.int32(next.epoch);
  out.int64(next.epoch_end);
}

/// As in Kafka, only neighbours share a topic's entry, so that the order stays.
void write_partitions(wire_writer& out, const request& asked, const response& answer) {
  std::vector<std::vector<const response::partition*>> runs;
  for (const auto& next : answer.partitions) {
    if (runs.empty() || runs.back()[0]->source.topic != next.source.topic || runs.back()[0]->id != next.id)
      runs.emplace_back();
    runs.back().push_back(&next);
  }
  out.count(runs.size());
  for (const auto& run : runs) {
    if (asked.key == api::fetch && asked.version >= 13)
      write_id(out, run[0]->id);
    else
      out.text(run[0]->source.topic);
    out.count(run.size());
    for (const auto* next : run) {
      asked.key == api::fetch ? write_fetched(out, asked, *next) : write_epoch_end(out, *next);
      out.tags();
    }
    out.tags();
  }
}

} // namespace

const request::partition* request::find(const topic_partition& source) const {
  const auto found = std::ranges::find(partitions, source, &partition::source);
  return found == partitions.end() ? nullptr : &*found;
}

response::partition* response::find(const topic_partition& source) {
  const auto topic_found = std::ranges::find(topics, source.topic, &topic::name);
  auto& all = topic_found == topics.end() ? partitions : topic_found->partitions;
  const auto found = std::ranges::find(all, source, &partition::source);
  return found == all.end() ? nullptr : &*found;
}

request parse_request(std::string_view frame) {
  wire_reader in{frame};
  request asked;
  asked.key = static_cast<api>(in.number<std::int16_t>());
  asked.version = in.number<std::int16_t>();
  asked.correlation = in.number<std::int32_t>();
  asked.client_id = in.text();
  in.is_flexible = is_flexible(asked);
  in.tags();
  if (asked.key == api::fetch) {
    read_fetch(in, asked);
  } else if (asked.key == api::metadata) {
    read_metadata(in, asked);
  } else if (asked.key == api::epoch_end) {
    asked.replica = in.number<std::int32_t>();
    read_partitions(in, asked);
  } else if (asked.version >= 3) {
    for (int field = 0; field < 2; ++field) {
      if (in.text().empty())
        throw std::runtime_error{"an ApiVersions request lacks the software's name or version"};
    }
  }
  in.tags();
  if (!in.rest.empty())
    throw std::runtime_error{"a request has bytes after its end"};
  return asked;
}

std::string write_response(const request& asked, const response& answer) {
  // A broker refuses an ApiVersions request in version 0, which every client can read.
  const bool is_refusal = asked.key == api::api_versions && answer.error == code::unsupported_version;
  wire_writer out{is_flexible(asked) && !is_refusal, answer.has_unknown_tags};
  out.int32(0);
  out.int32(asked.correlation);
  if (asked.key != api::api_versions)
    out.tags();
  if (asked.key == api::api_versions) {
    write_versions(out, is_refusal ? std::int16_t{0} : asked.version, answer);
  } else if (asked.key == api::metadata) {
    write_metadata(out, asked.version, answer);
  } else {
    out.int32(answer.throttle_ms);
    if (asked.key == api::fetch) {
      out.int16(answer.error);
      out.int32(0);
    }
    write_partitions(out, asked, answer);
  }
  out.tags();
  set_frame_size(out.out);
  return std::move(out.out);
}

void set_frame_size(std::string& frame) {
  wire_writer size;
  size.int32(static_cast<std::int32_t>(frame.size() - 4));
  frame.replace(0, 4, size.out);
}

} // namespace weir::test::scripted
