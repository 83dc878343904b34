// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/checkpoint_policy.hpp>

#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/checkpoint_search.hpp>
#include <weir/runtime/store/advice.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

/// A region's commits serve only to show its lag, so nothing waits long for one.
constexpr milliseconds lag_commit_patience{2000};

} // namespace

checkpoint_policy::checkpoint_policy(poller_context& context, assignment& partitions, policy_effects& effects)
    : context_{&context}, partitions_{&partitions}, effects_{&effects},
      tasks_{context.options->region, tasks_of(*context.options)} {
  if (context.options->region->is_transactional)
    partitions.commits().disable();
}

std::shared_ptr<const location_search> checkpoint_policy::make_search(std::shared_ptr<commit_permit> /*permit*/) const {
  return std::make_shared<checkpoint_search>(*context_);
}

void checkpoint_policy::apply_locations(const location_map& found) {
  source_events::granted granted;
  partitions_->apply(found, [&](const topic_partition& source, const location& start) {
    granted.partitions.emplace(source, make_grant(source, start));
  });
  if (tasks_)
    grant_whole_tasks(granted);
  if (!granted.partitions.empty())
    tell(std::move(granted));
}

grant checkpoint_policy::make_grant(const topic_partition& source, const location& found) {
  granted_.try_emplace(source);
  context_->plan->history().note_log(source, found.log.identity);
  if (found.stored.position == no_offset) // The region may commit before its log is compared with its checkpoint.
    context_->plan->history().note_missing_commit(source);
  partitions_->commits().track(source, found.stored);
  // The checkpoints say where to read, so they overwrite any other program's commit.
  partitions_->commits().overrule_foreign(source, true);
  auto start = found.choice.start;
  if (const auto* input = tasks_ ? tasks_->input_of(source.topic) : nullptr;
      input && (input->is_table || input->is_rekey()))
    start.position = found.beginning;
  return {.start = std::move(start),
          .is_forced = context_->plan->take_command(source),
          .committed_metadata = found.stored.metadata,
          .committed = found.stored.position,
          .beginning = found.beginning,
          .topic_id = found.log.identity.topic_id,
          .partition_count = found.partition_count,
          .run_start = context_->plan->stop_at(source).value_or(no_offset)};
}

bool checkpoint_policy::are_starts_confirmed() const {
  return std::ranges::all_of(granted_, [](const auto& entry) { return entry.second.is_confirmed; });
}

void checkpoint_policy::deliver(receiver_id /*receiver*/, request_id sent, const packed_batch& batch) {
  if (tasks_)
    granted_.at(batch.source).end = input_end::open;
  tell(source_events::batch{sent, batch});
}

void checkpoint_policy::handle_failure(const topic_partition& source, const record_failure& failure) {
  tell(fault{{errc::timed_out, fmt::format("the batch of {} at offset {} failed: {}", to_string(source),
                                           failure.at.value, failure.reason)},
             failure_class::task,
             {{source, failure.at}}});
}

void checkpoint_policy::request(region_request_kind kind, offset_map offsets, completion then) {
  requests_[++last_id_] = std::move(then);
  tell(source_events::region_request{last_id_, kind, std::move(offsets)});
}

void checkpoint_policy::request_and_commit(region_request_kind kind, offset_map offsets, const completion& then) {
  if (effects_->is_closing())
    then(skip_change());
  else
    request(kind, std::move(offsets),
            [this, then](const expected<void>& stored) { answer_when_committed(stored, then); });
}

void checkpoint_policy::answer_when_committed(const expected<void>& stored, const completion& then) {
  if (stored)
    partitions_->commits().request(context_->now + lag_commit_patience, [then](const expected<void>&) { then({}); });
  else
    then(stored);
}

/// A stage that does not drain must not keep the caller waiting. The checkpoint may still be stored after `deadline`.
void checkpoint_policy::commit(instant deadline, completion then) {
  const auto answer = [open = std::make_shared<completion>(std::move(then))](const expected<void>& stored) {
    if (const auto waiting = std::exchange(*open, nullptr))
      waiting(stored ? stored : fail(errc::commit_failed, stored.error().message));
  };
  const auto is_stored = std::make_shared<bool>(false);
  effects_->run_at(deadline, [answer, is_stored] {
    answer(*is_stored ? expected<void>{} : fail(errc::timed_out, "the region did not store a checkpoint in time"));
  });
  request(region_request_kind::checkpoint, {}, [this, answer, is_stored](const expected<void>& stored) {
    *is_stored = stored.has_value();
    answer_when_committed(stored, answer);
  });
}

stored_commit checkpoint_policy::commit_target(const topic_partition& source, const stored_commit& stored) const {
  return granted_.at(source).checkpoint.value_or(stored);
}

offset checkpoint_policy::checkpointed(const topic_partition& source) const {
  const auto granted = granted_.find(source);
  if (granted == granted_.end())
    return no_offset;
  const auto& checkpoint = granted->second.checkpoint;
  return checkpoint ? checkpoint->position : no_offset;
}

/// The history forgets the commit, because the region goes on from its store and its next commit may be far off.
void checkpoint_policy::note_expired_commit(const topic_partition& source) {
  context_->plan->history().note_commit(source, {no_offset, {}});
}

offset_policy::drain_check checkpoint_policy::begin_drain(const partition_list& sources) {
  offset_map leaving;
  for (const auto& source : sources)
    leaving[source] = no_offset;
  const auto answer = std::make_shared<std::optional<expected<void>>>();
  request(region_request_kind::leave, std::move(leaving),
          [answer](const expected<void>& stored) { answer->emplace(stored); });
  return [answer, sources](bool is_overdue) -> std::optional<expected<void>> {
    if (answer->has_value() || !is_overdue)
      return *answer;
    return expected<void>{
        fail(errc::timed_out, "the region did not store a checkpoint of " + to_string(sources) + " in time")};
  };
}

/// Only the checkpoint had to succeed, so a failure of this commit is not reported.
void checkpoint_policy::commit_revoked(instant deadline, milliseconds /*patience*/, completion then) {
  partitions_->commits().request(std::min(deadline, context_->now + lag_commit_patience),
                                 [then = std::move(then)](const expected<void>&) { then({}); });
}

void checkpoint_policy::release(const topic_partition& source) {
  waiting_grants_.erase(source);
  report_.ended.erase(source);
  if (granted_.erase(source) > 0)
    tell(source_events::gone{{source}});
}

void checkpoint_policy::note_topics(const kafka::topic_map& topics) {
  source_events::partition_counts seen;
  for (const auto& [name, layout] : topics)
    if (!layout.problem)
      seen.counts[name] = static_cast<std::int32_t>(layout.partitions.size());
  if (tasks_) {
    check_partition_counts(seen);
    check_rekey_topics(topics);
  }
  tell(std::move(seen));
}

void checkpoint_policy::handle_replaced_topic(const topic_partition& source) {
  ++context_->counters.replaced_logs;
  stop_reading(source);
  auto reason = "the topic " + source.topic + " was deleted or replaced";
  if (context_->plan->history().of(source).log.topic_id.empty() && !is_rekey(source))
    reason += " (without topic ids, a compacted or truncated log whose commit has expired looks the same, and then "
              "each partition is to be rewound to its own last offset instead)";
  tell(source_events::log_changed{source, std::move(reason)});
}

void checkpoint_policy::handle_truncation(const topic_partition& source, offset intact_to, offset /*refilled_to*/) {
  const auto status = context_->records->describe(source);
  const auto reached = std::max(status.position, status.done);
  ++context_->counters.replaced_logs;
  stop_reading(source);
  tell(source_events::log_changed{
      source,
      fmt::format("the log of {} was truncated at offset {}, after the region had read it up to {}", to_string(source),
                  intact_to.value, reached.value),
      intact_to});
}

std::string checkpoint_policy::advise_skip(const topic_partition& source) const {
  if (is_rekey(source))
    return std::string{new_name_advice} + ", to get";
  return fmt::format("run weir checkpoints rewind --partition '{}' with an --offset", to_string(source));
}

/// The answer waits until the store has the change.
void checkpoint_policy::apply_change(const desired_state_change& wanted, const settings& before,
                                     const change_handler& then) {
  const auto& options = *context_->options;
  assignment_snapshot moved;
  offset_map seeks;
  for (const auto& [source, target] : wanted.seeks)
    if (partitions_->holds(source))
      seeks[*moved.held.insert(source).first] = target.from;
  const auto finish = [then, moved](const expected<void>& outcome) { then({moved.held, true, outcome}); };
  if (before.reads.partitions == options.reads.partitions) {
    if (wanted.region_request)
      request_and_commit(wanted.region_request->kind, wanted.region_request->offsets, finish);
    else if (const auto allowed = check_seeks(seeks); !allowed)
      finish(allowed);
    else if (!seeks.empty())
      request_and_commit(region_request_kind::move, seeks, finish);
    else
      finish({});
    return;
  }
  source_events::unassigned removed;
  std::ranges::set_difference(before.reads.partitions, options.reads.partitions,
                              std::back_inserter(removed.partitions));
  start_by_ = removed.partitions.empty() ? context_->now + options.broker_timeout : instant{};
  tell(std::move(removed));
  effects_->defer_change([this, seeks, finish] {
    if (start_by_ == instant{} || effects_->is_settled())
      request_and_commit(region_request_kind::move, seeks, finish);
    else
      finish(fail(errc::timed_out, "the partitions are added, but not all are checkpointed yet; see the status"));
  });
}

expected<void> checkpoint_policy::skip_change() const {
  return fail(errc::stopped, "the consumer is stopping");
}

bool checkpoint_policy::awaits_starts() const {
  return context_->now < start_by_ && !effects_->is_settled();
}

/// Answers the coordinator's drain, and asks for the checkpoint that ends `until_end`.
void checkpoint_policy::step() {
  answer_drain();
  if (tasks_)
    report_ends();
  else if (context_->options->until_end && requests_.empty() && partitions_->is_steady() &&
           context_->records->is_finished() && !is_all_checkpointed())
    request(region_request_kind::checkpoint, {}, [](const expected<void>&) {});
}

bool checkpoint_policy::is_finished() const {
  if (tasks_)
    return std::ranges::all_of(granted_, [this](const auto& entry) { return is_ended(entry.first); });
  return context_->records->is_finished() && is_all_checkpointed();
}

bool checkpoint_policy::is_all_checkpointed() const {
  return std::ranges::all_of(partitions_->owned(), [this](const topic_partition& source) {
    const auto* records = context_->records->find(source);
    return records != nullptr && records->done() == checkpointed(source);
  });
}

void checkpoint_policy::close() {
  for (const auto& [id, then] : std::exchange(requests_, {}))
    then(fail(errc::stopped, "the consumer has stopped"));
}

/// A new poller would start at the same checkpoint, and so meet the same gap or damage in the log.
bool checkpoint_policy::can_restart_after(const error& failure) const {
  return failure.code != errc::offset_out_of_range && failure.code != errc::unreadable_data;
}

void checkpoint_policy::add_figures(consumer_status& status) const {
  status.counters += report_.counters;
  status.gauges = report_.gauges;
  add_tasks(status);
}

void checkpoint_policy::describe(partition_status& status) const {
  status.checkpointed = checkpointed(status.source);
  if (tasks_ && is_ended(status.source))
    status.state = partition_state::finished;
  else if (tasks_ && status.state == partition_state::finished) // Its task may have timers to fire.
    status.state = partition_state::caught_up;
  if (status.detail.empty() && status.state == partition_state::starting && granted_.contains(status.source))
    status.detail = report_.problem;
  if (tasks_)
    explain_merge(status);
}

} // namespace weir::detail
