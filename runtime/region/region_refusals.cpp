// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that refuses to go on where the store and Kafka do not fit together.
#include <weir/runtime/region/region_machine.hpp>
#include <weir/runtime/store/advice.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void region_machine::follow(source_events::log_changed& next) {
  log_changes_.try_emplace(next.source, log_change{next.reason, next.intact_to});
  // A checkpoint that is being stored goes on, so that the rewind finds none that is only prepared.
  if (phase_ != phase::refusing && (phase_ < phase::writing || phase_ > phase::completing))
    reset({{errc::checkpoint_mismatch, next.reason}, failure_class::nobody});
}

/// The store has the count that an operator has accepted, so the partitions are taken again.
void region_machine::follow(source_events::partition_counts& next) {
  std::string grown;
  for (const auto& [topic, count] : next.counts) {
    for (auto held = partitions_.lower_bound({topic, 0}); held != partitions_.end() && held->first.topic == topic;
         ++held) {
      auto& own = held->second;
      own.given.partition_count = std::max(own.given.partition_count, count);
      if (own.partition_count > 0 && count > own.partition_count)
        grown = topic;
    }
  }
  if (rules_.has_keyed_state && !grown.empty())
    reset({{errc::stopped, "partitions were added to " + grown}, failure_class::nobody});
}

/// Kafka may soon show nothing of the change, so the region ends only when the store has the refusal.
void region_machine::store_refusal() {
  use_store(
      phase::refusing, rules_.store_timeout,
      [changes = log_changes_](checkpoint_store& store) -> expected<std::string> {
        std::map<topic_partition, log_change> stored;
        std::set<std::string> replaced;
        for (const auto& [source, change] : changes) {
          if (!change.intact_to && !replaced.insert(source.topic).second)
            continue;
          auto refusal = store.refuse(source, change);
          if (!refusal)
            return fail(refusal.error());
          stored.emplace(source, std::move(*refusal));
        }
        return explain_refusals(stored);
      },
      [this, count = log_changes_.size()](std::string advice) {
        if (log_changes_.size() > count)
          enter(phase::idle);
        else
          reset({{errc::checkpoint_mismatch, std::move(advice)}, failure_class::lasting});
      });
}

bool region_machine::refuses_log(const std::map<topic_partition, restored_partition>& taken) {
  std::map<topic_partition, log_change> refusals;
  for (const auto& [source, found] : taken)
    if (found.refusal && partitions_.contains(source))
      refusals.emplace(source, *found.refusal);
  if (!refusals.empty()) {
    reset({{errc::checkpoint_mismatch, explain_refusals(refusals)}, failure_class::lasting});
    return true;
  }
  for (const auto& [source, found] : taken) {
    const auto held = partitions_.find(source);
    if (held == partitions_.end())
      continue;
    if (const auto& id = held->second.given.topic_id; !id.empty() && !found.topic.id.empty() && id != found.topic.id) {
      source_events::log_changed replaced{
          source, fmt::format("the topic {} was deleted and created again: its id is {}, but its checkpoints are of {}",
                              source.topic, id, found.topic.id)};
      follow(replaced);
      return true;
    }
  }
  return false;
}

expected<void> region_machine::check_start(const topic_partition& source, const owned_partition& held,
                                           const restored_partition& taken) const {
  const auto& given = held.given;
  if (const auto count = taken.topic.partition_count;
      rules_.has_keyed_state && count > 0 && given.partition_count > count)
    return fail(errc::checkpoint_mismatch,
                fmt::format("the topic {0} has grown from {1} to {2} partitions, so keys move to other partitions, "
                            "where their state starts empty while the old state stays behind; to accept that, run "
                            "weir checkpoints accept --topic {0} --partitions {2}",
                            source.topic, count, given.partition_count));
  if (taken.complete || rules_.rebuilds)
    return {};
  if (const auto named = named_checkpoint(given.committed_metadata, rules_.name))
    return fail(errc::checkpoint_mismatch,
                fmt::format("the group has committed checkpoint {} of {}, which this store does not have; use the "
                            "store that wrote it or a backup of that, the same for all members, or set {}",
                            static_cast<std::uint64_t>(named->number), to_string(source), rebuild_advice));
  if (is_region_commit(given.committed_metadata) && !rules_.has_start_position && !given.is_forced)
    return fail(errc::checkpoint_mismatch,
                fmt::format("a region of another name has made the group's commit of {}, so this one would start "
                            "there with empty state; set a start position, from which all output is written again, "
                            "or {}",
                            to_string(source), rebuild_advice));
  if (given.start.position == no_offset)
    return fail(errc::offset_out_of_range, to_string(source) + " has no checkpoint and no offset to start at, and "
                                                               "auto.offset.reset is none; set a start position");
  return {};
}

} // namespace weir::detail
