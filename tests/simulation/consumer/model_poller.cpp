// SPDX-License-Identifier: Apache-2.0
#include "model_poller.hpp"

#include <utility>

namespace weir::test::simulated {

using detail::packed_batch;
using detail::poller_core;

namespace {

std::size_t id_of(const detail::raw_record& record) {
  return std::stoul(std::string{record.value.value_or("")});
}

} // namespace

model_poller::model_poller(world& shared, detail::poller_parts parts, shared_client client, model_receiver& receiver,
                           report_handler on_end)
    : world_{&shared}, client_{std::move(client)}, receiver_{&receiver}, on_end_{std::move(on_end)},
      index_{parts.index}, mailbox_{shared.time}, core_{std::move(parts), *this} {}

void model_poller::begin() {
  core_.wakeup().connect([this] { post([](poller_core&) {}); });
  post([](poller_core& core) { core.add_receiver(detail::receiver_id{1}); });
}

void model_poller::post(std::function<void(poller_core&)> message) {
  // A busy mailbox lets events pile up, so that one poll meets several.
  const auto delay = world_->time.one_in(16) ? world_->time.between(0ms, 20ms) : duration{};
  mailbox_.post(delay, [weak = weak_from_this(), message = std::move(message)] {
    const auto self = weak.lock();
    if (!self || self->core_.has_ended())
      return;
    running = self.get();
    message(self->core_);
    self->poll_once();
    running = nullptr;
  });
}

void model_poller::poll_once() {
  const auto next = core_.poll_once();
  if (!core_.outcome() && !std::exchange(has_ended_uncleanly_, true))
    note_unclean_end();
  if (core_.has_ended()) {
    on_end_({index_, false, true, core_.status(), core_.is_failure_lasting()}, core_.outcome());
    return;
  }
  if (next >= alarm_)
    return;
  alarm_ = next;
  world_->time.at(next, [weak = weak_from_this(), next] {
    if (const auto self = weak.lock(); self && self->alarm_ == next) {
      self->alarm_ = detail::never;
      self->post([](poller_core&) {});
    }
  });
}

void model_poller::note_crash() {
  if (!core_.has_ended())
    note_unclean_end();
}

void model_poller::note_unclean_end() {
  for (const auto& next : core_.status().partitions) {
    if (!world_->has_group())
      world_->records.note_unclean_end(next.source.partition, next.done.value,
                                       std::max(next.done, next.committed).value);
    else if (world_->owns(*client_, next.source.partition))
      world_->note_unclean_end(next.source.partition);
  }
}

void model_poller::note_seeks(const detail::desired_state_change& wanted) {
  const auto status = core_.status();
  for (const auto& now : status.partitions) {
    const auto found = wanted.seeks.find(now.source);
    if (found == wanted.seeks.end() || now.done == no_offset || now.state == partition_state::draining)
      continue;
    const auto partition = now.source.partition;
    const auto [from, until] = found->second;
    world_->notes.trace("client {} seeks in t[{}] to {}, until {}", client_->id, partition, from.value,
                        until.value_or(no_offset).value);
    world_->notes.count(until ? "a replay" : "a seek");
    world_->disturbed.insert(partition);
    world_->records.note_position(partition, from.value);
    // A replay voids the batches in flight too.
    world_->records.allow_again(partition, until ? std::min(from, now.done).value : from.value);
    if (until || !world_->owns(*client_, partition))
      continue;
    if (from == now.committed && from != world_->topic.committed(partition))
      world_->notes.count("a seek returns to a commit that a later one has replaced unseen");
    world_->records.excuse(partition, from.value);
    world_->records.note_rewind(partition, from.value);
  }
}

void model_poller::check_order(const packed_batch& batch) {
  const auto partition = batch.source.partition;
  auto& notes = world_->notes;
  auto& sent = runs_[partition];
  notes.trace("client {} sends t[{}] {} to {}", client_->id, partition, batch.records->first().value,
              batch.records->last().value);
  notes.require(sent.is_announced, "a batch is sent that the listener does not expect: t[{}]", partition);
  notes.require(!batch.ack_state->is_stale() && batch.epoch >= sent.epoch, "a stale batch is sent: t[{}]", partition);
  if (batch.epoch != sent.epoch)
    sent = {sent.is_announced, batch.epoch};
  notes.require(batch.sequence == sent.sequence++, "a batch is out of order: t[{}]", partition);
  for (auto rest = batch.records->bytes(); !rest.empty();) {
    const auto record = detail::record_block::read(rest);
    notes.require(std::exchange(sent.last, record.offset) < record.offset, "a record is out of order: t[{}] at {}",
                  partition, record.offset.value);
    // A commit that has expired may have covered the records that a truncated log gets anew.
    if (world_->is_at_most_once() && world_->has_group() &&
        !(world_->has_lost_records && world_->topic.committed(partition) == no_offset))
      world_->records.check_committed_before_delivery(partition, record.offset.value, id_of(record));
  }
}

void model_poller::deliver(detail::receiver_id /*receiver*/, detail::request_id sent, const packed_batch& batch) {
  check_order(batch);
  receiver_->mailbox.post(world_->time.between(0ms, 40ms), [weak = weak_from_this(), sent, batch] {
    if (const auto self = weak.lock())
      self->handle(sent, batch);
  });
}

/// Does what `for_each` would.
void model_poller::handle(detail::request_id sent, const packed_batch& batch) {
  using verdict = model_receiver::verdict;
  const auto partition = batch.source.partition;
  const bool is_stale = batch.ack_state->is_stale();
  auto outcome = verdict::done;
  if (!is_stale && !receiver_->planned.empty()) {
    outcome = receiver_->planned.front();
    receiver_->planned.pop_front();
  }
  auto before_failure =
      outcome == verdict::done ? -1 : world_->time.below(static_cast<std::int64_t>(batch.records->size()));
  const bool reads = !is_stale && world_->broken_promise != planted_bug::receiver_acknowledges_unread;
  for (auto rest = batch.records->bytes(); reads && !rest.empty();) {
    const auto record = detail::record_block::read(rest);
    if (record.offset >= batch.ack_state->limit())
      break;
    // Under at-most-once, a batch that fails is over for all its records.
    if (before_failure-- == 0 && (outcome == verdict::retry_from || !world_->is_at_most_once())) {
      if (outcome == verdict::retry_from)
        batch.ack_state->note({record.offset, detail::failure_cause::deferred, ""});
      world_->notes.count(outcome == verdict::fail ? "a batch fails" : "a receiver asks for a retry");
      break;
    }
    if (batch.progress)
      batch.progress->advance();
    world_->notes.trace("client {} handles t[{}] at {}", client_->id, partition, record.offset.value);
    world_->records.note_handled(partition, record.offset.value, id_of(record), world_->owns(*client_, partition));
  }
  post([this, sent, partition, first = batch.records->first(), has_failed = outcome == verdict::fail](auto& core) {
    if (has_failed && !world_->is_at_most_once())
      world_->records.allow_again(partition, first.value);
    core.answer(sent, has_failed ? std::optional<std::string>{"it threw"} : std::nullopt);
  });
}

void model_poller::note_announcement(const assignment_event& event) {
  static constexpr std::array names{"assigned", "revoked", "lost", "deleted"};
  auto& notes = world_->notes;
  for (const auto& source : event.partitions) {
    const auto partition = source.partition;
    notes.trace("client {} announces t[{}] {}", client_->id, partition,
                names.at(static_cast<std::size_t>(event.change)));
    if (event.change == assignment_change::deleted) {
      notes.count("a reader finds its topic replaced");
      // Without topic ids, a truncated log that has no commit looks the same.
      const bool looks_replaced = !world_->is_modern && !world_->topic.log(partition).truncations.empty();
      notes.require(world_->topic.id > 1 || looks_replaced, "a topic is taken for deleted, and is not: t[{}]",
                    partition);
      world_->records.allow_again(partition, 0);
      continue;
    }
    runs_[partition].is_announced = false;
    if (event.change == assignment_change::assigned) {
      client_->reading.erase(partition);
      notes.require(assigned_.insert(partition).second, "t[{}] is announced as assigned twice", partition);
    } else {
      // A partition may be lost while it is being revoked.
      notes.require(assigned_.erase(partition) > 0 || event.change == assignment_change::lost,
                    "t[{}] is announced as revoked, and is not assigned", partition);
    }
  }
}

void model_poller::announce(const assignment_event& event, std::chrono::milliseconds timeout,
                            std::function<void(const expected<start_offsets>&)> then) {
  note_announcement(event);
  const auto answer = [this, event, then = std::move(then)] {
    for (const auto& source : event.partitions)
      if (event.change == assignment_change::assigned && assigned_.contains(source.partition))
        runs_[source.partition].is_announced = true;
    then(start_offsets{});
  };
  if (!world_->has_listener) {
    answer();
    return;
  }
  world_->time.after(world_->time.between(0ms, std::min(timeout, 100ms)), [weak = weak_from_this(), answer] {
    if (const auto self = weak.lock())
      self->post([answer](poller_core&) { answer(); });
  });
}

void model_poller::produce(record_set /*records*/, detail::completion /*then*/) {
  world_->notes.require(false, "a dead letter is written without a dead-letter topic");
}

void model_poller::tell_region(detail::source_event /*next*/) {
  world_->notes.require(false, "a plain consumer talks to a region");
}

} // namespace weir::test::simulated
