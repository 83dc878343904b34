// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/region_machine.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

region_machine::region_machine(region_rules rules, region_effects& effects, std::shared_ptr<region_state> state)
    : rules_{std::move(rules)}, effects_{&effects}, partitions_{rules_, std::move(state)} {}

void region_machine::hear(source_event next) {
  std::visit([this](auto& event) { handle(event); }, next);
}

void region_machine::receive(envelope message) {
  if (message.epoch != epoch_ || !source_)
    return;
  if (auto* ack = std::get_if<edge_ack>(&message.content)) {
    if (checkpoint_)
      checkpoint_->note_progress();
    source_->acknowledge(message.from, std::move(*ack));
  } else if (auto* captured = std::get_if<captured_state>(&message.content); captured && checkpoint_) {
    checkpoint_->handle(message.from, *captured);
  } else if (const auto* restored = std::get_if<restored_state>(&message.content); restored && restore_) {
    restore_->handle(message.from, *restored);
    if (const auto failure = restore_->failure())
      reset(*failure);
  } else if (auto* problem = std::get_if<fault>(&message.content)) {
    reset(source_->note_task_fault(message.from, std::move(*problem)));
  } else if (std::holds_alternative<checkpoint_wanted>(message.content)) {
    checkpoint_early(message.from);
  } else if (auto* timed = std::get_if<timed_message>(&message.content); timed && source_->timed()) {
    source_->timed()->receive(message.from, std::move(*timed));
  }
}

/// The checkpoint may have to wait for the last one or for a restore. Delivery stops until then, which bounds the
/// memory.
void region_machine::checkpoint_early(task_id asker) {
  if (checkpoint_ && checkpoint_->will_capture(asker))
    return;
  source_->schedule().request_early();
  effects_->tell(source_commands::drain{0});
}

/// A migration takes a checkpoint for each slice, and those do not wait for the period.
void region_machine::hasten_upgrades() {
  for (const auto& [source, partition] : partitions_)
    if (const auto& upgrade = partition.state().upgrade(); upgrade.pending() && upgrade.migrated() > 0)
      source_->schedule().request_early();
}

void region_machine::lose_task(const fault& problem) {
  if (source_)
    reset(problem);
}

void region_machine::regroup() {
  if (source_)
    source_->schedule().request_regroup();
  if (const auto& problem = reporter_.problem();
      phase_ == phase::backing_off && problem && problem->code == errc::try_later)
    backoff_until_ = effects_->now();
}

instant region_machine::step() {
  if (auto reason = std::exchange(rejection_, std::nullopt))
    reset({std::move(*reason), failure_class::lasting});
  if (restore_ && restore_->is_restored())
    finish_restore();
  if (checkpoint_)
    checkpoint_->store_if_ready();
  if (phase_ == phase::backing_off && effects_->now() >= backoff_until_)
    phase_ = phase::active;
  else if (const auto* late = waiting_attempt(); late != nullptr && effects_->now() >= late->deadline())
    reset_on_timeout(late->timeout_fault());
  else if (restore_ && effects_->now() >= restore_->deadline())
    reset(restore_->timeout_fault());
  if (phase_ == phase::active && waiting_attempt() == nullptr)
    choose_work();

  if (phase_ != phase::active)
    return backoff_until_;
  upkeep_.step();
  if (restore_ && restore_->is_restored())
    return effects_->now();
  if (const auto* attempt = waiting_attempt())
    return std::min(attempt->deadline(), checkpoint_ ? checkpoint_->report_if_slow() : never);
  if (requests_.wants_reset() && !restore_)
    return effects_->now(); // One request for a reset was impossible, and the next one waits.
  if (source_ && source_->schedule().is_due(effects_->now()))
    return effects_->now(); // Other work has come first.
  return std::min(source_ ? source_->schedule().next_periodic() : never,
                  restore_ ? std::min(restore_->next_commit_query(), restore_->deadline()) : never);
}

void region_machine::handle(source_events::granted& event) {
  handle(source_events::partition_counts{partitions_.add(std::move(event.partitions))});
}

void region_machine::handle(const source_events::opened& event) {
  for (const auto& source : event.partitions) {
    if (event.epoch != epoch_ || !partitions_.is(source, owned_partition::phase::starting))
      continue;
    partitions_.at(source).note_opened();
    if (const auto* timed = source_->timed())
      timed->note_opened(source);
  }
}

void region_machine::handle(const timed_messages::end_changed& event) {
  if (partitions_.is(event.source, owned_partition::phase::flowing))
    source_->timed()->note_end(event);
}

void region_machine::handle(const source_events::batch& event) {
  // The poller closes a partition that is not flowing before it gets this acknowledgement, which only returns credit.
  if (!partitions_.is(event.records.source, owned_partition::phase::flowing))
    effects_->tell(source_commands::acknowledge{event.sent});
  else if (const auto delivered = source_->deliver(event); !delivered)
    reset(delivered.error());
}

void region_machine::handle(source_events::drained& event) {
  if (checkpoint_)
    checkpoint_->handle(event);
}

void region_machine::handle(source_events::logs_checked& event) {
  if (checkpoint_)
    checkpoint_->handle(event);
}

void region_machine::handle(const source_events::gone& event) {
  partition_list lost;
  for (const auto& source : event.partitions)
    if (const bool has_state = !partitions_.is(source, owned_partition::phase::wanted);
        partitions_.remove(source) && has_state)
      lost.push_back(source);
  if (!lost.empty())
    reset({{errc::fenced, "this member has lost " + to_string(lost)}, failure_class::nobody});
}

void region_machine::handle(const source_events::unassigned& event) {
  partitions_.note_unassigned(event.partitions);
}

void region_machine::handle(source_events::region_request& event) {
  const bool is_possible = phase_ != phase::ended && (source_ || is_reset_request(event.kind));
  requests_.add(std::move(event), is_possible ? std::nullopt : reporter_.problem());
}

void region_machine::handle(source_events::commits& event) {
  if (restore_)
    restore_->handle(event);
}

void region_machine::handle(const source_events::log_changed& event) {
  partitions_.note_log_change(event.source, {event.reason, event.intact_to});
  // A checkpoint that is being stored goes on, so that the operator's rewind finds none that is only prepared.
  const bool is_storing = refusal_ || (checkpoint_ && checkpoint_->is_storing());
  if (!is_storing)
    reset({{errc::checkpoint_mismatch, event.reason}, failure_class::nobody});
}

/// Only the store knows whether an operator has accepted a higher count, so the partitions are taken again.
void region_machine::handle(const source_events::partition_counts& event) {
  if (const auto grown = partitions_.note_partition_counts(event.counts); rules_.has_keyed_state && !grown.empty())
    reset({{errc::stopped, "partitions were added to " + grown}, failure_class::nobody});
}

void region_machine::handle(const fault& event) {
  if (event.place && partitions_.is(event.place->source, owned_partition::phase::flowing))
    reset(event);
}

std::array<const region_attempt*, 3> region_machine::attempts() const {
  return {restore_.get(), checkpoint_.get(), refusal_.get()};
}

const region_attempt* region_machine::waiting_attempt() const {
  for (const auto* attempt : attempts())
    if (attempt && attempt->is_waiting())
      return attempt;
  return nullptr;
}

region_attempt::setup region_machine::next_attempt() {
  return {&rules_, effects_, ++last_round_, [this] { review_attempts(); }};
}

/// No attempt waits when this runs. So the only one that can exist is a restore that reads commits or state.
void region_machine::choose_work() {
  if (!partitions_.log_changes().empty()) {
    refusal_ = std::make_unique<refusal_attempt>(next_attempt(), partitions_);
    refusal_->begin();
    return;
  }
  const bool has_wanted = partitions_.any_is(owned_partition::phase::wanted);
  const bool has_staged = partitions_.any_is(owned_partition::phase::staged);
  const bool is_running = !has_wanted && !has_staged;
  if (is_running) {
    requests_.finish_reset();
    if (!source_)
      requests_.skip_checkpoint();
    reporter_.clear_problem();
  }
  if (restore_)
    restore_->query_commits_if_due();
  const bool is_requested = requests_.wants_checkpoint();
  if (restore_ && restore_->proceed())
    review_attempts();
  else if (!restore_ && has_wanted)
    begin_restore();
  else if (is_running && !is_requested && requests_.wants_reset())
    reset_on_request();
  else if (source_ && source_->schedule().is_regroup_due() && !is_requested && !requests_.is_resetting())
    reset({{errc::stopped, "its tasks have changed"}, failure_class::nobody});
  else if (source_ && (is_requested || has_staged || source_->schedule().is_due(effects_->now())))
    begin_checkpoint();
}

void region_machine::begin_restore() {
  restore_ = std::make_unique<restore_attempt>(next_attempt(), partitions_, reporter_);
  // Opening the producer ends this group member's last transaction, which reading the commits would wait for.
  if (rules_.has_output && !std::exchange(has_producer_, true))
    restore_->open_output();
  else
    restore_->take_partitions();
}

void region_machine::begin_checkpoint() {
  requests_.begin_checkpoint();
  checkpoint_ = std::make_unique<checkpoint_attempt>(next_attempt(), partitions_, *source_, reporter_, batch_limit_,
                                                     checkpoint_clock_);
  checkpoint_->begin();
}

/// Acts on an attempt that has failed, has finished, or needs the tasks. No code of an attempt is running by then.
void region_machine::review_attempts() {
  for (const auto* attempt : attempts()) {
    // The fault is copied, because the reset destroys the attempt.
    if (const auto problem = attempt ? attempt->failure() : std::nullopt) {
      reset(*problem);
      return;
    }
  }
  if (checkpoint_ && checkpoint_->is_finished())
    finish_checkpoint();
  else if (refusal_ && refusal_->is_finished())
    refusal_.reset();
  else if (restore_ && restore_->is_finished())
    restore_.reset();
  else if (restore_ && restore_->has_state_to_send())
    restore_tasks();
}

void region_machine::restore_tasks() {
  const bool begins_epoch = !source_;
  if (begins_epoch) {
    auto shape = effects_->start_tasks();
    if (!shape) {
      reset({shape.error(), failure_class::outside});
      return;
    }
    source_ = std::make_unique<source_task>(
        rules_, *effects_, partitions_, retries_, reporter_, epoch_, std::move(*shape),
        source_task::failure_handlers{[this](const fault& problem) { reset(problem); },
                                      [this](error reason) { rejection_ = std::move(reason); }});
  }
  restore_->send_state(*source_, begins_epoch);
}

void region_machine::finish_restore() {
  const auto finished = std::move(restore_);
  reporter_.count_restore(finished->begun());
  reporter_.set_state_bytes(partitions_.state_bytes());
  upkeep_.note_taken(finished->adopted());
  hasten_upgrades();
  source_->start_reading(finished->adopted());
}

void region_machine::finish_checkpoint() {
  const auto finished = std::move(checkpoint_);
  retries_.note_checkpoint(finished->stored_offsets());
  if (auto* timed = source_->timed())
    timed->note_stored(finished->tasks());
  const auto revoked = requests_.remove_revoked();
  for (const auto& source : revoked)
    reporter_.set_ended(source, false);
  source_->drop_state(revoked);
  reporter_.set_state_bytes(partitions_.state_bytes());
  upkeep_.note_checkpoint(finished->updates());
  hasten_upgrades();
  source_->start_reading(finished->startable());
  requests_.finish_checkpoint();
  if (const auto sound = partitions_.check_states(); !sound)
    reset({sound.error(), failure_class::outside});
}

void region_machine::reset_on_request() {
  auto request = requests_.pop_reset();
  if (!request)
    return;
  const bool is_to_initial = request->kind == region_request_kind::reset_to_initial;
  reset(
      {{errc::stopped, is_to_initial ? "to its initial state, by a command" : "by a command"}, failure_class::nobody});
  requests_.begin_reset(std::move(*request));
}

/// A stage that is too slow for the drain is not at fault as long as its batches can be made smaller.
void region_machine::reset_on_timeout(fault problem) {
  const bool is_slow = checkpoint_ && checkpoint_->is_capturing() && problem.kind == failure_class::task &&
                       !rules_.has_time() && source_->has_work_in_flight();
  const bool shrinks = is_slow && batch_limit_.shrink(source_->largest_batch());
  if (shrinks) {
    problem.kind = failure_class::outside;
    problem.reason.message += fmt::format("; it goes on with batches of up to {} record(s)", batch_limit_.records());
  } else if (is_slow) {
    problem.reason.message += "; if it is only slow, raise drain_timeout";
  }
  reset(problem);
  if (shrinks)
    effects_->tell(source_commands::limit_batches{batch_limit_.records()});
}

void region_machine::reset(const fault& problem) {
  constexpr milliseconds min_wait_when_fenced{1000}; // The group needs time to revoke a partition that has moved.
  if (phase_ == phase::ended)
    return;
  auto wait = retries_.note(problem);
  if (wait && problem.reason.code == errc::fenced && problem.kind == failure_class::outside)
    wait = std::max(*wait, min_wait_when_fenced);
  if (checkpoint_)
    reporter_.count_failed_checkpoint();
  if (wait && source_)
    reporter_.count_reset();
  end_epoch();

  const auto reason = wait ? problem.reason : wait.error();
  requests_.fail_interrupted(reason);
  phase_ = wait ? phase::backing_off : phase::ended;
  backoff_until_ = deadline_after(effects_->now(), wait.value_or(forever));
  const bool is_intended = problem.kind == failure_class::nobody && problem.reason.code == errc::stopped;
  if (!is_intended)
    reporter_.set_problem(reason);
  if (!wait) {
    requests_.fail_resets(reason);
    effects_->tell(source_commands::end_consumer{reason});
  } else if (problem.kind == failure_class::nobody) {
    effects_->log(severity::info, "the region resets: " + reason.message);
  } else {
    requests_.fail_resets(reason);
    for (const auto& [source, partition] : partitions_)
      partition.state().lease()->set_backoff_cause(reason.message);
    effects_->log(severity::warning,
                  fmt::format("the region resets in {}: {}", format_duration(*wait), reason.message));
  }
  reporter_.report();
}

void region_machine::end_epoch() {
  epoch_ = following(epoch_);
  effects_->stop_tasks();
  effects_->tell(source_commands::stop_delivery{});
  if (source_)
    source_->return_credit();
  if (std::exchange(has_producer_, false))
    effects_->close_output();
  refusal_.reset();
  checkpoint_.reset();
  restore_.reset();
  source_.reset();
  partitions_.reset();
  reporter_.forget_ended();
  reporter_.count_restored_bytes(0, 0);
}

} // namespace weir::detail
