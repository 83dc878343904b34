// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/owned_partition.hpp>

#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/region/checkpoint_name.hpp>

namespace weir::detail {

namespace {

/// Whether the store has lost the checkpoint that the commit names. A rewind may have taken its number since.
bool has_lost(const restored_partition& taken, checkpoint_name named) {
  return named.number >= taken.last && named != name_of(taken.complete);
}

/// A step back clears the store's `output_from`, so that the output is written again.
bool has_not_gone_back(const restored_partition& taken, checkpoint_name named) {
  return named == name_of(taken.complete) || taken.output_from != no_offset;
}

} // namespace

void owned_partition::note_commit(const stored_commit& found) {
  given_.committed = found.position;
  given_.committed_metadata = found.metadata;
}

bool owned_partition::note_partition_count(std::int32_t count) {
  given_.partition_count = std::max(given_.partition_count, count);
  return partition_count_ > 0 && count > partition_count_;
}

void owned_partition::adopt(const topic_partition& source, const restored_partition& taken, bool is_in_assignment,
                            std::uint64_t line) {
  const auto named = named_checkpoint(given_.committed_metadata, rules_->name);
  const bool rebuilds = rules_->rebuilds && !taken.complete && source != global_partition() && !given_.is_forced;
  // Only a commit inside a transaction says exactly which output Kafka has.
  const bool catches_up = rules_->is_transactional && named && has_lost(taken, *named);
  const auto first = rebuilds ? given_.beginning : given_.start.position;
  owner_ = taken.owner;
  line_ = line;
  stored_state_ = taken.complete.value_or(checkpoint_mark{}).state;
  log_mark_ = drops_state_ || given_.is_forced ? "" : taken.log_mark;
  last_ = catches_up ? named->number : taken.last;
  partition_count_ = std::max(taken.topic.partition_count, given_.partition_count);
  const bool follows_other_name =
      rules_->rebuilds && rules_->is_transactional && !named && is_region_commit(given_.committed_metadata);
  const bool trusts_commit = rebuilds || catches_up || follows_other_name ||
                             (rules_->is_transactional && named && has_not_gone_back(taken, *named));
  output_from_ = trusts_commit ? std::max(taken.output_from, given_.committed) : taken.output_from;
  if (drops_state_ || given_.is_forced)
    output_from_ = no_offset;
  clock_ = trusts_commit && output_from_ != no_offset ? named_clock(given_.committed_metadata) : "";
  stored_as_ = name_of(taken.complete).value_or(checkpoint_name{});
  stored_ = taken.complete ? taken.complete->next : no_offset;
  initial_ = taken.complete ? taken.initial : first;
  const bool lacks_baseline = source != global_partition() && ((rules_->is_transactional && named != stored_as_) ||
                                                               (rules_->keeps_assignment && !is_in_assignment));
  if (drops_state_) {
    seek_to_ = initial_;
  } else if (given_.is_forced || !taken.complete) {
    seek_to_ = first;
  } else if (lacks_baseline) {
    seek_to_ = stored_;
  }
  note_sent();
}

void owned_partition::expect_first_batch() {
  phase_ = phase::starting;
  read_in_.reset();
  batches_ = 0;
}

bool owned_partition::accept(const packed_batch& batch) {
  if (batch.sequence != batches_++ || batch.epoch != read_in_.value_or(batch.epoch))
    return false;
  read_in_ = batch.epoch;
  return true;
}

partition_update owned_partition::make_update(offset reached) const {
  return {.owner = owner_,
          .next = seek_to_.value_or(reached),
          .forgets_the_rest = drops_state_,
          .base = stored_as_,
          .after = last_,
          .topic = {given_.topic_id, partition_count_},
          .output_from = is_moved() && seek_to_ < std::max(reached, stored_) ? no_offset : output_from_,
          .log_mark = is_moved() ? "" : log_mark_,
          .base_state = stored_state_,
          .line = line_};
}

bool owned_partition::is_changed_by(const partition_update& update) const {
  return seek_to_ || update.has_changes() || update.next != stored_;
}

bool owned_partition::close_for_seek() {
  return seek_to_ && std::exchange(phase_, phase::staged) != phase::staged;
}

bool owned_partition::note_stored(const partition_update& update) {
  stored_ = update.next;
  if (update.is_unchanged)
    return false;
  last_ = following(last_);
  stored_as_ = {owner_, last_};
  stored_state_ = update.state();
  output_from_ = update.output_from;
  log_mark_ = update.log_mark;
  drops_state_ = given_.is_forced = false;
  if (!std::exchange(seek_to_, std::nullopt))
    return false;
  phase_ = phase::starting;
  return true;
}

stored_commit owned_partition::last_commit() const {
  return {stored_, with_checkpoint(given_.start.metadata, rules_->name, stored_as_) + clock_field(clock_)};
}

stored_commit owned_partition::commit_for(const partition_update& update) const {
  // The commit says which output Kafka has, so it does not go back while the state catches up.
  return {std::max(update.next, update.output_from),
          with_checkpoint(given_.start.metadata, rules_->name, {owner_, following(last_)}) + clock_field(clock_)};
}

} // namespace weir::detail
