// SPDX-License-Identifier: Apache-2.0
// The part of `checkpoint_policy` for a region with time, whose tasks each have a partition of several topics.
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/checkpoint_policy.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

bool checkpoint_policy::is_rekey(const topic_partition& source) const {
  return tasks_ != nullptr && tasks_->input_of(source.topic)->is_rekey();
}

bool checkpoint_policy::is_ended(const topic_partition& source) const {
  return report_.ended.contains({tasks_->lead_of(source.topic), source.partition});
}

/// The coordinator then takes all partitions of a task from the store at once, and starts them together.
void checkpoint_policy::grant_whole_tasks(source_events::granted& granted) {
  const auto added = std::exchange(granted.partitions, {});
  waiting_grants_.insert(added.begin(), added.end());
  for (const auto& [source, unused] : added) {
    const auto sources = tasks_->group_of(source.topic)->partitions_of(source.partition);
    if (std::ranges::all_of(sources, [this](const topic_partition& next) { return waiting_grants_.contains(next); }))
      for (const auto& next : sources)
        granted.partitions.insert(waiting_grants_.extract(next));
  }
}

void checkpoint_policy::check_partition_counts(const source_events::partition_counts& seen) const {
  for (const auto& [topic, count] : seen.counts)
    if (const auto* group = tasks_->group_of(topic); group && count > group->partitions)
      context_->fail_poller(grown_input_error(topic, group->partitions, count), true);
}

/// The group takes away the partitions of a deleted topic, perhaps before their reader has noticed anything. One lookup
/// proves nothing, because its broker may not know of a new topic yet.
void checkpoint_policy::check_rekey_topics(const kafka::topic_map& topics) {
  constexpr milliseconds patience{2000};
  for (const auto& [name, found] : topics) {
    if (!is_rekey_topic(name) || !found.problem || found.problem->code != errc::unknown_topic)
      missing_since_.erase(name);
    else if (context_->now - missing_since_.try_emplace(name, context_->now).first->second >= patience)
      context_->fail_poller(deleted_rekey_error(name), true);
  }
}

expected<void> checkpoint_policy::check_seeks(const offset_map& seeks) const {
  for (const auto& [source, target] : tasks_ ? seeks : offset_map{}) {
    if (is_rekey(source))
      return fail(errc::invalid_command, "a seek would lose or repeat the records of the rekey topic " + source.topic);
    // The records that have been sent beyond these may still wait in the merge.
    if (const auto read = std::max(context_->records->find(source)->done(), checkpointed(source)); target < read)
      return fail(
          errc::invalid_command,
          fmt::format("the region has read {} up to offset {}, and its clock does not go back, so a seek to {} would "
                      "count records twice, or make them late",
                      to_string(source), read.value, target.value));
  }
  return {};
}

/// A look costs time for each partition, so not every poll takes one.
void checkpoint_policy::report_ends() {
  constexpr milliseconds period{10};
  const auto& options = *context_->options;
  if (!options.until_end && !passes_quiet_inputs(*options.region))
    return;
  if (context_->now < next_ends_) {
    if (!std::exchange(is_look_due_, true))
      effects_->run_at(next_ends_, [this] { is_look_due_ = false; });
    return;
  }
  next_ends_ = context_->now + period;
  for (auto& [source, granted] : granted_) {
    const auto* records = context_->records->find(source);
    if (!records || !granted.is_confirmed || is_rekey(source))
      continue;
    auto end = effects_->is_at_end(source) ? input_end::reached : input_end::open;
    if (records->is_exhausted() && !records->has_unsent())
      end = input_end::exhausted;
    if (std::exchange(granted.end, end) != end)
      tell(timed_messages::end_changed{source, end});
  }
}

/// A poller that is closing has released its partitions, and the status lists those that it had last.
void checkpoint_policy::add_tasks(consumer_status& status) const {
  for (const auto& [lead, task] : report_.tasks) {
    if (!granted_.contains(lead) && std::ranges::count(status.partitions, lead, &partition_status::source) == 0)
      continue;
    status.tasks.push_back(task);
    status.gauges.timers += task.timers;
  }
}

/// The dispatcher sees only that batches are not answered, and a task keeps those whose turn has not come.
void checkpoint_policy::explain_merge(partition_status& status) const {
  using enum partition_state;
  const auto* group = tasks_->group_of(status.source.topic);
  const auto task = group ? report_.tasks.find({group->lead(), status.source.partition}) : report_.tasks.end();
  if (task == report_.tasks.end() || status.pending == 0 ||
      (status.state != waiting_for_receiver && status.state != flowing && status.state != paused))
    return;
  const auto& awaited = task->second.awaited;
  if (awaited.topic.empty() || awaited == status.source)
    return;
  if (status.state == flowing)
    status.state = waiting_for_receiver;
  status.detail += fmt::format("{}its records wait in the merge for {} of {}", status.detail.empty() ? "" : "; ",
                               is_rekey(awaited) ? "a sender" : "a later record", to_string(awaited));
}

} // namespace weir::detail
