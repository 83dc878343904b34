// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that hands out records, and finishes batches.
#include <weir/runtime/pool/scheduler.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

bool is_unwanted(const sub_batch& next) {
  const auto& source = *next.parent->batch.ack_state;
  return source.is_stale() || next.records->first() >= source.limit();
}

} // namespace

scheduler::scheduler(pool_options options, bool keeps_order, pool_effects& effects)
    : options_{std::move(options)}, keeps_order_{keeps_order}, effects_{&effects},
      workers_{options_.order == pool_order::key ? 1U : 2U} {} // With 1, no key waits behind a slow key.

void scheduler::admit(std::uint64_t id, packed_batch batch) {
  const auto prefix = to_string(batch.source);
  auto& jobs = partitions_[batch.source].jobs;
  auto& parent = jobs.try_emplace(id, job{id, std::move(batch)}).first->second;
  ++job_count_;
  auto sub_batches = cut_into_sub_batches(parent, options_.order, std::max<std::size_t>(workers_.capacity(), 8));
  parent.open = sub_batches.size();
  if (sub_batches.empty())
    finished_.push_back(&parent);
  for (auto& [key, next] : sub_batches) {
    // The epoch is not in the name, so a new epoch waits for the worker that still has records of the old one.
    const auto name = key ? prefix + std::string{*key} : std::to_string(++serial_);
    auto& target = key_queues_.try_emplace(name, key_queue{name}).first->second;
    target.sub_batches.push_back(std::move(next));
    if (target.state == phase::idle)
      enqueue(target);
  }
}

/// Makes a key queue wait for a worker, or erases it if it has no wanted records left.
void scheduler::enqueue(key_queue& target) {
  while (!target.sub_batches.empty() && is_unwanted(target.sub_batches.front()))
    close_front(target);
  if (target.sub_batches.empty()) {
    key_queues_.erase(key_queues_.find(target.name));
    return;
  }
  const auto& first = target.sub_batches.front();
  target.state = phase::ready;
  auto& suspects = first.losses + 1 < options_.max_losses ? suspects_ : final_suspects_;
  (first.losses > 0 ? suspects : ready_)[{first.parent->id, first.indexes.front()}] = &target;
}

void scheduler::close_front(key_queue& target) {
  if (auto* parent = target.sub_batches.front().parent; --parent->open == 0)
    finished_.push_back(parent);
  target.sub_batches.pop_front();
}

instant scheduler::step(instant now) {
  constexpr milliseconds sweep_period{50};
  while (!backing_off_.empty() && backing_off_.begin()->first <= now)
    enqueue(*backing_off_.extract(backing_off_.begin()).mapped());
  if (now >= next_sweep_) {
    next_sweep_ = now + sweep_period;
    evict_late(now);
    sweep(now);
  }
  dispatch(final_suspects_, request_kind::alone, now);
  workers_.reserve_node(!final_suspects_.empty());
  dispatch(suspects_, request_kind::suspect, now);
  const bool has_suspects = !suspects_.empty() || !final_suspects_.empty();
  while (const auto worker = has_suspects ? workers_.choose(request_kind::probe) : std::nullopt)
    send_request(*worker, request_kind::probe, nullptr, now);
  dispatch(ready_, request_kind::plain, now);
  finish_jobs();
  if (job_count_ == 0)
    retries_.clear();
  return std::min(job_count_ > 0 || !in_flight_requests_.empty() ? next_sweep_ : never,
                  backing_off_.empty() ? never : backing_off_.begin()->first);
}

void scheduler::dispatch(queue& waiting, request_kind kind, instant now) {
  while (const auto worker = waiting.empty() ? std::nullopt : workers_.choose(kind)) {
    auto& next = *waiting.extract(waiting.begin()).mapped();
    if (is_unwanted(next.sub_batches.front()))
      enqueue(next);
    else
      send_request(*worker, kind, &next, now);
  }
}

void scheduler::send_request(worker_id worker, request_kind kind, key_queue* from, instant now) {
  work_request work{++serial_, worker.index};
  if (from) {
    from->state = phase::in_flight;
    const auto& rules = from->sub_batches.front().parent->batch.ack_state->rules();
    work.keeps_malformed = rules.drops_malformed || rules.dead_letters_malformed;
    work.keeps_rejected = rules.dead_letters_rejected;
    work.keeps_failed = rules.drops_failed;
    work.time_limit_ms = time_slice().count();
    for (const auto& next : from->sub_batches) {
      if (!work.sub_batches.empty() && (work.sub_batches.size() >= sub_batches_per_request_ ||
                                        kind != request_kind::plain || next.losses > 0 || is_unwanted(next)))
        break;
      next.parent->has_started = true;
      work.sub_batches.emplace_back(next.parent->batch).records = next.records;
    }
  }
  workers_.reserve(worker, kind);
  const bool has_many =
      work.sub_batches.size() > 1 || (from != nullptr && work.sub_batches.front().records->size() > 1);
  in_flight_requests_[work.id] = {worker, kind, from, work.sub_batches.size(), now, never, has_many};
  requests_of_[worker].push_back(work.id);
  start_clock(worker, now);
  effects_->send(worker.node, std::move(work));
}

/// A worker begins records during the time slice, and the last of them still gets the whole timeout.
void scheduler::start_clock(worker_id worker, instant now) {
  if (const auto& held = requests_of_[worker]; !held.empty())
    if (auto& first = in_flight_requests_.at(held.front()); first.due == never)
      first.due = deadline_after(now, options_.work_timeout) + (first.has_many ? time_slice() : milliseconds{});
}

void scheduler::receive(node_id from, work_result result, instant now) {
  constexpr milliseconds quick{20};
  constexpr std::size_t max_sub_batches = 8;
  const auto found = in_flight_requests_.find(result.id);
  if (found == in_flight_requests_.end() || found->second.worker.node != from)
    return;
  const auto sent = in_flight_requests_.extract(found).mapped();
  workers_.release(sent.worker, sent.kind);
  std::erase(requests_of_[sent.worker], result.id);
  start_clock(sent.worker, now);
  if (!sent.from)
    return;
  sub_batches_per_request_ = now - sent.sent < quick ? std::min(sub_batches_per_request_ + 1, max_sub_batches) : 1;
  auto& target = *sent.from;
  result.sub_batches.resize(std::min(result.sub_batches.size(), sent.sub_batches));
  for (auto& [left_out, failed_record, derived] : result.sub_batches) {
    auto& first = target.sub_batches.front();
    const auto count = failed_record ? first.count_before(failed_record->at) : first.indexes.size();
    first.keep_output(derived, count);
    for (auto& next : left_out)
      if (next.at >= first.records->first() && next.at <= first.records->last())
        first.parent->batch.ack_state->note(std::move(next));
    if (count > 0)
      std::tie(target.failures, target.problem) = std::pair{0U, ""};
    if (!failed_record || count == first.indexes.size()) {
      close_front(target);
      continue;
    }
    if (count > 0)
      first = first.part(count, first.indexes.size());
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): checked above.
    if (handle_failure(target, std::move(*failed_record), now))
      return;
    break;
  }
  enqueue(target);
}

void scheduler::finish_jobs() {
  std::set<topic_partition> sources;
  const auto finish = [this](std::map<std::uint64_t, job>& jobs, std::uint64_t id) {
    auto done = std::move(jobs.extract(id).mapped());
    --job_count_;
    done.batch.records = std::make_shared<record_block>(done.take_output());
    done.batch.is_derived = true;
    effects_->finish(id, std::move(done.batch));
  };
  for (const auto* done : std::exchange(finished_, {})) {
    sources.insert(done->batch.source);
    if (!keeps_order_)
      finish(partitions_.at(done->batch.source).jobs, done->id);
  }
  for (const auto& source : sources) {
    auto& jobs = partitions_.at(source).jobs;
    while (!jobs.empty() && jobs.begin()->second.open == 0)
      finish(jobs, jobs.begin()->first);
    if (jobs.empty())
      partitions_.erase(source);
  }
}

bool scheduler::wants_more() const {
  const auto capacity = workers_.capacity();
  // Only with key order can a later batch of a busy partition bring work for an idle worker.
  return ready_.size() + suspects_.size() + final_suspects_.size() < capacity &&
         (options_.order == pool_order::key ||
          job_count_ < capacity + 2 * sub_batches_per_request_ * partitions_.size());
}

} // namespace weir::detail
