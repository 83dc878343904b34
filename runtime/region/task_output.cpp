// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/task_output.hpp>

#include <algorithm>

namespace weir::detail {

task_output::task_output(task_id self, region_epoch epoch, topology shape, post_function post, bool drops_malformed)
    : self_{self}, epoch_{epoch}, shape_{std::move(shape)}, post_{std::move(post)}, drops_malformed_{drops_malformed},
      successors_{shape_.successors(self.stage)} {}

void task_output::send(const packed_batch& batch, std::vector<record_failure> notes, on_handled then,
                       std::function<void()> on_room) {
  const auto whole = std::make_shared<sending>(
      sending{0, std::move(notes), std::move(then), std::move(on_room), 0, batch.source, batch.records});
  for (const auto stage : successors_) {
    if (!shape_.splits_by_key(stage)) {
      send_to(shape_.owner(stage, batch.source, 0), batch, whole);
      continue;
    }
    std::map<task_id, record_block> parts;
    for (auto rest = batch.records->bytes(); !rest.empty();) {
      const auto next = record_block::read(rest);
      parts[shape_.owner(stage, batch.source, key_group_of(next.key, shape_.key_groups))].append(next);
    }
    for (auto& [worker, part] : parts)
      send_to(worker,
              {batch.source,
               batch.epoch,
               batch.sequence,
               std::make_shared<record_block>(std::move(part)),
               {},
               batch.is_derived,
               batch.progress},
              whole);
  }
  if (whole->open == 0)
    whole->then(std::move(whole->notes));
}

void task_output::send_to(task_id to, packed_batch batch, const std::shared_ptr<sending>& whole) {
  if (batch.records->empty())
    return;
  const auto sequence = sequences_[to]++;
  ++whole->open;
  ++whole->queued;
  queued_.emplace(to, sequence);
  unanswered_.emplace(std::pair{to, sequence}, whole);
  post_({epoch_, self_, to, edge_batch{sequence, std::move(batch)}});
}

void task_output::mark(std::uint64_t round, const offset_map& offsets) {
  for (const auto stage : successors_)
    for (task_id to{stage, 0}; to.worker < shape_.stages[stage].workers; ++to.worker)
      post_({epoch_, self_, to, barrier{sequences_[to]++, round, offsets}});
}

void task_output::acknowledge(task_id from, edge_ack ack) {
  const auto answered = unanswered_.find({from, ack.sequence});
  if (answered == unanswered_.end())
    return;
  const auto whole = answered->second;
  const bool makes_room = queued_.erase(answered->first) > 0 && --whole->queued == 0;
  if (ack.is_final) {
    unanswered_.erase(answered);
    std::ranges::move(ack.notes, std::back_inserter(whole->answers));
    --whole->open;
  }
  if (whole->open == 0)
    finish(*whole);
  else if (makes_room && whole->on_room)
    whole->on_room();
}

void task_output::finish(sending& whole) const {
  std::ranges::stable_sort(whole.answers, {}, &record_failure::at);
  if (const auto* traced = find_trace(whole)) {
    const auto code = traced->cause == failure_cause::malformed ? errc::malformed_record : errc::record_failed;
    post_({epoch_, self_, source_task_id,
           fault{{code, traced->reason}, failure_class::record, record_place{whole.source, traced->at}, true}});
    return;
  }
  const auto repeated =
      std::ranges::unique(whole.answers, {}, &record_failure::at); // The predecessor counts one for a record.
  std::move(whole.answers.begin(), repeated.begin(), std::back_inserter(whole.notes));
  whole.then(std::move(whole.notes));
}

/// A record has left no trace if this stage has no state, and each successor has rejected all that was derived from it.
const record_failure* task_output::find_trace(const sending& whole) const {
  if (whole.answers.empty())
    return nullptr;
  std::map<offset, std::size_t> handled;
  for (auto rest = whole.records->bytes(); !rest.empty();)
    handled[record_block::read(rest).offset] += successors_.size();
  for (const auto& next : whole.answers)
    --handled[next.at];
  const bool has_state = shape_.stages[self_.stage].scope != stage_scope::none;
  const auto found = std::ranges::find_if(whole.answers, [&](const record_failure& next) {
    return (next.cause != failure_cause::malformed || !drops_malformed_) && (has_state || handled[next.at] != 0);
  });
  return found == whole.answers.end() ? nullptr : &*found;
}

} // namespace weir::detail
