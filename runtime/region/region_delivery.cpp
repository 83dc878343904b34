// SPDX-License-Identifier: Apache-2.0
// The part of `region_machine` that hands batches to the members, and answers the poller for them.
#include <weir/runtime/region/region_machine.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

packed_batch without_records(packed_batch batch, const std::vector<halt>& left_out) {
  if (left_out.empty())
    return batch;
  record_block kept;
  for (auto rest = batch.records->bytes(); !rest.empty();)
    if (const auto next = record_block::read(rest); std::ranges::count(left_out, next.offset, &halt::at) == 0)
      kept.append(next);
  batch.records = std::make_shared<record_block>(std::move(kept));
  return batch;
}

} // namespace

void region_machine::follow(news::batch& next) {
  const auto& batch = next.records;
  const auto found = tenures_.find(batch.source);
  if (found == tenures_.end() || found->second.stage != standing::flowing) {
    effects_->tell(order::acknowledge{next.sent}); // The poller closes its partition before it hears this.
    return;
  }
  auto& held = found->second;
  in_flight_.insert(next.sent);
  if (batch.sequence != held.batches++ || batch.epoch != held.read_in.value_or(batch.epoch)) {
    reset({{errc::actor_failed, "the batches of " + to_string(batch.source) + " have a gap, or came twice"}});
    return;
  }
  held.read_in = batch.epoch;
  delivered_ += static_cast<std::int64_t>(batch.records->size());
  auto condemned = failures_.condemned(batch);
  const auto rest = without_records(batch, condemned);
  edges_->send(
      rest, std::move(condemned), [this, next](const std::vector<halt>& notes) { finish_batch(next, notes); },
      [this, sent = next.sent] { effects_->tell(order::acknowledge{sent, false}); });
}

void region_machine::finish_batch(const news::batch& handled, const std::vector<halt>& notes) {
  std::map<offset, const halt*> letters; // Two branches may leave out the same record.
  for (const auto& next : notes) {
    if (next.cause == halt_cause::malformed && !rules_.buries_malformed)
      handled.records.receipt->note(next); // The poller counts and logs it.
    else
      letters.emplace(next.at, &next);
  }
  if (letters.empty()) {
    acknowledge(handled.sent);
    return;
  }
  const auto describe = [source = handled.records.source](offset at) {
    return fmt::format("the record with offset {} of {}", at.value, to_string(source));
  };
  if (!rules_.buries_rejected) {
    const auto& first = *letters.begin()->second;
    refusal_ = {errc::record_failed,
                fmt::format("{} is rejected, and there is no dead_letter_topic: {}", describe(first.at), first.reason)};
    return;
  }
  const auto open = std::make_shared<std::size_t>(letters.size());
  for (const auto& [at, cause] : letters) {
    effects_->log(severity::warning, fmt::format("{} goes to the dead-letter topic: {}", describe(at), cause->reason));
    effects_->bury(handled.records, *cause,
                   [this, open, epoch = epoch_, sent = handled.sent, name = describe(at),
                    place = record_place{handled.records.source, at}](const expected<void>& outcome) {
                     if (epoch != epoch_)
                       return;
                     if (!outcome) {
                       auto problem = output_fault({outcome.error().code, "the dead letter of " + name +
                                                                              " failed: " + outcome.error().message});
                       problem.place = place;
                       reset(problem);
                       return;
                     }
                     ++counters_.dead_letters;
                     if (--*open == 0)
                       acknowledge(sent);
                   });
  }
}

void region_machine::acknowledge(ticket sent) {
  in_flight_.erase(sent);
  effects_->tell(order::acknowledge{sent});
}

} // namespace weir::detail
