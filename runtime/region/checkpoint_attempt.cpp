// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/checkpoint_attempt.hpp>

#include <weir/runtime/store/assignment_list.hpp>

namespace weir::detail {

namespace {

/// A complete checkpoint of one partition, on its way into the local backend.
struct local_change {
  std::shared_ptr<state_lease> lease;
  checkpoint_mark mark;
  shared_entries changed;
  state_upgrade upgrade;
};

/// Gives each partition's upgrade with its next slice.
expected<std::map<topic_partition, state_upgrade>> apply_changes(std::vector<local_change> changes,
                                                                 std::size_t slice_bytes) {
  std::map<topic_partition, state_upgrade> upgrades;
  for (auto& [lease, mark, changed, upgrade] : changes) {
    auto outcome = lease->apply(mark, changed);
    upgrade.note_stored();
    while (outcome && !upgrade.has_read_all() && !upgrade.has_slice())
      outcome = upgrade.advance(*lease, slice_bytes);
    if (!outcome)
      return fail(outcome.error());
    upgrades[lease->source()] = std::move(upgrade);
  }
  return upgrades;
}

} // namespace

void checkpoint_attempt::begin() {
  source_->schedule().note_checkpoint_begun();
  begun_ = effects().now();
  await_messages(rules().drain_timeout);
  effects().tell(source_commands::drain{round()});
}

void checkpoint_attempt::handle(source_events::drained& answer) {
  if (phase_ != phase::draining || answer.round != round())
    return;
  phase_ = phase::capturing;
  draining_records_ = source_->records_in_flight();
  source_->schedule().note_drained(effects().now());
  barrier next{0, round(), {}};
  const bool has_copies = std::ranges::any_of(
      source_->shape().stages, [](const stage_shape& stage) { return stage.is_remote && stage.state != stage_id{}; });
  for (const auto& [source, partition] : *partitions_) {
    if (partition.is(owned_partition::phase::wanted))
      continue;
    const bool is_flowing = partition.is(owned_partition::phase::flowing);
    const auto at = is_flowing ? answer.offsets.at(source) : partition.resume_at();
    // A task with time has not handled all that it was sent, and says itself how far it has come.
    const auto& update = (*updates_)[source] = partition.make_update(rules().has_time() ? partition.resume_at() : at);
    if (is_flowing && partition.is_moved())
      next.moves[source] = update.next;
    if (partition.is_leaving())
      next.leaving.push_back(source);
    if (has_copies)
      next.steps[source] = {update.parent(), update.changed_state()};
    if (is_flowing && !partition.is_moved())
      read_.push_back(source);
    has_seek_ = has_seek_ || (is_flowing && partition.is_moved());
    captured_[source] = {partition.state().upgrade().pending()}; // It comes first, so the tasks' changes win.
    if (source != global_partition())
      next.offsets[source] = at;
  }
  for (const auto task : source_->shape().tasks())
    awaited_.insert(task);
  source_->send_barrier(next);
}

void checkpoint_attempt::handle(source_events::logs_checked& answer) {
  if (answer.round != round() || std::exchange(are_logs_checked_, true))
    return;
  for (const auto& source : read_)
    updates_->at(source).log_mark = std::move(answer.log_marks[source]);
}

void checkpoint_attempt::handle(task_id from, captured_state& answer) {
  if (phase_ != phase::capturing || answer.round != round() || awaited_.erase(from) == 0)
    return;
  for (auto& [source, changes] : answer.changed)
    if (const auto lists = captured_.find(source); lists != captured_.end())
      lists->second.push_back(std::move(changes));
  for (auto& task : answer.tasks)
    note_task(std::move(task));
}

void checkpoint_attempt::note_task(task_capture task) {
  if (!updates_->contains(task.report.status.source))
    return;
  partitions_->at(task.report.status.source).set_clock(task.clock);
  for (const auto& [source, at] : task.offsets)
    updates_->at(source).next = at;
  tasks_.push_back(std::move(task));
}

void checkpoint_attempt::note_progress() {
  if (phase_ == phase::capturing && !rules().is_transactional)
    await_messages(rules().drain_timeout);
}

void checkpoint_attempt::store_if_ready() {
  if (phase_ == phase::capturing && awaited_.empty() && !source_->has_work_in_flight())
    end_capture();
  if (phase_ != phase::checking || !are_logs_checked_)
    return;
  if (needs_transaction_) {
    offer_offsets();
    return;
  }
  if (has_seek_)
    resume_delivery();
  write(checkpoint_status::complete, [this] { apply_locally(); });
}

void checkpoint_attempt::end_capture() {
  phase_ = phase::checking;
  if (limit_->grow(draining_records_, effects().now() - begun_))
    effects().tell(source_commands::limit_batches{limit_->records()});
  complete_updates();
  const bool has_changes = std::ranges::any_of(*updates_, [](const auto& entry) { return !entry.second.is_unchanged; });
  needs_transaction_ =
      rules().is_transactional && has_changes && updates_->size() > updates_->count(global_partition());
  if (!needs_transaction_ && !has_seek_)
    resume_delivery();
}

/// Adds the changes and the assignment to the updates, and marks those that change nothing.
void checkpoint_attempt::complete_updates() {
  if (const auto global = updates_->find(global_partition()); global != updates_->end() && rules().keeps_assignment)
    if (auto listed = partitions_->assignment_after(*updates_);
        listed != partitions_->stored_assignment() || global->second.forgets_the_rest)
      captured_[global->first].push_back(
          pack_assignment(partitions_->assignment_id(), assignment_.emplace(std::move(listed))));
  for (auto& [source, update] : *updates_) {
    update.changed = merge_entries(std::move(captured_[source]));
    update.is_unchanged = !partitions_->at(source).is_changed_by(update);
  }
}

void checkpoint_attempt::resume_delivery() {
  source_commands::resume resumed;
  for (auto& [source, partition] : *partitions_)
    if (partition.close_for_seek())
      resumed.closed.push_back(source);
  reporter_->count_drain(begun_);
  if (source_->schedule().is_last_checkpoint()) // A reset follows, which would only replay the records.
    return;
  effects().tell(std::move(resumed));
  if (const auto* timed = source_->timed())
    timed->resume();
}

/// The offsets join the transaction before the store is written. So if the write succeeds, a new owner that reads the
/// commits after its take waits for this transaction to end.
void checkpoint_attempt::offer_offsets() {
  transaction_step offer{transaction_action::offer, rules().store_timeout};
  bool is_all_certain = true;
  for (auto& [source, update] : *updates_) {
    if (source == global_partition())
      continue;
    const auto& partition = partitions_->at(source);
    update.is_unchanged = false;
    // A staged partition has not been read, so it has no output in this transaction.
    update.is_certain = partition.is(owned_partition::phase::staged);
    is_all_certain = is_all_certain && update.is_certain;
    offer.offsets[source] = partition.commit_for(update);
  }
  if (const auto global = updates_->find(global_partition()); global != updates_->end())
    global->second.is_certain = is_all_certain;
  phase_ = phase::offering;
  offered_ = effects().now();
  transact(std::move(offer), [this] { write(checkpoint_status::prepared, [this] { commit_transaction(); }); });
}

/// Delivery resumes only after the commit, because the output of later records belongs to the next transaction.
void checkpoint_attempt::commit_transaction() {
  transact({transaction_action::commit, rules().store_timeout}, [this] {
    reporter_->count_commit(offered_);
    resume_delivery();
    complete_prepared();
  });
}

void checkpoint_attempt::complete_prepared() {
  owner_map owners;
  for (const auto& [source, update] : *updates_)
    owners[source] = update.owner;
  use_store(
      rules().store_timeout, [owners](checkpoint_store& store) { return store.settle(owners, true); },
      [this] { apply_locally(); });
}

void checkpoint_attempt::write(checkpoint_status status, std::function<void()> then) {
  phase_ = phase::storing;
  use_store(
      rules().store_timeout,
      [updates = updates_, time = time_ = clock_->next(effects().wall_time()), status](checkpoint_store& store) {
        return store.write(*updates, time, status);
      },
      std::move(then));
}

/// The next barrier must wait for this, because a task forgets what it has captured by then.
void checkpoint_attempt::apply_locally() {
  phase_ = phase::applying;
  std::vector<local_change> changes;
  for (const auto& [source, update] : *updates_)
    if (const auto& partition = partitions_->at(source); !update.is_unchanged)
      changes.push_back(
          {partition.state().lease(), partition.mark_for(update, time_), update.changed, partition.state().upgrade()});
  if (changes.empty()) {
    note_stored({});
    return;
  }
  // The next transaction is open by now. If it cannot be committed in time, the reset shall name the true cause.
  const auto timeout = needs_transaction_ ? std::min(rules().reset_timeout,
                                                     rules().period + rules().drain_timeout + rules().store_timeout)
                                          : rules().reset_timeout;
  slow_at_ = effects().now() + std::chrono::seconds{1};
  use_store(
      timeout,
      [changes, slice_bytes = rules().limits.slice_bytes](checkpoint_store&) {
        return apply_changes(changes, slice_bytes);
      },
      [this](std::map<topic_partition, state_upgrade> upgrades) { note_stored(std::move(upgrades)); });
}

instant checkpoint_attempt::report_if_slow() {
  if (effects().now() >= slow_at_) {
    slow_at_ = never;
    is_reported_slow_ = true;
    reporter_->report_wait("waiting for the local state to take the last checkpoint");
  }
  return slow_at_;
}

void checkpoint_attempt::note_stored(std::map<topic_partition, state_upgrade> upgrades) {
  source_commands::stored known;
  for (const auto& [source, update] : *updates_) {
    auto& partition = partitions_->at(source);
    if (partition.note_stored(update))
      startable_.push_back(source);
    if (update.is_unchanged)
      continue;
    auto& state = partition.state();
    if (const auto& upgrade = state.upgrade(); upgrade.pending() && upgrade.has_migrated_all())
      effects().log(severity::info, "all state of " + to_string(source) + " is migrated and stored");
    state.note_applied(update, std::move(upgrades.at(source)));
    reporter_->count_checkpoint_bytes(update.changed->bytes().size());
    if (source != global_partition())
      known.commits[source] = partition.last_commit();
  }
  if (assignment_)
    partitions_->note_stored_assignment(std::move(*assignment_));
  if (!known.commits.empty())
    reporter_->count_checkpoint();
  source_->schedule().note_checkpoint_stored();
  effects().tell(std::move(known));
  if (is_reported_slow_)
    reporter_->report();
  finish();
}

offset_map checkpoint_attempt::stored_offsets() const {
  offset_map offsets;
  for (const auto& [source, update] : *updates_)
    offsets[source] = update.next;
  for (const auto& task : tasks_)
    offsets.insert(task.other_places.begin(), task.other_places.end());
  return offsets;
}

fault checkpoint_attempt::timeout_fault() const {
  if (phase_ == phase::checking)
    return {timeout_error("drain", {"the check of the logs"}), failure_class::outside};
  if (phase_ == phase::draining)
    return {timeout_error("drain", {"the poller"}), failure_class::task};
  if (phase_ == phase::applying)
    return {timeout_error("checkpoint", {"the local state"}), failure_class::outside};
  if (phase_ != phase::capturing)
    return region_attempt::timeout_fault();
  std::vector<std::string> late;
  bool is_output_only = true; // If only the output is late, Kafka is away, and no task is at fault.
  const auto& stages = source_->shape().stages;
  // A worker with time waits for the stages without time that follow it.
  const bool has_others =
      std::ranges::any_of(awaited_, [&stages](task_id task) { return !stages[task.stage].has_time(); });
  for (const auto task : awaited_) {
    if (has_others && stages[task.stage].has_time())
      continue;
    late.push_back(source_->shape().describe(task));
    is_output_only = is_output_only && stages[task.stage].is_output;
  }
  if (late.empty())
    late.emplace_back(rules().has_time() ? "Kafka to confirm the output"
                                         : "the dead-letter topic, or an acknowledgement");
  return {timeout_error("drain", late), is_output_only ? failure_class::outside : failure_class::task};
}

} // namespace weir::detail
