// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/epoch_end.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

request epoch_end_request(std::int16_t version, std::span<const partition_query> queries) {
  message_writer out{api_key::offset_for_leader_epoch, version};
  out.int32(no_broker); // This is no replica.
  const auto runs = runs_of_topics(queries);
  out.count(runs.size());
  for (const auto run : runs) {
    out.string(run.front().topic);
    out.count(run.size());
    for (const auto& query : run) {
      out.int32(query.partition);
      out.int32(query.leader_epoch);
      out.int32(query.last_epoch);
      out.end_struct();
    }
    out.end_struct();
  }
  return out.finish();
}

expected<std::vector<epoch_end>> parse_epoch_ends(std::int16_t version, std::string_view body,
                                                  std::size_t max_partitions) {
  message_reader in{api_key::offset_for_leader_epoch, version, body};
  std::vector<epoch_end> ends;
  in.int32(); // The next fetch is told of the throttle time too.
  for (auto topics = in.count(3, max_partitions); topics > 0; --topics) {
    const auto name = in.string();
    for (auto left = in.count(18, max_partitions - ends.size()); left > 0; --left) {
      ends.push_back({name, in.error_code(), in.int32(), in.int32(), {in.int64()}});
      in.end_struct();
    }
    in.end_struct();
  }
  return in.finish().map([&] { return std::move(ends); });
}

} // namespace weir::detail::direct
