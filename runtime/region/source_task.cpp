// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/source_task.hpp>

#include <weir/runtime/region/topic_work.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

packed_batch without_records(packed_batch batch, const std::vector<record_failure>& left_out) {
  if (left_out.empty())
    return batch;
  record_block kept;
  for (auto rest = batch.records->bytes(); !rest.empty();)
    if (const auto next = record_block::read(rest); std::ranges::count(left_out, next.offset, &record_failure::at) == 0)
      kept.append(next);
  batch.records = std::make_shared<record_block>(std::move(kept));
  return batch;
}

std::string describe_record(const record_place& place) {
  return fmt::format("the record with offset {} of {}", place.at.value, to_string(place.source));
}

error rejection_error(const record_place& place, const std::string& reason) {
  return {errc::record_failed,
          fmt::format("{} is rejected, and there is no dead_letter_topic: {}", describe_record(place), reason)};
}

fault dead_letter_fault(const record_place& place, const error& reason) {
  auto problem =
      output_fault({reason.code, "the dead letter of " + describe_record(place) + " failed: " + reason.message});
  problem.place = place;
  if (reason.code == errc::record_too_large) {
    problem.kind = failure_class::lasting;
    problem.reason.message += "; raise the dead-letter topic's max.message.bytes, and start the region again";
  }
  return problem;
}

} // namespace

source_task::source_task(const region_rules& rules, region_effects& effects, partition_table& partitions,
                         retry_tracker& retries, region_reporter& reporter, region_epoch epoch, topology shape,
                         failure_handlers handlers)
    : rules_{&rules}, effects_{&effects}, partitions_{&partitions}, retries_{&retries}, reporter_{&reporter},
      epoch_{epoch}, output_{source_task_id, epoch, std::move(shape),
                             [this](envelope next) { effects_->post(std::move(next)); }, !rules.dead_letters_malformed},
      schedule_{rules, effects.now()}, handlers_{std::make_shared<const failure_handlers>(std::move(handlers))} {
  if (rules.has_time())
    timed_.emplace(rules, effects, partitions, reporter, epoch, output_.shape());
}

void source_task::start_reading(const partition_list& sources) {
  source_commands::start started{epoch_, {}};
  source_commands::stored known;
  partition_list behind;
  for (const auto& source : sources) {
    if (!partitions_->is(source, owned_partition::phase::starting) || source == global_partition())
      continue;
    auto& partition = partitions_->at(source);
    partition.expect_first_batch();
    started.offsets[source] = partition.stored();
    if (!partition.log_mark().empty())
      started.log_marks[source] = partition.log_mark();
    if (partition.output_from() > partition.stored())
      behind.push_back(source);
    known.commits[source] = partition.last_commit();
  }
  if (!behind.empty())
    effects_->log(severity::warning,
                  "the store is behind the group's commits for " + to_string(behind) +
                      "; the records in between are read again for their state, and write no output");
  effects_->tell(std::move(known));
  effects_->tell(std::move(started));
  reporter_->report();
}

or_fault<void> source_task::deliver(const source_events::batch& next) {
  const auto& batch = next.records;
  in_flight_.emplace(next.sent, batch.records->size());
  if (!partitions_->at(batch.source).accept(batch))
    return tl::unexpected{
        fault{{errc::actor_failed, "the batches of " + to_string(batch.source) + " have a gap, or came twice"}}};
  if (timed_) {
    schedule_.note_batch(batch.records->size(), false);
    timed_->deliver(next);
    return {};
  }
  auto exhausted = retries_->exhausted(batch);
  schedule_.note_batch(batch.records->size(), !exhausted.empty());
  const auto rest = without_records(batch, exhausted);
  output_.send(
      rest, std::move(exhausted), [this, next](const std::vector<record_failure>& notes) { finish_batch(next, notes); },
      [this, sent = next.sent] { effects_->tell(source_commands::acknowledge{sent, false}); });
  return {};
}

void source_task::acknowledge(task_id from, edge_ack ack) {
  if (timed_)
    acknowledge_batch(request_id{ack.sequence});
  else
    output_.acknowledge(from, std::move(ack));
}

void source_task::send_restore(task_id to, restore_request request) const {
  if (request.content.is_whole && shape().stages[to.stage].has_time())
    request.timed.exhausted = retries_->all_exhausted();
  effects_->post({epoch_, source_task_id, to, std::move(request)});
}

void source_task::send_page(task_id to, state_page page) const {
  effects_->post({epoch_, source_task_id, to, std::move(page)});
}

void source_task::drop_state(partition_list sources) const {
  if (sources.empty())
    return;
  restoration released;
  released.dropped = std::move(sources);
  for (const auto task : shape().tasks())
    send_restore(task, {0, released}); // No attempt has the round 0, so the task's answer is ignored.
}

fault source_task::note_task_fault(task_id from, fault problem) {
  if (timed_ && !shape().stages[from.stage].has_time()) {
    problem.place.reset();
    if (problem.kind == failure_class::record)
      problem = rejection_without_time(problem.reason.message);
  }
  if (problem.kind == failure_class::record && problem.place)
    return replay_without(*problem.place, problem.reason);
  std::string place;
  if (problem.place && (problem.is_exact || !timed_))
    place = fmt::format(" at {} offset {} of {}", problem.is_exact ? "the record with" : "the batch from",
                        problem.place->at.value, to_string(problem.place->source));
  problem.reason.message = fmt::format("{} failed{}: {}", shape().describe(from), place, problem.reason.message);
  return problem;
}

std::size_t source_task::records_in_flight() const {
  std::size_t records = 0;
  for (const auto& [sent, size] : in_flight_)
    records += size;
  return records;
}

std::size_t source_task::largest_batch() const {
  std::size_t largest = 0;
  for (const auto& [sent, size] : in_flight_)
    largest = std::max(largest, size);
  return largest;
}

void source_task::return_credit() const {
  for (const auto& [sent, size] : in_flight_)
    effects_->tell(source_commands::acknowledge{sent});
}

void source_task::finish_batch(const source_events::batch& handled, const std::vector<record_failure>& notes) {
  const auto& source = handled.records.source;
  retries_->note_handled({source, handled.records.records->last()});
  std::vector<const record_failure*> letters;
  for (const auto& next : notes) {
    if (next.cause == failure_cause::malformed && !rules_->dead_letters_malformed)
      handled.records.ack_state->note(next); // The poller counts and logs the dropped record.
    else if (next.at >= partitions_->output_from(source) && !retries_->is_written({source, next.at}))
      letters.push_back(&next);
  }
  if (letters.empty()) {
    acknowledge_batch(handled.sent);
    return;
  }
  if (!rules_->dead_letters_rejected) {
    handlers_->on_rejection(rejection_error({source, letters.front()->at}, letters.front()->reason));
    return;
  }
  const auto unconfirmed = std::make_shared<std::size_t>(letters.size());
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
  for (const auto* cause : letters)
    write_dead_letter(handled, *cause, [this, unconfirmed, sent = handled.sent] {
      if (--*unconfirmed == 0)
        acknowledge_batch(sent);
    });
}

void source_task::write_dead_letter(const source_events::batch& handled, const record_failure& cause,
                                    std::function<void()> then) {
  const record_place place{handled.records.source, cause.at};
  effects_->log(severity::warning,
                fmt::format("{} goes to the dead-letter topic: {}", describe_record(place), cause.reason));
  auto on_answer = [this, alive = std::weak_ptr{handlers_}, place, cause,
                    then = std::move(then)](const expected<void>& outcome) {
    const auto handlers = alive.lock();
    if (!handlers)
      return;
    if (!outcome) {
      handlers->on_dead_letter_failure(dead_letter_fault(place, outcome.error()));
      return;
    }
    reporter_->count_dead_letters(1);
    if (!rules_->is_transactional)
      retries_->note_written(place.source, cause);
    then();
  };
  effects_->write_dead_letter(handled.records, cause, std::move(on_answer));
}

/// A user may send a dead letter through the region again, so its record must leave neither state nor output. The
/// reset takes both back, and the replay skips the record.
fault source_task::replay_without(const record_place& place, const error& reason) {
  if (!rules_->dead_letters_rejected)
    return {rejection_error(place, reason.message), failure_class::lasting};
  const auto cause = reason.code == errc::malformed_record ? failure_cause::malformed : failure_cause::rejected;
  retries_->mark_exhausted(place.source, {place.at, cause, reason.message});
  return {{errc::record_failed, describe_record(place) + " is rejected, and its state and output are taken back"},
          failure_class::nobody};
}

void source_task::acknowledge_batch(request_id sent) {
  in_flight_.erase(sent);
  effects_->tell(source_commands::acknowledge{sent});
}

} // namespace weir::detail
