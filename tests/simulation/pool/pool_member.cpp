// SPDX-License-Identifier: Apache-2.0
#include "pool_member.hpp"

namespace weir::test::pooled {

namespace {

constexpr receiver_id the_pool{1};

dispatch_rules choose_rules(pool_world& world) {
  return {.budget = world.budget,
          .batch_size = 1 + world.below(20),
          .batch_bytes = 2000,
          .max_in_flight = 1 + world.below(4),
          .ack_timeout = forever,
          .retry = {.backoff = milliseconds{10}, .jitter = 0.2, .max_outage = forever},
          .policy = {.dead_letters_rejected = true},
          .next_epoch = [last = std::uint64_t{0}]() mutable { return epoch{++last}; }};
}

} // namespace

pool_member::pool_member(pool_world& world)
    : world_{&world}, max_work_{std::array{0, 10, 100}.at(world.below(3))}, records_{choose_rules(world), *this},
      pool_{{.order = world.order}, false, *this} {
  records_.add_receiver(the_pool);
  records_.note_pool(the_pool, false);
  records_.limit_done_sets(done_set_room("weir1;start=default;partitions=2", world.metadata_bytes));
  add_node();
}

pool_member::~pool_member() {
  for (const auto& [id, node] : nodes_)
    for (const auto& next : node.running)
      world_->release_keys(next.worker);
}

void pool_member::open(std::int32_t partition) {
  auto [position, done] = world_->resume(partition);
  owned_.insert(partition);
  fetched_to_.erase(partition);
  records_.open(pool_world::source_of(partition), position,
                world_->one_in(2) ? std::optional{world_->end_of(partition)} : std::nullopt, std::move(done));
  records_.note_end(pool_world::source_of(partition), world_->end_of(partition));
}

void pool_member::begin_drain(std::int32_t partition) {
  records_.drain(pool_world::source_of(partition), world_->now + std::chrono::seconds{10});
}

bool pool_member::try_release(std::int32_t partition) {
  const bool waits = world_->broken != broken_promise::drains_are_not_awaited;
  if (waits && records_.find(pool_world::source_of(partition))->in_flight() > 0)
    return false;
  commit(partition, waits);
  records_.close(pool_world::source_of(partition));
  owned_.erase(partition);
  return true;
}

void pool_member::commit() {
  for (const auto partition : owned_)
    commit(partition, false);
}

void pool_member::commit(std::int32_t partition, bool is_last) {
  const auto position = records_.commit_target(pool_world::source_of(partition), world_->now);
  world_->commit(partition, position, records_.done_beyond(pool_world::source_of(partition), position), is_last);
}

void pool_member::toggle_pause(std::int32_t partition) {
  const auto source = pool_world::source_of(partition);
  paused_.set(source, partition >= 0 && !paused_.is_paused(source));
  records_.apply_desired(paused_, nullptr);
}

void pool_member::add_node() {
  if (nodes_.size() >= 3)
    return;
  const node_id id{++nodes_made_};
  nodes_[id].workers = 1 + world_->below(6);
  pool_.add_node(id, "node", static_cast<std::uint32_t>(nodes_[id].workers), true);
}

void pool_member::stop_node() {
  if (!nodes_.empty())
    std::next(nodes_.begin(), static_cast<std::ptrdiff_t>(world_->below(nodes_.size())))->second.is_leaving = true;
}

void pool_member::deliver(receiver_id /*receiver*/, request_id sent, const packed_batch& batch) {
  to_pool_.emplace_back([this, sent, batch] {
    owes_credit_ = true;
    pool_.admit(static_cast<std::uint64_t>(sent), batch, world_->now);
  });
}

void pool_member::start_fetching(const topic_partition& source, offset from) {
  world_->require(fetching_.emplace(source.partition, from).second, "a partition is started twice");
  const auto before = fetched_to_.find(source.partition);
  world_->seen["fetching goes back"] += before != fetched_to_.end() && from < before->second ? 1 : 0;
  world_->seen["fetching jumps ahead"] += before != fetched_to_.end() && from > before->second ? 1 : 0;
}

void pool_member::settled(const topic_partition& source, const settlement& result) {
  world_->require(!result.is_done_set_void, "a sound done set is refused");
  world_->require(!result.failed_record || result.failed_record->reason.empty(), "a batch fails");
  for (const auto& letters : result.dead_lettered)
    letters_.emplace_back([this, source, letters] {
      if (letters.batch.ack_state->is_stale())
        return;
      for (const auto& cause : letters.causes)
        world_->note_dead_letter(source.partition, cause.at);
      records_.confirm_dead_letters(letters, world_->now);
    });
}

void pool_member::send(node_id node, work_order order) {
  auto& target = nodes_.at(node);
  std::ranges::move(order.requests, std::back_inserter(target.queued));
  std::erase_if(target.queued, [&](const work_request& next) {
    const bool is_recalled =
        std::ranges::count(order.withdrawn, next.id) + std::ranges::count(order.stopped, next.id) > 0;
    if (is_recalled)
      target.results.push_back({next.id});
    return is_recalled;
  });
}

void pool_member::finish(std::uint64_t id, packed_batch /*derived*/) {
  to_poller_.emplace_back([this, id] { records_.answer(request_id{id}, std::nullopt, world_->now); });
}

pool_member::running_request pool_member::begin(const work_request& work) {
  const auto worker = world_->below(UINT32_MAX);
  const sub_batch_handler handler = [&](const packed_batch& part, const attempt_source& begin_record) {
    part.records->for_each([&](const raw_record& next) {
      if (next.offset >= part.ack_state->limit())
        return;
      if (begin_record() == nullptr)
        part.ack_state->note({next.offset, failure_cause::unread, {}});
      else if (auto failure = world_->handle(part.source.partition, next.offset, worker))
        part.ack_state->note(std::move(*failure));
    });
    return record_block{};
  };
  milliseconds spent{};
  auto result = handle_work_request(work, handler, [&] {
    if (spent >= time_slice)
      return false;
    spent += milliseconds{world_->below(static_cast<std::size_t>(max_work_.count()) + 1)};
    return true;
  });
  result.micros = micros_between(world_->now, world_->now + spent);
  return {std::move(result), world_->now + spent, worker};
}

void pool_member::step_node(node_id id, model_node& node) {
  node.running.remove_if([&](running_request& next) {
    if (next.until > world_->now)
      return false;
    world_->release_keys(next.worker);
    node.results.push_back(std::move(next.result));
    return true;
  });
  for (; !node.queued.empty() && (node.is_leaving || node.running.size() < node.workers); node.queued.pop_front()) {
    if (node.is_leaving)
      node.results.push_back({node.queued.front().id});
    else
      node.running.push_back(begin(node.queued.front()));
  }
  if (!world_->one_in(4))
    pool_.receive(id, {std::exchange(node.results, {}), node.is_leaving}, world_->now);
}

void pool_member::run_some(std::deque<std::function<void()>>& mailbox) {
  for (; !mailbox.empty() && !world_->one_in(4); mailbox.pop_front())
    mailbox.front()();
}

void pool_member::step() {
  for (const auto partition : owned_) {
    const auto source = pool_world::source_of(partition);
    if (!fetching_.contains(partition) || records_.is_full() || records_.batches_wanted(source) == 0)
      continue;
    auto fetched = world_->fetch(partition, fetching_.at(partition));
    fetched_to_[partition] = fetching_.at(partition);
    records_.accept(source, std::move(fetched), fetching_.at(partition), world_->now);
  }
  run_some(to_poller_);
  if (world_->one_in(5))
    run_some(letters_);
  records_.step(world_->now);
  world_->require(records_.bytes() < world_->budget + 20'000, "the budget is passed");
  run_some(to_pool_);
  for (auto& [id, node] : nodes_)
    step_node(id, node);
  std::erase_if(nodes_, [this](const auto& entry) {
    const auto& [id, node] = entry;
    const bool has_left = node.is_leaving && node.running.empty() && node.results.empty();
    if (has_left)
      pool_.lose_node(id, true, world_->now);
    return has_left;
  });
  pool_.step(world_->now);
  if (pool_.wants_more() && std::exchange(owes_credit_, false))
    to_poller_.emplace_back([this] { records_.note_pool(the_pool, true); });
}

} // namespace weir::test::pooled
