// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that hands batches to the members, and answers the poller for them.
#include <weir/runtime/region/region_machine.hpp>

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

error report_rejection(const record_place& place, const std::string& reason) {
  return {errc::record_failed,
          fmt::format("{} is rejected, and there is no dead_letter_topic: {}", describe_record(place), reason)};
}

} // namespace

void region_machine::follow(source_events::batch& next) {
  const auto& batch = next.records;
  const auto found = partitions_.find(batch.source);
  if (found == partitions_.end() || found->second.stage != standing::flowing) {
    effects_->tell(source_commands::acknowledge{next.sent}); // The poller closes its partition before it hears this.
    return;
  }
  auto& held = found->second;
  in_flight_.emplace(next.sent, batch.records->size());
  if (batch.sequence != held.batches++ || batch.epoch != held.read_in.value_or(batch.epoch)) {
    reset({{errc::actor_failed, "the batches of " + to_string(batch.source) + " have a gap, or came twice"}});
    return;
  }
  held.read_in = batch.epoch;
  delivered_ += static_cast<std::int64_t>(batch.records->size());
  auto exhausted = failures_.exhausted(batch);
  has_passed_exhausted_ = has_passed_exhausted_ || !exhausted.empty();
  const auto rest = without_records(batch, exhausted);
  edges_->send(
      rest, std::move(exhausted), [this, next](const std::vector<record_failure>& notes) { finish_batch(next, notes); },
      [this, sent = next.sent] { effects_->tell(source_commands::acknowledge{sent, false}); });
}

void region_machine::finish_batch(const source_events::batch& handled, const std::vector<record_failure>& notes) {
  const auto& source = handled.records.source;
  std::vector<const record_failure*> letters;
  for (const auto& next : notes) {
    if (next.cause == failure_cause::malformed && !rules_.dead_letters_malformed)
      handled.records.ack_state->note(next); // The poller counts and logs it.
    else if (next.at >= output_from(source) && !failures_.is_written({source, next.at}))
      letters.push_back(&next);
  }
  if (letters.empty()) {
    acknowledge(handled.sent);
    return;
  }
  if (!rules_.dead_letters_rejected) {
    refusal_ = report_rejection({source, letters.front()->at}, letters.front()->reason);
    return;
  }
  const auto open = std::make_shared<std::size_t>(letters.size());
  for (const auto* cause : letters)
    write_dead_letter(handled, *cause, [this, open, sent = handled.sent] {
      if (--*open == 0)
        acknowledge(sent);
    });
}

void region_machine::write_dead_letter(const source_events::batch& handled, const record_failure& cause,
                                       std::function<void()> then) {
  const record_place place{handled.records.source, cause.at};
  effects_->log(severity::warning,
                fmt::format("{} goes to the dead-letter topic: {}", describe_record(place), cause.reason));
  effects_->write_dead_letter(
      handled.records, cause,
      [this, epoch = epoch_, place, cause, then = std::move(then)](const expected<void>& outcome) {
        if (epoch != epoch_)
          return;
        if (outcome) {
          ++counters_.dead_letters;
          if (!rules_.is_transactional)
            failures_.note_written(place.source, cause);
          then();
          return;
        }
        auto problem = output_fault({outcome.error().code, "the dead letter of " + describe_record(place) +
                                                               " failed: " + outcome.error().message});
        problem.place = place;
        if (outcome.error().code == errc::record_too_large) {
          problem.culprit = failure_class::lasting;
          problem.reason.message += "; raise the dead-letter topic's max.message.bytes, and start the region again";
        }
        reset(problem);
      });
}

/// A dead letter may be sent again, so its record must leave neither state nor output.
void region_machine::replay_without(const record_place& place, const error& reason) {
  if (!rules_.dead_letters_rejected) {
    reset({report_rejection(place, reason.message), failure_class::lasting});
    return;
  }
  const auto cause = reason.code == errc::malformed_record ? failure_cause::malformed : failure_cause::rejected;
  failures_.mark_exhausted(place.source, {place.at, cause, reason.message});
  reset({{errc::record_failed, describe_record(place) + " is rejected, and its state and output are taken back"},
         failure_class::nobody});
}

void region_machine::acknowledge(request_id sent) {
  in_flight_.erase(sent);
  effects_->tell(source_commands::acknowledge{sent});
}

} // namespace weir::detail
