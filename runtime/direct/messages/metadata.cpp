// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/metadata.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

namespace {

void read_brokers(message_reader& in, metadata_response& result) {
  constexpr std::size_t max_brokers = 100'000;
  for (auto left = in.count(11, max_brokers); left > 0; --left) {
    const auto id = in.int32();
    const auto host = in.string();
    const auto port = in.int32();
    in.string(); // The rack.
    in.end_struct();
    if (id >= 0 && !host.empty() && port > 0 && port <= UINT16_MAX)
      result.brokers[id] = {std::string{host}, static_cast<std::uint16_t>(port)};
  }
}

metadata_response::partition read_leader(message_reader& in, std::int16_t version) {
  in.error_code(); // A partition that cannot be read has no leader.
  metadata_response::partition result{in.int32(), in.int32(), in.int32()};
  if (version < 9 || result.leader_epoch < 0)
    result.leader_epoch = no_epoch;
  in.skip_numbers(); // Replicas, those in sync, and those offline.
  in.skip_numbers();
  in.skip_numbers();
  in.end_struct();
  return result;
}

metadata_response::topic read_topic_metadata(message_reader& in, std::int16_t version) {
  metadata_response::topic result{
      in.error_code(), std::string{in.string()}, version >= 10 ? in.uuid() : topic_id{}, {}};
  in.int8(); // Whether it is internal.
  result.partitions.resize(in.count(18));
  for (auto& partition : result.partitions)
    partition = read_leader(in, version);
  if (version >= 8)
    in.int32(); // Authorized operations.
  in.end_struct();
  return result;
}

} // namespace

request metadata_request(std::int16_t version, const std::vector<std::string>& topics) {
  message_writer out{api_key::metadata, version};
  out.count(topics.size());
  for (const auto& name : topics) {
    if (version >= 10)
      out.uuid({});
    out.string(name);
    out.end_struct();
  }
  out.int8(0); // Create no topic.
  if (version >= 8 && version <= 10)
    out.int8(0); // Leave out the authorized operations of the cluster.
  if (version >= 8)
    out.int8(0); // And those of the topics.
  return out.finish();
}

expected<metadata_response> parse_metadata(std::int16_t version, std::string_view body, std::size_t max_topics) {
  message_reader in{api_key::metadata, version, body};
  metadata_response result;
  result.throttle_ms = in.int32();
  read_brokers(in, result);
  result.cluster_id = in.string();
  in.int32(); // The controller.
  result.topics.resize(in.count(9, max_topics));
  for (auto& topic : result.topics)
    topic = read_topic_metadata(in, version);
  if (version >= 8 && version <= 10)
    in.int32(); // Authorized operations.
  if (version >= 13)
    result.code = in.error_code();
  return in.finish().map([&] { return std::move(result); });
}

} // namespace weir::detail::direct
