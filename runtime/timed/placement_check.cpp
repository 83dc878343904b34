// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/placement_check.hpp>

#include <weir/protocol/detail/state/task_entries.hpp>
#include <weir/runtime/kafka/key_hashes.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

placement_check::placement_check(const task_group& group, key_placement& known)
    : partitions_{group.partitions}, known_{&known} {
  if (std::ranges::any_of(group.inputs, [](const group_input& next) { return next.checks_keys && next.is_rekey(); }))
    known.partitioners &= 1U; // A rekey places by murmur2.
}

void placement_check::check(const topic_partition& source, offset at, std::string_view key,
                            std::string_view frame) const {
  const auto refuse = [&](std::string why) {
    throw state_failure{
        {{errc::invalid_option, std::move(why)}, failure_class::lasting, record_place{source, at}, true}};
  };
  if (!known_->frame)
    known_->frame = frame;
  if (*known_->frame != frame)
    refuse(
        "its key has another schema id than the earlier keys of all that it is joined with, and a partitioner hashes "
        "that id too, so equal keys may never meet; write the keys with one schema, or rekey each topic");
  unsigned fitting = 0;
  for (unsigned bit = 1; const auto place : kafka::key_hashes) {
    if ((known_->partitioners & bit) != 0 && place(key, partitions_) == source.partition)
      fitting |= bit;
    bit <<= 1U;
  }
  known_->partitioners = static_cast<std::uint8_t>(fitting);
  if (fitting == 0)
    refuse(
        fmt::format("none of the partitioners murmur2, CRC32 and FNV-1a puts its key, and the earlier keys of all "
                    "that it is joined with, into partition {}, so equal keys may never meet; write the topics with "
                    "the same partitioner, or rekey each of them, or set trust_partitioner if they have the same one "
                    "of another kind",
                    source.partition));
}

} // namespace weir::detail
