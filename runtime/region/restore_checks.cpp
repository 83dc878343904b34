// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/restore_checks.hpp>

#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/store/advice.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

expected<bool> prepared_checkpoint_counts(const topic_partition& source, const restored_partition& taken,
                                          std::optional<checkpoint_name> named) {
  if (named && named->number > taken.last) // The store has lost later checkpoints, so the region catches up either way.
    return false;
  if (named && (named == name_of(taken.prepared) || named == name_of(taken.complete)))
    return named == name_of(taken.prepared);
  const auto prepared = static_cast<std::uint64_t>(taken.last);
  return fail(
      errc::checkpoint_mismatch,
      fmt::format("the commit of {0} has expired or was overwritten, so it is unknown whether the output of its "
                  "checkpoint {1} was committed; look at the output, and then run weir checkpoints rewind "
                  "--partition '{0}' with --to {1} if it was, or with the checkpoint before that if not",
                  to_string(source), prepared));
}

expected<void> check_start(const region_rules& rules, const topic_partition& source, const grant& given,
                           const restored_partition& taken) {
  const bool can_rebuild = !rules.tasks.has_rekey();
  if (const auto count = taken.topic.partition_count; rules.has_time() && count > 0 && given.partition_count > count)
    return fail(grown_input_error(source.topic, count, given.partition_count));
  if (const auto count = taken.topic.partition_count;
      rules.has_keyed_state && count > 0 && given.partition_count > count)
    return fail(errc::checkpoint_mismatch,
                fmt::format("the topic {0} has grown from {1} to {2} partitions, so keys move to other partitions, "
                            "where their state starts empty while the old state stays behind; to accept that, run "
                            "weir checkpoints accept --topic {0} --partitions {2}",
                            source.topic, count, given.partition_count));
  if (taken.complete && rules.is_transactional && !rules.rebuilds && !given.is_forced &&
      is_region_commit(given.committed_metadata) && !named_checkpoint(given.committed_metadata, rules.name) &&
      given.committed > std::max(taken.complete->next, taken.output_from))
    return fail(errc::checkpoint_mismatch,
                fmt::format("a region of another name has committed offset {} of {}, but this one's checkpoint is at "
                            "offset {}, so it would write the output between them again; {}",
                            given.committed.value, to_string(source), taken.complete->next.value,
                            can_rebuild ? "if that region wrote the same output, start once with the option rebuild, "
                                          "and otherwise use a group of its own"
                                        : new_name_advice));
  if (taken.complete || rules.rebuilds)
    return {};
  if (const auto named = named_checkpoint(given.committed_metadata, rules.name))
    return fail(errc::checkpoint_mismatch,
                fmt::format("the group has committed checkpoint {} of {}, which this store does not have; use the "
                            "store that wrote it or a backup of that, the same for all members, or {}{}",
                            static_cast<std::uint64_t>(named->number), to_string(source), can_rebuild ? "set " : "",
                            can_rebuild ? rebuild_advice : new_name_advice));
  if (is_region_commit(given.committed_metadata) && !rules.has_start_position && !given.is_forced)
    return fail(errc::checkpoint_mismatch,
                fmt::format("a region of another name has made the group's commit of {}, so this one would start "
                            "there with empty state; set a start position, from which all output is written again{}",
                            to_string(source), can_rebuild ? fmt::format(", or {}", rebuild_advice) : ""));
  if (given.start.position == no_offset)
    return fail(errc::offset_out_of_range, to_string(source) + " has no checkpoint and no offset to start at, and "
                                                               "auto.offset.reset is none; set a start position");
  return {};
}

std::optional<std::string> foreign_commit_warning(const region_rules& rules, const topic_partition& source,
                                                  const owned_partition& partition, bool has_checkpoint) {
  const auto& given = partition.granted();
  if (given.committed == no_offset || is_region_commit(given.committed_metadata) || rules.rebuilds || given.is_forced)
    return std::nullopt;
  if (!has_checkpoint)
    return fmt::format("{} has no checkpoint, and a commit at offset {} that no region made; it starts at offset "
                       "{} with empty state. If the region's store was lost, stop it, and {}",
                       to_string(source), given.committed.value, partition.initial().value,
                       rules.tasks.has_rekey() ? new_name_advice : "use an empty store with the option rebuild");
  if (given.committed == partition.stored())
    return std::nullopt;
  return fmt::format("another client has committed offset {} of {}; the region goes on from its checkpoint at "
                     "offset {}, and writes the output of all records from there",
                     given.committed.value, to_string(source), partition.stored().value);
}

} // namespace weir::detail
