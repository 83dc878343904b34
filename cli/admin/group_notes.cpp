// SPDX-License-Identifier: Apache-2.0
#include "group_notes.hpp"

#include "actions.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

std::string note_on(const detail::partition_report& partition) {
  using outcome = detail::oldest_record::outcome;
  if (partition.problem)
    return partition.problem->code == errc::unreachable ? "no leader, so the end and the lag are not known"
                                                        : partition.problem->message;
  if (partition.commit == no_offset)
    return "no commit, so a consumer's start position decides where it begins";
  if (partition.commit > partition.end)
    return "the commit is past the end, so the log was cut or replaced, or the commit is wrong";
  if (partition.commit < partition.beginning)
    return "the commit is before the first offset, so Kafka has deleted records that the group has not committed";
  if (partition.oldest.problem)
    return "the age is not known: " + partition.oldest.problem->message;
  if (partition.oldest.kind == outcome::open_transaction)
    return "a transaction is still open, and holds back the next records";
  if (partition.oldest.kind == outcome::no_records)
    return "no record waits; the lag is only transaction markers, or records that were aborted or compacted";
  return {};
}

std::vector<std::string> notes_on(const detail::group_report& report) {
  const auto& group = report.group;
  std::vector<std::string> notes;
  if (report.partitions.empty())
    notes.emplace_back("It has no commit and no assignment in a topic that this user may describe.");
  if (!group.described.members)
    notes.emplace_back("Its members are not known, because this librdkafka cannot describe a group on its protocol.");
  if (group.described.is_simple && !group.commits.empty())
    notes.emplace_back(
        "No member has ever joined it. Kafka does not know of consumers that assign partitions by hand.");
  if (group.is_regions())
    notes.emplace_back("It belongs to a region, and its commits follow that region's checkpoints.");
  std::map<std::string, partition_list> by_note;
  std::int64_t done_ahead = 0;
  for (const auto& [source, partition] : report.partitions) {
    by_note[note_on(partition)].push_back(source);
    done_ahead += partition.done_ahead;
  }
  if (done_ahead > 0)
    notes.push_back(fmt::format("A pool has got past {} of the lag, behind records that are not done.",
                                count_of(done_ahead, "offset")));
  for (const auto& [note, sources] : by_note)
    if (!note.empty())
      notes.push_back(fmt::format("{}: {}.", to_string(sources), note));
  return notes;
}

} // namespace weir::cli
