// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/fetch/leader_epochs.hpp>

#include <weir/runtime/kafka/version.hpp>

#include <dlfcn.h>
#include <re2/re2.h>

namespace weir::detail::kafka {

/// The calls for leader epochs came with librdkafka 2.1, and Weir may have been built against an older librdkafka.
/// Until 2.10, a validation could wait for ever if the partition had no leader at its start.
leader_epochs::leader_epochs() {
  if (loaded_version() < library_version{2, 10, 0})
    return;
  read_ = reinterpret_cast<decltype(read_)>(dlsym(RTLD_DEFAULT, "rd_kafka_message_leader_epoch"));
  write_ = reinterpret_cast<decltype(write_)>(dlsym(RTLD_DEFAULT, "rd_kafka_topic_partition_set_leader_epoch"));
}

void leader_epochs::note(const topic_partition& source, offset next, std::int32_t leader_epoch) {
  if (leader_epoch >= 0)
    last_.insert_or_assign(source, position{next, leader_epoch});
}

/// A later epoch than that of the record before `from` raises no false alarm, but an earlier one would.
void leader_epochs::validate(rd_kafka_t* client, const topic_partition& source, offset from) {
  const auto found = last_.find(source);
  if (found == last_.end() || write_ == nullptr || from > found->second.next)
    return;
  const auto list = make_list({source}, from.value);
  write_(list->elems, found->second.leader_epoch);
  const error_ptr ignored{rd_kafka_seek_partitions(client, list.get(), 0)};
}

std::optional<offset> point_of_divergence(const char* report) {
  static const auto& form = *new RE2{R"(log truncation detected at .*broker end offset is (\d+))"};
  std::int64_t end = 0;
  return RE2::PartialMatch(report, form, &end) ? std::optional{offset{end}} : std::nullopt;
}

} // namespace weir::detail::kafka
