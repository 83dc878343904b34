// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/fetch_queue.hpp>

namespace weir::detail::direct {

namespace {

/// About the bytes that one `take` reads or writes. Between two, the poller answers messages and sends batches.
constexpr std::size_t max_work = 512U << 10U;

} // namespace

fetch_queue::fetch_queue(const fetch_settings& options, const kafka::fetch_limits& limits, buffer_pool& buffers,
                         queue_effects& effects)
    : budget_{limits.budget}, allowance_{options.allowance},
      min_room_for_copies_{std::min(limits.allowance, options.allowance / 4)}, buffers_{&buffers}, effects_{&effects},
      reader_{options.max_unpacked}, builder_{limits.batch_size, limits.batch_bytes} {}

void fetch_queue::start(const topic_partition& source, offset from) {
  auto& target = partitions_[source];
  target.source = source;
  target.is_paused = target.is_deferred = false;
  if (target.position == from) {
    effects_->resume_fetching(source);
    has_news_ = true;
    enlist(target);
    return;
  }
  clear(target);
  target.position = target.given_to = from;
  effects_->fetch_from(source, from);
}

void fetch_queue::pause(const topic_partition& source) {
  const auto found = partitions_.find(source);
  if (found == partitions_.end())
    return;
  if (reader_.has_spent_batch() && &turns_.front() == &found->second)
    drop(found->second);
  close_batch(found->second);
  found->second.is_paused = true;
  found->second.unlink();
  effects_->pause_fetching(source);
}

void fetch_queue::stop(const topic_partition& source) {
  if (const auto found = partitions_.find(source); found != partitions_.end()) {
    clear(found->second);
    partitions_.erase(found);
  }
}

void fetch_queue::add(arrival next) {
  const auto found = partitions_.find(next.source);
  if (found == partitions_.end() || found->second.position == no_offset)
    return;
  auto& target = found->second;
  // The batches that wait may be of the log that is gone.
  if (next.outcome == kafka::fetch_outcome::truncated || next.outcome == kafka::fetch_outcome::replaced)
    clear(target);
  const auto size = next.batches.rest.size();
  target.log_end = size > 0 ? next.log_end : target.log_end;
  has_news_ = has_news_ || size == 0;
  target.arrivals.push_back({std::move(next), size});
  target.bytes += size;
  bytes_ += size;
  enlist(target);
}

void fetch_queue::enlist(partition& target) {
  if (!target.is_linked() && !target.is_paused && (target.is_deferred || !target.arrivals.empty()))
    turns_.push_back(target);
}

bool fetch_queue::may_work() const {
  return held_ < budget_ && work_ < max_work;
}

std::vector<kafka::fetched> fetch_queue::take(std::size_t held, const kafka::fetch_demand& demand, instant now) {
  set_held(held);
  work_ = 0;
  if (!turns_.empty() && (has_news_ || reader_.is_open() || demand.wants_any()))
    serve_in_turn(demand);
  if (work_ == 0 && held_ < budget_ && bytes_ > 0 && now >= next_freeing_) {
    next_freeing_ = now + std::chrono::microseconds{10 * partitions_.size()}; // A pass costs time for each partition.
    free_responses(demand);
  }
  if (copied_ > room_for_copies())
    drop_copies();
  return std::exchange(taken_, {});
}

/// Serves each partition at most once.
void fetch_queue::serve_in_turn(const kafka::fetch_demand& demand) {
  for (const auto* const last = &turns_.back(); may_work();) {
    auto& target = turns_.front();
    serve(target, demand);
    if (reader_.is_open())
      return;
    target.unlink();
    enlist(target);
    if (&target == last) {
      has_news_ = false;
      return;
    }
  }
}

/// Credit decides whether a batch is begun. An open one goes on without, or it would have to be unpacked again.
void fetch_queue::serve(partition& target, const kafka::fetch_demand& demand) {
  const auto wanted = demand.blocks_wanted(target.source);
  const auto given_before = taken_.size();
  while (!target.arrivals.empty()) {
    auto& next = target.arrivals.front();
    if (!next.batches.rest.empty()) {
      if (!may_work() || (!reader_.is_open() && taken_.size() - given_before >= wanted))
        break;
      decode(target);
      continue;
    }
    kafka::fetched result{{}, next.outcome, {}, next.next, std::move(next.problem)};
    const bool has_news = next.outcome != kafka::fetch_outcome::records || next.size == 0;
    pop(target);
    if (has_news)
      give_outcome(target, std::move(result));
  }
  give_block(target);
  if (target.is_deferred && target.bytes == 0 && wanted > 0) {
    target.is_deferred = false;
    effects_->resume_fetching(target.source);
  }
}

void fetch_queue::decode(partition& target) {
  auto& batches = target.arrivals.front().batches;
  const auto unread = batches.rest.size();
  const auto is_done = reader_.read(batches, target.position, builder_);
  work_ += (unread - batches.rest.size()) / 4 + 1; // A checksum costs far less than decoding.
  if (!is_done)
    give_outcome(target, {{}, kafka::fetch_outcome::unreadable, {}, target.position, is_done.error().message});
  else if (!*is_done || builder_.extent().bytes > large_size) // A large record counts before the next is unpacked.
    give_block(target);
}

/// A large record that overruns the budget takes the room of responses, or the next such record would be read beside
/// it.
void fetch_queue::set_held(std::size_t bytes) {
  held_ = bytes;
  buffers_->set_excess(held_ > budget_ + large_size ? held_ - budget_ : 0);
}

void fetch_queue::give_block(partition& target) {
  if (target.position <= target.given_to)
    return;
  auto block = builder_.finish();
  set_held(held_ + block.footprint());
  work_ += block.footprint();
  taken_.push_back(
      {target.source, kafka::fetch_outcome::records, std::move(block), target.position, {}, target.log_end});
  target.given_to = target.position;
}

void fetch_queue::give_outcome(partition& target, kafka::fetched result) {
  give_block(target);
  result.source = target.source;
  if (result.outcome == kafka::fetch_outcome::records)
    result.next = target.position;
  if (stops_partition(result.outcome)) {
    clear(target);
    target.position = no_offset;
    target.is_deferred = false;
    effects_->pause_fetching(target.source);
  }
  if (shows_changed_log(result.outcome)) // Or the next start would meet the same outcome.
    effects_->forget_log(target.source);
  taken_.push_back(std::move(result));
}

void fetch_queue::pop(partition& target) {
  const auto size = target.arrivals.front().size;
  copied_ -= target.arrivals.front().copied;
  target.bytes -= size;
  bytes_ -= size;
  target.arrivals.pop_front();
  if (size > 0)
    effects_->note_decoded(target.source, size);
}

void fetch_queue::clear(partition& target) {
  close_batch(target);
  while (!target.arrivals.empty())
    pop(target);
}

void fetch_queue::close_batch(const partition& target) {
  if (!turns_.empty() && &turns_.front() == &target)
    reader_.close();
}

bool fetch_queue::is_held_back(const topic_partition& source) const {
  const auto found = partitions_.find(source);
  return found != partitions_.end() && (found->second.bytes > 0 || found->second.is_deferred || buffers_->is_crowded());
}

} // namespace weir::detail::direct
