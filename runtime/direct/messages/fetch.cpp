// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/fetch.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

namespace {

void write_position(message_writer& out, std::int16_t version, const partition_query& query, std::int32_t max_bytes) {
  out.int32(query.partition);
  out.int32(query.leader_epoch);
  out.int64(query.position.value);
  if (version >= 12)
    out.int32(no_epoch); // Only replicas name the epoch that they fetched last.
  out.int64(-1);         // Nor do others have a start of their log.
  out.int32(max_bytes);
  out.end_struct();
}

void read_fetched(message_reader& in, std::int16_t version, fetch_response::partition& result) {
  result.index = in.int32();
  result.code = in.error_code();
  result.high_watermark = {in.int64()};
  result.last_stable = {in.int64()};
  in.int64(); // The start of the log.
  result.aborted.resize(in.count(16));
  for (auto& transaction : result.aborted) {
    transaction = {in.int64(), {in.int64()}};
    in.end_struct();
  }
  if (version >= 11)
    result.preferred_replica = in.int32();
  result.batches = in.bytes();
  in.end_struct();
}

} // namespace

request fetch_request(std::int16_t version, const fetch_parameters& wanted, std::span<const partition_query> queries) {
  message_writer out{api_key::fetch, version};
  if (version < 15)
    out.int32(no_broker); // This is no replica.
  out.int32(wanted.max_wait_ms);
  out.int32(wanted.min_bytes);
  out.int32(wanted.max_bytes);
  out.int8(wanted.is_read_committed ? 1 : 0);
  out.int32(0); // The id and the epoch that ask for no session.
  out.int32(-1);
  const auto runs = runs_of_topics(queries);
  out.count(runs.size());
  for (const auto run : runs) {
    if (version >= fetch_by_id)
      out.uuid(run.front().id);
    else
      out.string(run.front().topic);
    out.count(run.size());
    for (const auto& query : run)
      write_position(out, version, query, wanted.partition_max_bytes);
    out.end_struct();
  }
  out.count(0); // Forgotten topics.
  if (version >= 11)
    out.string(""); // The rack.
  return out.finish();
}

expected<fetch_response> parse_fetch(std::int16_t version, std::string_view body, std::size_t max_partitions) {
  message_reader in{api_key::fetch, version, body};
  fetch_response result{in.int32(), in.error_code(), {}};
  in.int32(); // The session.
  for (auto topics = in.count(3, max_partitions); topics > 0; --topics) {
    const auto name = version < fetch_by_id ? in.string() : std::string_view{};
    const auto id = version < fetch_by_id ? topic_id{} : in.uuid();
    for (auto left = in.count(37, max_partitions - result.partitions.size()); left > 0; --left)
      read_fetched(in, version, result.partitions.emplace_back(fetch_response::partition{name, id}));
    in.end_struct();
  }
  return in.finish().map([&] { return std::move(result); });
}

} // namespace weir::detail::direct
