// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that takes the workers' results, and reports what is done.
#include <weir/runtime/pool/scheduler.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

std::size_t count_before(const record_block& records, offset at) {
  std::size_t count = 0;
  for (auto rest = records.bytes(); !rest.empty() && record_block::read(rest).offset < at;)
    ++count;
  return count;
}

offset_ranges first_offsets(const record_block& records, std::size_t count) {
  offset_ranges all;
  if (std::cmp_equal(records.last() + 1 - records.first(), records.size())) {
    all.add(records.first(), records.first() + static_cast<std::int64_t>(count));
    return all;
  }
  for (auto rest = records.bytes(); count > 0; --count) {
    const auto at = record_block::read(rest).offset;
    all.add(at, at + 1);
  }
  return all;
}

} // namespace

void scheduler::receive(node_id from, work_report report, instant now) {
  if (report.is_leaving)
    workers_.note_leaving(from);
  for (auto& result : report.results)
    take_result(from, std::move(result), now);
}

void scheduler::take_result(node_id from, work_result result, instant now) {
  const auto found = in_flight_requests_.find(result.id);
  if (found == in_flight_requests_.end() || found->second.node != from)
    return;
  const auto sent = std::move(in_flight_requests_.extract(found).mapped());
  if (const auto begun = workers_.release(from, result.id, sent.kind))
    start_clock(in_flight_requests_.at(*begun), now);
  if (!sent.from)
    return;
  auto& target = *sent.from;
  workers_.note_calls(from, result.calls, result.micros);
  if (result.calls > 0)
    workers_.note_transit(from, static_cast<double>(micros_between(sent.sent, now)) -
                                    static_cast<double>(result.micros + result.queued_micros));
  target.partition().acks->note_calls(result.calls, result.micros);
  for (std::size_t index = 0; index < std::min(result.sub_batches.size(), sent.parts.size()); ++index) {
    auto& own = result.sub_batches[index];
    const auto& part = *sent.parts[index];
    const auto count = own.failed_record ? count_before(part, own.failed_record->at) : part.size();
    if (count > 0)
      take_finished(sent, part, count, own, now);
    if (own.failed_record && count < part.size()) {
      handle_failure(target, from, std::move(*own.failed_record), now);
      return;
    }
  }
  enqueue(target, now);
}

/// The worker has come through the first `count` records of a part, and has handled those that it has not left out.
void scheduler::take_finished(const in_flight_request& sent, const record_block& part, std::size_t count,
                              sub_batch_result& result, instant now) {
  auto& first = sent.from->front();
  const auto& own = *first.parent;
  first.keep_output(result.derived, count);
  auto done = first_offsets(part, count);
  auto handled = count;
  const auto is_within = [&](offset at) {
    return own.owns_records ? done.contains(at) : at >= part.first() && at <= part.last();
  };
  for (auto& cause : result.left_out) {
    if (!is_within(cause.at))
      continue;
    done.erase(cause.at, cause.at + 1);
    handled -= std::min<std::size_t>(handled, 1);
    if (cause.cause == failure_cause::failed) // At-most-once delivery has dropped it.
      note_failure(sent.node, true, cause, own.partition->orders.retry, now);
    cause.attempts += cause.at == part.first() ? first.history.attempts : 0;
    leave_out(own, std::move(cause));
  }
  if (handled > 0) {
    outage_.note_success(now);
    note_successes(sent.node, handled, handled - (std::ranges::count(first.history.tried_on, sent.node) > 0 ? 1 : 0));
  }
  if (reports_records(own))
    own.partition->acks->note_done(done);
  advance(*sent.from, count);
}

void scheduler::advance(key_queue& target, std::size_t count) {
  auto& first = target.front();
  end_retries(first);
  if (count == first.size())
    close(target.sub_batches, target.sub_batches.begin());
  else
    first.advance(count);
}

void scheduler::close(std::list<sub_batch>& from, std::list<sub_batch>::iterator finished) {
  if (--finished->parent->open == 0)
    finished_.push_back(finished->parent);
  from.erase(finished);
}

void scheduler::finish_jobs() {
  std::set<pool_partition*> concerned;
  const auto finish = [this](pool_partition& partition, std::uint64_t id) {
    auto done = std::move(partition.jobs.extract(id).mapped());
    --job_count_;
    done.batch.records = std::make_shared<record_block>(done.take_output());
    done.batch.is_derived = true;
    effects_->finish(id, std::move(done.batch));
  };
  for (const auto* done : std::exchange(finished_, {})) {
    concerned.insert(done->partition);
    if (!has_output_)
      finish(*done->partition, done->id);
  }
  for (auto* partition : concerned) {
    auto& jobs = partition->jobs;
    while (!jobs.empty() && jobs.begin()->second.open == 0)
      finish(*partition, jobs.begin()->first);
    if (jobs.empty() && (partition->withdrawals.empty() || partition->state->is_stale()))
      partitions_.erase(partition->state.get());
  }
}

bool scheduler::awaits_results() const {
  return std::ranges::any_of(in_flight_requests_, [](const auto& entry) {
    return entry.second.from != nullptr && !entry.second.from->partition().state->is_stale();
  });
}

consumer_gauges scheduler::worker_gauges() const {
  auto gauges = workers_.worker_gauges();
  for (const auto& [state, partition] : partitions_)
    gauges.waiting_records += partition.retries.size();
  return gauges;
}

std::map<topic_partition, std::string> scheduler::retries() const {
  std::map<topic_partition, std::string> all;
  for (const auto& [state, partition] : partitions_)
    if (!partition.retries.empty() && !state->is_stale())
      all.emplace(partition.source, partition.retries.begin()->second);
  return all;
}

} // namespace weir::detail
