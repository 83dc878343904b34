// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that drains the members and stores their state.
#include <weir/runtime/region/region_machine.hpp>
#include <weir/runtime/store/assignment_list.hpp>

namespace weir::detail {

bool region_machine::is_checkpoint_due() const {
  return !waiting_.empty() || regroups_ == regrouping::wanted || effects_->now() >= next_periodic_ ||
         (rules_.trigger_count > 0 && delivered_ >= rules_.trigger_count) || has_passed_exhausted_ ||
         any_is(standing::staged);
}

void region_machine::begin_checkpoint() {
  for (auto& next : std::exchange(waiting_, {})) {
    const auto is_missing = [this](const auto& entry) {
      const auto held = partitions_.find(entry.first);
      return held == partitions_.end() || held->second.stage == standing::wanted;
    };
    if (next.kind == region_request_kind::move && std::ranges::any_of(next.offsets, is_missing)) {
      effects_->tell(source_commands::answer{
          next.id, fail(errc::invalid_command, "the region has reset during the command; see its status")});
      continue;
    }
    if (next.kind == region_request_kind::move)
      for (const auto& [source, at] : next.offsets)
        partitions_[source].seek_to = at;
    served_.push_back(std::move(next));
  }
  if (regroups_ == regrouping::wanted)
    regroups_ = regrouping::served;
  begun_ = effects_->now();
  awaited_.clear();
  enter(phase::draining, rules_.drain_timeout);
  effects_->tell(source_commands::drain{round_});
}

void region_machine::follow(source_events::drained& next) {
  if (phase_ != phase::draining || next.round != round_)
    return;
  phase_ = phase::capturing;
  draining_records_ = 0;
  for (const auto& [sent, size] : in_flight_)
    draining_records_ += size;
  delivered_ = 0;
  has_passed_exhausted_ = false;
  next_periodic_ = effects_->now() + rules_.period;
  updates_ = std::make_shared<update_map>();
  offset_map reached;
  for (const auto& [source, held] : partitions_) {
    if (held.stage == standing::wanted)
      continue;
    const auto at = held.stage == standing::flowing ? next.offsets.at(source) : held.seek_to.value_or(held.stored);
    (*updates_)[source] =
        update_for(held, at, held.stage == standing::flowing ? next.log_marks[source] : held.log_mark);
    if (source != global_partition())
      reached[source] = at;
  }
  for (const auto task : edges_->shape().tasks())
    awaited_.insert(task);
  edges_->mark(round_, reached);
}

partition_update region_machine::update_for(const owned_partition& held, offset reached, std::string log_mark) {
  // After a seek, the output is written again.
  const bool is_moved =
      held.seek_to && (held.stage == standing::flowing || (held.stored != no_offset && held.seek_to != held.stored));
  return {.owner = held.owner,
          .next = held.seek_to.value_or(reached),
          .forgets_the_rest = held.forgets,
          .base = held.stored_as,
          .after = held.last,
          .topic = {held.given.topic_id, held.partition_count},
          .output_from = is_moved ? no_offset : held.output_from,
          .log_mark = is_moved ? "" : std::move(log_mark)};
}

void region_machine::collect(task_id from, captured_state& captured) {
  if (phase_ != phase::capturing || captured.round != round_ || awaited_.erase(from) == 0)
    return;
  const auto stage = edges_->shape().stages[from.stage].stored_name();
  for (auto& [source, groups] : captured.changed)
    if (const auto update = updates_->find(source); update != updates_->end())
      for (auto& [key_group, value] : groups)
        update->second.changed[{stage, key_group}] = std::move(value);
}

void region_machine::store_if_captured() {
  if (!awaited_.empty() || !in_flight_.empty())
    return;
  if (batch_limit_.grow(draining_records_, effects_->now() - begun_))
    effects_->tell(source_commands::limit_batches{batch_limit_.records()});
  complete_updates();
  const bool has_news = std::ranges::any_of(*updates_, [](const auto& entry) { return !entry.second.is_unchanged; });
  if (rules_.is_transactional && has_news && updates_->size() > updates_->count(global_partition())) {
    write_in_transaction();
    return;
  }
  resume();
  write(checkpoint_status::complete, [this] { finish_checkpoint(); });
}

void region_machine::complete_updates() {
  if (const auto own = updates_->find(global_partition()); own != updates_->end() && rules_.keeps_assignment)
    if (const auto listed = assignment(); listed != stored_assignment_ || own->second.forgets_the_rest)
      own->second.changed[assignment_key()] = pack_assignment(listed);
  for (auto& [source, update] : *updates_) {
    const auto& held = partitions_.at(source);
    update.is_unchanged = !held.seek_to && update.changed.empty() && update.next == held.stored;
  }
}

std::set<topic_partition> region_machine::assignment() const {
  auto listed = stored_assignment_;
  for (const auto& [source, update] : *updates_)
    listed.insert(source);
  std::erase_if(listed,
                [this](const auto& source) { return source == global_partition() || unassigned_.contains(source); });
  return listed;
}

/// A partition that jumps stays closed until its new place is stored.
void region_machine::resume() {
  source_commands::resume resumed;
  for (auto& [source, held] : partitions_) {
    if (held.seek_to && held.stage != standing::staged)
      resumed.closed.push_back(source);
    held.stage = held.seek_to ? standing::staged : held.stage;
  }
  counters_.paused_micros += gauges_.last_drain_micros = micros_between(begun_, effects_->now());
  gauges_.longest_drain_micros = std::max(gauges_.longest_drain_micros, gauges_.last_drain_micros);
  if (regroups_ != regrouping::served) // A reset follows, which would only replay the records.
    effects_->tell(std::move(resumed));
}

/// The offsets join the transaction before the store is asked. So a new owner that reads the commits after its take
/// waits for this transaction, if the write succeeds. Delivery waits for the commit: its output belongs to the next
/// one.
void region_machine::write_in_transaction() {
  transaction_step offer{transaction_action::offer, rules_.store_timeout};
  std::map<topic_partition, owner_number> owners;
  bool is_all_certain = true;
  for (auto& [source, update] : *updates_) {
    const auto& held = partitions_.at(source);
    owners[source] = held.owner;
    if (source == global_partition())
      continue;
    update.is_unchanged = false;
    update.is_certain = held.stage == standing::staged; // It has no output in this transaction.
    is_all_certain = is_all_certain && update.is_certain;
    // The commit says which output Kafka has, so it does not go back while the state catches up.
    offer.offsets[source] =
        commit_for(held, std::max(update.next, update.output_from), {held.owner, following(held.last)});
  }
  if (const auto own = updates_->find(global_partition()); own != updates_->end())
    own->second.is_certain = is_all_certain;
  const auto complete = [this, owners, offered = effects_->now()] {
    ++counters_.commits;
    counters_.commit_micros += micros_between(offered, effects_->now());
    resume();
    use_store(
        phase::completing, rules_.store_timeout,
        [owners](checkpoint_store& store) { return store.settle(owners, true); }, [this] { finish_checkpoint(); });
  };
  transact(phase::offering, std::move(offer), [this, complete] {
    write(checkpoint_status::prepared, [this, complete] {
      transact(phase::committing, {transaction_action::commit, rules_.store_timeout}, complete);
    });
  });
}

void region_machine::write(checkpoint_status status, std::function<void()> then) {
  last_time_ = std::max(effects_->wall_time(), last_time_ + milliseconds{1}); // A rewind tells them apart by it.
  use_store(
      phase::writing, rules_.store_timeout,
      [updates = updates_, time = last_time_, status](checkpoint_store& store) {
        return store.write(*updates, time, status);
      },
      std::move(then));
}

void region_machine::finish_checkpoint() {
  enter(phase::idle);
  source_commands::stored known;
  offset_map offsets;
  partition_list staged;
  for (const auto& [source, update] : *updates_) {
    auto& held = partitions_.at(source);
    offsets[source] = held.stored = update.next;
    if (update.is_unchanged)
      continue;
    held.stored_as = {held.owner, held.last = following(held.last)};
    held.output_from = update.output_from;
    held.log_mark = update.log_mark;
    held.forgets = held.given.is_forced = false;
    if (std::exchange(held.seek_to, std::nullopt)) {
      held.stage = standing::starting;
      staged.push_back(source);
    }
    for (const auto& [key, value] : update.changed)
      counters_.checkpoint_bytes += value ? value->bytes.size() : 0;
    if (source != global_partition())
      known.commits[source] = commit_for(held, update.next, held.stored_as);
    else if (const auto listed = update.changed.find(assignment_key()); listed != update.changed.end())
      stored_assignment_ = unpack_assignment({{listed->first, listed->second.value_or(state_value{})}});
  }
  counters_.checkpoints += known.commits.empty() ? 0U : 1U;
  updates_.reset();
  failures_.note_checkpoint(offsets);
  effects_->tell(std::move(known));

  restoration released;
  for (const auto& next : served_)
    for (const auto& [source, unused] : next.offsets)
      if (next.kind == region_request_kind::leave && partitions_.erase(source) > 0)
        released.dropped.push_back(source);
  if (!released.dropped.empty())
    for (const auto task : edges_->shape().tasks())
      effects_->post({epoch_, source_task_id, task, restore_request{0, released}});
  start(staged);
  answer(served_, {});
  if (regroups_ == regrouping::served)
    regroups_ = regrouping::due;
}

stored_commit region_machine::commit_for(const owned_partition& held, offset next, checkpoint_name name) const {
  return {next, with_checkpoint(held.given.start.metadata, rules_.name, name)};
}

} // namespace weir::detail
