// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/task_output.hpp>

#include <weir/protocol/detail/local_frame.hpp>

#include <algorithm>

namespace weir::detail {

task_output::task_output(task_id self, region_epoch epoch, topology shape, post_function post, bool drops_malformed)
    : self_{self}, epoch_{epoch}, shape_{std::move(shape)}, post_{std::move(post)}, drops_malformed_{drops_malformed},
      successors_{shape_.successors(self.stage)} {}

void task_output::send(const packed_batch& batch, std::vector<record_failure> notes, on_handled then,
                       std::function<void()> on_room) {
  const auto sent = std::make_shared<sent_batch>(
      sent_batch{0, std::move(notes), std::move(then), std::move(on_room), 0, batch.source, batch.records});
  for (const auto stage : successors_) {
    if (!shape_.splits_by_key(stage)) {
      send_to(shape_.owner(stage, batch.source, 0), batch, sent);
      continue;
    }
    std::map<task_id, record_block> parts;
    for (auto rest = batch.records->bytes(); !rest.empty();) {
      const auto next = record_block::read(rest);
      const auto key = batch.is_derived ? without_local_frame(next.key) : next.key;
      parts[shape_.owner(stage, batch.source, key_group_of(key, shape_.key_groups))].append(next);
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
              sent);
  }
  if (sent->open == 0)
    sent->then(std::move(sent->notes));
}

void task_output::send_to_stage(std::uint32_t stage, const packed_batch& batch, on_handled then) {
  send_to({stage, 0}, batch,
          std::make_shared<sent_batch>(sent_batch{0, {}, std::move(then), {}, 0, batch.source, batch.records}));
}

void task_output::send_to(task_id to, packed_batch batch, const std::shared_ptr<sent_batch>& sent) {
  if (batch.records->empty())
    return;
  const auto sequence = sequences_[to]++;
  ++sent->open;
  ++sent->queued;
  queued_.emplace(to, sequence);
  unanswered_.emplace(std::pair{to, sequence}, sent);
  post_({epoch_, self_, to, edge_batch{sequence, std::move(batch)}});
}

void task_output::send_barrier(const barrier& next) {
  for (const auto stage : successors_) {
    for (task_id to{stage, 0}; to.worker < shape_.stages[stage].workers; ++to.worker) {
      auto numbered = next;
      numbered.sequence = sequences_[to]++;
      post_({epoch_, self_, to, std::move(numbered)});
    }
  }
}

void task_output::acknowledge(task_id from, edge_ack ack) {
  const auto answered = unanswered_.find({from, ack.sequence});
  if (answered == unanswered_.end())
    return;
  const auto sent = answered->second;
  const bool makes_room = queued_.erase(answered->first) > 0 && --sent->queued == 0;
  if (ack.is_final) {
    unanswered_.erase(answered);
    std::ranges::move(ack.notes, std::back_inserter(sent->answers));
    --sent->open;
  }
  if (sent->open == 0)
    finish(*sent);
  else if (makes_room && sent->on_room)
    sent->on_room();
}

void task_output::finish(sent_batch& sent) const {
  std::ranges::stable_sort(sent.answers, {}, &record_failure::at);
  if (const auto* rejected = find_side_effect(sent)) {
    const auto code = rejected->cause == failure_cause::malformed ? errc::malformed_record : errc::record_failed;
    post_({epoch_, self_, source_task_id,
           fault{{code, rejected->reason}, failure_class::record, record_place{sent.source, rejected->at}, true}});
    return;
  }
  const auto repeated =
      std::ranges::unique(sent.answers, {}, &record_failure::at); // The predecessor expects one note for a record.
  std::move(sent.answers.begin(), repeated.begin(), std::back_inserter(sent.notes));
  sent.then(std::move(sent.notes));
}

/// Finds a rejected record that has left state or output. A record has left neither only if this stage has no state,
/// and each successor has rejected all that was derived from the record.
const record_failure* task_output::find_side_effect(const sent_batch& sent) const {
  if (sent.answers.empty())
    return nullptr;
  std::map<offset, std::size_t> handled;
  for (auto rest = sent.records->bytes(); !rest.empty();)
    handled[record_block::read(rest).offset] += successors_.size();
  for (const auto& next : sent.answers)
    --handled[next.at];
  const bool has_state = shape_.stages[self_.stage].scope != stage_scope::none;
  const auto found = std::ranges::find_if(sent.answers, [&](const record_failure& next) {
    return (next.cause != failure_cause::malformed || !drops_malformed_) && (has_state || handled[next.at] != 0);
  });
  return found == sent.answers.end() ? nullptr : &*found;
}

} // namespace weir::detail
