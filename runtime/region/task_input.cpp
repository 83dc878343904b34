// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/task_input.hpp>

#include <algorithm>

namespace weir::detail {

fault fault_of(const topic_partition& source, const record_failure& cause, bool is_derived) {
  constexpr auto advice = "; correct the type or codec, or give a dead_letter_topic (--dead-letter-topic), or set "
                          "on_malformed to drop to lose such records";
  const record_place place{source, cause.at};
  if (cause.cause == failure_cause::malformed)
    return {{errc::malformed_record, "it is malformed: " + cause.reason + (is_derived ? "" : advice)},
            failure_class::lasting,
            place,
            true};
  const auto wait = cause.wait.value_or(milliseconds{});
  if (cause.cause == failure_cause::deferred && cause.reason.empty() && cause.wait) // See `codec_hook`.
    return {{errc::stopped, "a codec is looking up a schema"}, failure_class::nobody, place, true, wait};
  if (cause.cause == failure_cause::deferred)
    return {{errc::try_later, "try later: " + cause.reason}, failure_class::outside, place, true, wait};
  return {{errc::actor_failed, cause.reason}, failure_class::task, place, true, wait};
}

task_input::task_input(task_id self, task_work& work, ack_state::policy source_policy, post_function post,
                       std::shared_ptr<node_state> node)
    : self_{self}, work_{&work}, holding_{dynamic_cast<holding_work*>(&work)}, source_policy_{std::move(source_policy)},
      post_{std::move(post)}, node_{std::move(node)} {
  source_policy_.dead_letters_rejected = true; // The coordinator decides what happens to a rejected record.
  if (holding_)
    holding_->connect(std::bind_front(&task_input::emit, this));
}

template <class T, class Then>
task_work::answer<T> task_input::in_this_epoch(Then then) {
  return [this, asked_in = std::weak_ptr{run_}, then = std::move(then)](or_fault<T> result) {
    if (const auto still = asked_in.lock(); !still || still != run_)
      return;
    if (!result)
      report(std::move(result.error()));
    else if constexpr (std::is_void_v<T>)
      then();
    else
      then(std::move(*result));
  };
}

bool task_input::take(envelope message) {
  auto* request = std::get_if<restore_request>(&message.content);
  if (request && request->content.is_whole && message.epoch > epoch_)
    begin(message.epoch, request->shape);
  if (message.epoch != epoch_ || !run_)
    return false;
  const auto kept = run_; // A callback of the `task_output` may end the run while that object is in use.
  if (request)
    restore(std::move(*request));
  else if (auto* batch = std::get_if<edge_batch>(&message.content))
    handle(message.from, std::move(*batch));
  else if (auto* next_barrier = std::get_if<barrier>(&message.content))
    handle(message.from, std::move(*next_barrier));
  else if (auto* ack = std::get_if<edge_ack>(&message.content))
    run_->edges.acknowledge(message.from, std::move(*ack));
  else if (const auto* page = std::get_if<state_page>(&message.content))
    handle(*page);
  return false;
}

instant task_input::step(instant now) {
  constexpr std::size_t max_queued = 8;
  if (!holding_ || !run_)
    return never;
  const auto due = holding_->step(now, run_->edges.queued() >= max_queued);
  if (run_ && run_->edges.queued() < max_queued)
    offer_room_for_held();
  return due;
}

void task_input::offer_room(task_id to, std::uint64_t sequence) const {
  post_({epoch_, self_, to, edge_ack{sequence, {}, false}});
}

void task_input::offer_room_for_held() {
  for (const auto& [sender, sequence] : std::exchange(run_->held, {}))
    offer_room(sender, sequence);
}

void task_input::emit(const packed_batch& part, std::function<void()> then) {
  if (!run_)
    return;
  run_->edges.send(part, {}, [target = part.ack_state, then = std::move(then)](std::vector<record_failure> notes) {
    for (auto& next : notes)
      target->note(std::move(next));
    then();
  });
}

void task_input::begin(region_epoch epoch, const topology& shape) {
  end_run();
  epoch_ = epoch;
  run_ = std::make_shared<run>(run{task_output{self_, epoch, shape, post_}});
  for (const auto input : shape.stages.at(self_.stage).inputs)
    run_->input_count += shape.stages.at(input).workers;
}

void task_input::end_run() {
  if (const auto ended = std::exchange(run_, nullptr))
    for (const auto& open : ended->in_progress)
      open->mark_stale();
}

void task_input::report(fault problem) {
  if (!run_)
    return;
  end_run();
  post_({epoch_, self_, source_task_id, std::move(problem)});
}

bool task_input::is_next(task_id from, std::uint64_t sequence) {
  if (sequence == run_->expected[from]++)
    return true;
  report({{errc::actor_failed, "a message to it was lost, or came twice"}});
  return false;
}

void task_input::handle(task_id from, edge_batch message) {
  if (!is_next(from, message.sequence))
    return;
  const auto& inputs = run_->edges.shape().stages[self_.stage].inputs;
  const auto input = static_cast<std::size_t>(std::ranges::find(inputs, from.stage) - inputs.begin());
  message.batch.ack_state = std::make_shared<ack_state>(
      from == source_task_id ? source_policy_
                             : ack_state::policy{.dead_letters_rejected = true, .codecs = source_policy_.codecs});
  run_->in_progress.insert(message.batch.ack_state);
  run_->held.emplace_back(from, message.sequence);
  work_->handle(message.batch, input, in_this_epoch<record_block>([this, from, message](record_block derived) {
                  forward_result(from, message.sequence, message.batch, std::move(derived));
                }));
  if (run_ && work_->has_room())
    offer_room_for_held();
}

void task_input::forward_result(task_id from, std::uint64_t sequence, packed_batch batch, record_block derived) {
  run_->in_progress.erase(batch.ack_state);
  std::erase(run_->held, std::pair{from, sequence});
  if (const auto cause = batch.ack_state->failed_record()) {
    report(fault_of(batch.source, *cause, batch.is_derived));
    return;
  }
  if (work_->wants_checkpoint() && !std::exchange(run_->has_asked, true))
    post_({epoch_, self_, source_task_id, checkpoint_wanted{}});
  batch.records = std::make_shared<record_block>(std::move(derived));
  batch.is_derived = true;
  run_->edges.send(
      batch, batch.ack_state->notes(),
      [this, from, sequence](std::vector<record_failure> notes) {
        post_({epoch_, self_, from, edge_ack{sequence, std::move(notes)}});
      },
      [this, from, sequence] { offer_room(from, sequence); });
  if (work_->has_room())
    offer_room_for_held();
  capture_if_drained();
}

void task_input::handle(task_id from, barrier arrived) {
  if (!is_next(from, arrived.sequence) || ++run_->barriers < run_->input_count)
    return;
  run_->barriers = 0;
  work_->drain(in_this_epoch<void>([this, arrived = std::move(arrived)] {
    run_->drained = arrived;
    capture_if_drained();
  }));
}

void task_input::capture_if_drained() {
  // A `holding_work` answers its batches only after its successors have, and those may wait for the barrier. So the
  // barrier does not wait for its batches.
  auto& drained = run_->drained;
  if (!drained || (!holding_ && !run_->in_progress.empty()))
    return;
  const auto arrived = std::move(*drained);
  drained.reset();
  // The barrier goes first, so that all stages capture in parallel.
  run_->edges.send_barrier(arrived);
  node_->drop_before(epoch_);
  for (const auto& [source, copy] : run_->sent)
    if (const auto step = arrived.steps.find(source); step != arrived.steps.end())
      copy->note_barrier(step->second.base);
  work_->capture(arrived.offsets, in_this_epoch<stage_states>([this, arrived](const stage_states& changed) {
                   send_captured(arrived, changed);
                 }));
}

void task_input::send_captured(const barrier& arrived, const stage_states& changed) {
  run_->has_asked = false;
  for (const auto& [source, copy] : run_->sent)
    if (const auto step = arrived.steps.find(source); step != arrived.steps.end())
      copy->note_captured(step->second.next, changed.contains(source) ? changed.at(source) : nullptr);
  post_({epoch_, self_, source_task_id, captured_state{arrived.round, changed}});
}

void task_input::restore(restore_request request) {
  auto& content = request.content;
  content.has_whole_partitions = !run_->edges.shape().splits_by_key(self_.stage);
  const auto& stage = run_->edges.shape().stages.at(self_.stage);
  content.stage = stage.state;
  for (const auto& source : content.dropped)
    if (run_->sent.erase(source) > 0)
      node_->drop(epoch_, self_, source);
  restored_state answer{request.round};
  for (const auto& [source, wanted] : request.remote_states) {
    const auto [copy, is_whole] = node_->claim(epoch_, self_, stage.workers, source, wanted);
    content.checkpoints[source] = run_->sent[source] = copy;
    if (!is_whole)
      answer.lacking.push_back(source);
  }
  work_->restore(std::move(request.content),
                 in_this_epoch<void>([this, answer] { post_({epoch_, self_, source_task_id, answer}); }));
}

/// The work reads nothing of the partition before the last page, because its records wait until then.
void task_input::handle(const state_page& page) {
  if (const auto own = run_->sent.find(page.source); own != run_->sent.end())
    own->second->add_page(*page.entries, page.is_last);
  post_({epoch_, self_, source_task_id, restored_state{page.round}});
}

} // namespace weir::detail
