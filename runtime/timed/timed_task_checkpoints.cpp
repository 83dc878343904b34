// SPDX-License-Identifier: Apache-2.0
// The part of `timed_task` that restores and captures it.
#include <weir/runtime/timed/timed_task.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

std::vector<task_entry> load_entries(const timed_plan& plan, std::int32_t partition, const restoration& given) {
  std::vector<task_entry> entries;
  for (const auto& source : plan.group.partitions_of(partition))
    entries.emplace_back(plan.state, *given.checkpoints.at(source));
  return entries;
}

[[noreturn]] void refuse_restore(const std::string& why) {
  throw state_failure{{{errc::checkpoint_mismatch, why}, failure_class::lasting}};
}

/// A stage gets other windows only by being removed first.
void note_changes(const timed_plan& plan, task_record& stored) {
  std::vector<event_time> delays(plan.group.inputs.size());
  std::ranges::transform(plan.group.inputs, delays.begin(), &group_input::delay);
  const bool lacks_stage = std::ranges::any_of(stored.stages, [&plan](const auto& known) {
    return std::ranges::count(plan.stages, known.first, [](const timed_node& next) { return next.schema.id; }) == 0;
  });
  if (std::exchange(stored.delays, delays) == delays && !lacks_stage)
    return;
  const auto& at = stored.position;
  stored.history = stable_hash(fmt::format("{} {} {} {} {}", is_set(at.watermark) ? stored.history : 0, at.watermark,
                                           at.records, fmt::join(delays, " "), lacks_stage ? plan.kinds : ""));
}

/// Gives the lead's record, if all partitions' records belong to it and to this program.
task_record checked_record(const task_group& group, std::int32_t partition, const std::vector<task_entry>& entries) {
  const auto reads = reads_of(group);
  for (const auto& next : entries)
    if (next.stored() && next.stored()->reads != reads)
      refuse_restore(
          fmt::format("its state and its clock come from {}, but it now reads {}; go back to those inputs, or {}",
                      to_string(next.stored()->reads), to_string(reads), new_name_advice));
  auto lead = entries.back().stored().value_or(task_record{reads, std::vector<input_record>(entries.size())});
  for (std::size_t index = 0; index + 1 < entries.size(); ++index)
    if (const auto& own = entries[index].stored();
        (own ? own->inputs.at(0).position : no_offset) != lead.inputs.at(index).position)
      refuse_restore(fmt::format(
          "the checkpoints of {} and {} are from different times, so records would be lost or counted twice; rewind "
          "all partitions of the task to the same time",
          to_string(topic_partition{group.lead(), partition}),
          to_string(topic_partition{group.inputs[index].topic, partition})));
  return lead;
}

/// The tasks behind a rekey are named after its topic, so under another topic they would start empty.
void check_stages(const timed_plan& plan, const task_record& stored) {
  const auto advice = fmt::format("go back to that graph and group, or {}", new_name_advice);
  for (const auto& [topic, writer] : stored.writers)
    if (std::ranges::count(plan.stages, topic, &timed_node::topic) == 0)
      refuse_restore(fmt::format(
          "it has written the rekey topic {}, which the region no longer has, so the records there and the state "
          "behind it would be lost; {}",
          topic, advice));
  for (const auto& [id, name] : plan.other_stages)
    if (stored.stages.contains(id))
      refuse_restore(fmt::format(
          "it has the state of the stage '{}', which other tasks now run, and would start empty; {}", name, advice));
}

} // namespace

timed_task::timed_task(worker_context& worker, std::int32_t partition, const restore_request& request)
    : timed_task{worker, partition, request,
                 parse_committed_clock(request.timed.clocks.at({worker.plan->group.lead(), partition}))} {}

timed_task::timed_task(worker_context& worker, std::int32_t partition, const restore_request& request,
                       const committed_clock& committed)
    : worker_{&worker}, lead_{worker.plan->group.lead(), partition},
      entries_{load_entries(*worker.plan, partition, request.content)},
      record_{checked_record(worker.plan->group, partition, entries_)},
      stages_{worker, lead_, request.content.checkpoints.at(lead_), record_},
      placement_{worker.plan->group, record_.placement}, position_{record_.position}, last_lane_{record_.last_lane},
      written_{record_, committed.position}, is_replaying_{written_.is_known()} {
  check_stages(*worker.plan, record_);
  note_changes(*worker.plan, record_);
  for (std::size_t index = 0; const auto& about : worker.plan->group.inputs) {
    const topic_partition source{about.topic, partition};
    const timed_input::setup given{&worker,
                                   &stages_,
                                   &merge_,
                                   &placement_,
                                   &about,
                                   positions_[source] = request.content.offsets.at(source),
                                   request.timed.output_from.at(source),
                                   &is_replaying_};
    inputs_.push_back((about.is_rekey() ? make_rekey_input : make_topic_input)(given, record_.inputs.at(index++)));
  }
  if (committed.position != clock_position{} && committed.history != record_.history &&
      (written_.has_timer(position_) || has_written_input()))
    refuse_restore(fmt::format(
        "the task of {} must catch up with a run that had another max_delay, or other windows or stages, so results "
        "would be lost or written twice; catch up with the program of that run, and change it afterwards; if that run "
        "has had a change on its way, restore a backup from after the change, or {}",
        to_string(lead_), new_name_advice));
  stages_.exit_offset = std::max(positions_.at(lead_), first_new_exit_offset);
}

void timed_task::announce() {
  // While the task catches up, its readers have had later progress already.
  const bool has_senders = std::ranges::any_of(worker_->plan->group.inputs, &group_input::is_rekey);
  if (!is_running() || written_.has_timer(position_) || (has_senders && written_.has_record(position_)) ||
      has_written_input()) {
    stages_.announce(std::nullopt);
    return;
  }
  const auto quiet_as_of = is_blocked_ && is_quiet_ ? std::min(stages_.wall_time, merge_.quiet_as_of()) : no_time;
  // The readers take a sender that has ended to be quiet for good, so its time need not be renewed.
  is_changed_ =
      stages_.announce(sender_progress{no_time, is_ended() && is_quiet_ ? 0 : quiet_as_of, is_ended()}) || is_changed_;
}

void timed_task::capture(const barrier& next, captured_state& captured) {
  announce();
  auto& own = captured.tasks.emplace_back(task_capture{.report = {}, .is_ended = is_ended()});
  const bool was_running = is_running();
  std::vector<input_record> inputs;
  for (const auto& input : inputs_) {
    const auto& source = input->source();
    if (const auto move = next.moves.find(source); move != next.moves.end()) {
      input->move_to(move->second);
      own.is_ended = is_blocked_ = false;
    } else if (const auto sent = next.offsets.find(source); was_running && sent != next.offsets.end()) {
      input->note_barrier(sent->second);
    }
    is_leaving_ = is_leaving_ || std::ranges::count(next.leaving, source) > 0;
    own.offsets[source] = inputs.emplace_back(input->save()).position;
    input->add_places(own.other_places);
  }
  if (is_replaying_) { // An input may have reached its first new record without a batch.
    wakes_at_ = no_time;
    own.is_ended = false;
  }
  stages_.add_timer_places(own.other_places);
  const bool has_foreign =
      !std::ranges::equal(inputs, record_.inputs, {}, &input_record::last_foreign, &input_record::last_foreign);
  if (std::exchange(is_changed_, false) || own.offsets != positions_ || has_foreign)
    store(std::move(inputs), captured.changed);
  positions_ = own.offsets;
  own.clock = to_text(committed_clock{written_.with(record_.position), record_.history});
  own.report = report();
  own.counted = std::exchange(counted_, {});
  own.counted.late_records = std::exchange(stages_.late_records, 0);
  own.counted.fired_timers = std::exchange(stages_.fired_timers, 0);
}

void timed_task::store(std::vector<input_record> inputs, stage_states& changed) {
  for (std::size_t index = 0; index + 1 < inputs.size(); ++index)
    if (const auto position = inputs[index].position; position != record_.inputs[index].position)
      changed[inputs_[index]->source()] = entries_[index].store({record_.reads, {{position}}});
  record_.inputs = std::move(inputs);
  position_.wall_time = std::min(stages_.wall_time, stages_.next_wall_due - 1);
  record_.position = position_;
  record_.written_to = written_.rest(position_);
  record_.last_lane = last_lane_;
  auto changes = stages_.capture(record_);
  changes.push_back(entries_.back().store(record_));
  changed[lead_] = merge_entries(std::move(changes));
}

void timed_task::release() {
  for (const auto& input : inputs_)
    input->release();
}

} // namespace weir::detail
