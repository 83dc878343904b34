// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/pool/next_stage.hpp>

namespace weir::detail {

namespace {

/// The code from which a `receiver_link` learns that a stage's error is no failure of the batch's records.
errc code_for_sender(failure_cause cause) {
  if (cause == failure_cause::lost)
    return errc::stopped;
  return cause == failure_cause::failed ? errc::actor_failed : errc::try_later;
}

} // namespace

void mark_received(packed_batch& batch) {
  if (const auto progress = std::exchange(batch.progress, nullptr))
    progress->advance();
  batch.guard.release();
}

void next_stage::attach(const caf::actor& next, batch_wrapper wrap) {
  next_ = next.id();
  last_report_.reset();
  passed_ = sent_;
  if (const auto [entry, is_new] = targets_.try_emplace(next_); is_new) {
    auto& added = entry->second;
    added.has_deadlines = !wrap.type().empty();
    added.link = std::make_shared<receiver_link>(
        self_, next, std::move(wrap), "the " + owner_ + "'s next stage",
        receiver_link::hooks{[this](const caf::actor& other) { watch(other); },
                             [this, &added](request_id sent, const std::optional<batch_failure>& failure) {
                               finish(added, sent, failure);
                             },
                             after_reply_});
    watch(next);
  }
  flush();
}

void next_stage::watch(const caf::actor& other) {
  seam::monitor(self_, other, [this](const caf::actor_addr& address, const caf::error& reason) {
    note_down(address, reason);
    after_reply_();
  });
}

void next_stage::note_down(const caf::actor_addr& address, const caf::error& reason) {
  for (const auto& [id, each] : targets_)
    each.link->note_down(address, reason);
  const auto found = targets_.find(address.id());
  if (found == targets_.end())
    return;
  auto& gone = found->second;
  while (!gone.open.empty())
    finish(gone, gone.open.begin()->first,
           batch_failure{failure_cause::lost, gone.link->describe("has ended", reason)});
  targets_.erase(found);
}

void next_stage::note_report(stage_report report) {
  passed_ = report.wants_more ? sent_ : passed_;
  last_report_ = std::move(report);
}

void next_stage::enqueue(packed_batch derived, completion reply) {
  if (derived.records->empty())
    reply({});
  else
    waiting_.emplace_back(std::move(derived), std::move(reply));
  flush();
}

/// Sends the waiting batches. While there is no next stage, it returns those that their poller has recalled.
void next_stage::flush() {
  const auto next = targets_.find(next_);
  for (; !waiting_.empty(); waiting_.pop_front()) {
    auto& [batch, reply] = waiting_.front();
    if (next == targets_.end() && batch.ack_state->is_recalled())
      batch.ack_state->note({batch.records->first(), failure_cause::deferred, {}});
    if (batch.ack_state->is_stale() || batch.records->first() >= batch.ack_state->limit()) {
      reply({});
      continue;
    }
    if (next == targets_.end())
      return;
    const request_id sent{++sent_};
    batch.progress = std::make_shared<batch_progress>();
    next->second.deadlines.add(sent, batch.progress, std::chrono::steady_clock::now());
    next->second.open.emplace(sent, open_batch{batch.ack_state, batch.records->first(), std::move(reply)});
    next->second.link->send(sent, batch);
  }
}

void next_stage::finish(target& from, request_id sent, const std::optional<batch_failure>& failure) {
  const auto ended = from.open.extract(sent);
  if (!ended)
    return;
  const auto& [acks, first, reply] = ended.mapped();
  const auto progress = from.deadlines.remove(sent, std::chrono::steady_clock::now());
  passed_ = std::max(passed_, static_cast<std::uint64_t>(sent));
  if (failure && failure->cause != failure_cause::wrong_type) {
    reply(fail(code_for_sender(narrow_cause(failure->cause, *progress)), failure->reason));
    return;
  }
  if (failure)
    acks->note({first, failure->cause, failure->reason});
  reply({});
}

void next_stage::expire(target& from, instant now) {
  for (const auto& [sent, expiry] : from.deadlines.check(now, timeout_)) {
    if (expiry)
      finish(from, sent, batch_failure{*expiry, "the " + owner_ + "'s next stage did not reply within work_timeout"});
    else
      is_overdue_ = true;
  }
}

instant next_stage::step(instant now) {
  constexpr milliseconds check_period{50};
  if (now >= next_check_) {
    next_check_ = now + check_period;
    is_overdue_ = false;
    for (auto& [id, each] : targets_)
      if (each.has_deadlines)
        expire(each, now);
    std::erase_if(targets_, [this](const auto& entry) { return entry.first != next_ && entry.second.open.empty(); });
  }
  flush();
  const auto is_timed = [](const auto& entry) { return entry.second.has_deadlines && !entry.second.open.empty(); };
  return !waiting_.empty() || is_overdue_ || std::ranges::any_of(targets_, is_timed) ? next_check_ : never;
}

stage_report next_stage::make_report() const {
  constexpr std::uint64_t max_in_mailbox = 8;
  auto report = last_report_.value_or(stage_report{});
  report.wants_more = waiting_.empty() && sent_ - passed_ < max_in_mailbox;
  if (is_overdue_)
    report.problem = "the " + owner_ + "'s next stage has not taken its next record within work_timeout";
  if (!waiting_.empty())
    report.problem = "the " + owner_ + "'s output has no next stage; give it one with deliver_to";
  return report;
}

} // namespace weir::detail
