// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/dispatcher.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

std::vector<std::int64_t> weights_of(const topic_weights& priorities) {
  std::vector<std::int64_t> weights;
  for (const auto& [topic, weight] : priorities)
    weights.push_back(weight);
  return weights.empty() ? std::vector<std::int64_t>{1} : weights;
}

} // namespace

dispatcher::dispatcher(dispatch_rules rules, dispatch_effects& effects)
    : rules_{std::move(rules)}, effects_{&effects}, credit_{rules_}, routing_{rules_.broadcast},
      scheduler_{weights_of(rules_.priorities), rules_.is_strict, rules_.least_share},
      levels_(scheduler_.ranking().size()) {}

std::size_t dispatcher::level_of(const topic_partition& source) const {
  return static_cast<std::size_t>(std::distance(rules_.priorities.begin(), rules_.priorities.find(source.topic)));
}

void dispatcher::reweigh(const topic_weights& priorities) {
  if (std::exchange(rules_.priorities, priorities) == priorities)
    return;
  scheduler_.reweigh(weights_of(priorities));
  for (auto& [source, target] : slots_)
    give_orders(target);
}

void dispatcher::open(const topic_partition& source, offset start, std::optional<offset> stop_at, done_set inherited) {
  close(source);
  routing_.open(source);
  auto& opened =
      slots_.emplace(source, slot{partition_queue{source, start, stop_at, rules_, std::move(inherited)}}).first->second;
  opened.opening = ++openings_;
  opened.level = level_of(source);
  levels_[opened.level].slots.push_back(&opened);
  opened.is_held = pause_rules_.is_paused(source);
  enter(opened, phase::fetching);
  give_orders(opened);
}

void dispatcher::accept(const topic_partition& source, record_block records, offset next, instant now) {
  change(source, [&](slot& target) {
    if (target.state != phase::fetching)
      return;
    target.is_at_end = records.empty();
    target.awaited_until = never;
    if (!target.records.accept(std::move(records), next, now))
      effects_->settled(source, {.is_done_set_void = true});
    enter(target, phase::fetching);
  });
}

bool dispatcher::suspend(const topic_partition& source) {
  const auto found = slots_.find(source);
  if (found == slots_.end() || found->second.state != phase::fetching)
    return false;
  enter(found->second, phase::suspended);
  return true;
}

void dispatcher::skip_to(const topic_partition& source, offset position) {
  change(source, [&](slot& target) {
    if (target.state != phase::suspended)
      return;
    target.records.accept({}, position, {});
    enter(target, phase::fetching);
  });
}

void dispatcher::drain(const topic_partition& source, instant fill_until) {
  change(source, [&](slot& target) {
    enter(target, phase::draining);
    target.records.trim(0);
    target.fill_until = fill_until;
    give_orders(target);
  });
}

void dispatcher::close(const topic_partition& source) {
  const auto found = slots_.find(source);
  if (found == slots_.end())
    return;
  auto& target = found->second;
  enter(target, phase::draining);
  target.records.end_epoch();
  bytes_ -= target.records.charged_bytes();
  auto& home = levels_[target.level];
  home.bytes -= target.records.charged_bytes();
  std::erase(home.slots, &target);
  if (target.is_listed)
    std::erase(home.waiting, &target);
  routing_.close(source);
  replays_.erase(source);
  slots_.erase(found);
}

void dispatcher::enter(slot& target, phase next) {
  if (next == phase::fetching && target.records.is_exhausted())
    next = phase::exhausted;
  if (next == phase::fetching && target.is_held)
    next = phase::paused;
  if (next == phase::exhausted) // Nothing is fetched from a former position any more.
    target.records.note_fetch_start();
  if (next == target.state)
    return;
  const auto has_ended = [](phase state) { return state == phase::exhausted || state == phase::draining; };
  if (has_ended(next) && !has_ended(target.state))
    effects_->stop_fetching(target.records.source());
  else if (target.state == phase::fetching)
    effects_->pause_fetching(target.records.source());
  if (next == phase::fetching) {
    target.records.note_fetch_start();
    effects_->start_fetching(target.records.source(), target.records.position());
  }
  paused_ -= target.state == phase::paused ? 1 : 0;
  paused_ += next == phase::paused ? 1 : 0;
  target.state = next;
}

/// A paused or suspended partition starts at its new position anyway.
void dispatcher::follow_move(slot& target) {
  if (!target.records.has_moved() || (target.state != phase::fetching && target.state != phase::exhausted))
    return;
  target.is_at_end = false;
  if (target.state == phase::fetching)
    enter(target, phase::suspended);
  enter(target, phase::fetching);
}

void dispatcher::note_end(const topic_partition& source, offset end) {
  change(source, [end](slot& target) { target.end = std::max(target.end, end); });
}

void dispatcher::note_commit(const topic_partition& source, offset committed, std::uint64_t as_of) {
  change(source, [&](slot& target) {
    if (target.opening <= as_of)
      target.records.clear_to(committed);
  });
}

instant dispatcher::send_ready(instant now) {
  follow_deadlines(now);
  end_replays();
  reserve_for_suspects(now);
  return dispatch(now);
}

instant dispatcher::step(instant now) {
  const auto collection = follow_pools(now);
  const auto next = send_ready(now);
  balance_budget(now);
  return std::min(next, collection);
}

offset dispatcher::commit_target(const topic_partition& source, instant now) {
  if (const auto replaying = replays_.find(source); replaying != replays_.end())
    return replaying->second.start;
  auto& target = slots_.at(source);
  if (!rules_.at_most_once)
    return target.records.done();
  // A drained partition commits no more than it has sent, so a clean stop loses nothing.
  if (target.state == phase::draining)
    return target.records.first_unsent();
  if (target.is_held)
    return target.records.reserved();
  return target.records.reserve(now, must_flush(target));
}

done_set dispatcher::done_beyond(const topic_partition& source, offset commit) {
  const auto replaying = replays_.find(source);
  return replaying != replays_.end() ? replaying->second.done : slots_.at(source).records.done_beyond(commit);
}

offset dispatcher::reached(const topic_partition& source) const {
  const auto replaying = replays_.find(source);
  return std::max(slots_.at(source).records.reached(),
                  replaying == replays_.end() ? no_offset : replaying->second.done.ranges.limit());
}

bool dispatcher::is_sent_to_end(const topic_partition& source) const {
  const auto& target = slots_.at(source);
  return target.state == phase::fetching && !target.records.has_unsent() && target.end != no_offset &&
         target.end <= target.records.position();
}

bool dispatcher::awaits_commit() const {
  return rules_.at_most_once && std::ranges::any_of(levels_, [](const level& each) {
           return std::ranges::any_of(each.waiting,
                                      [](const slot* next) { return !next->is_held && next->records.awaits_commit(); });
         });
}

bool dispatcher::is_finished() const {
  return bytes_ == 0 && replays_.empty() &&
         std::ranges::all_of(slots_, [](const auto& entry) { return entry.second.records.is_finished(); });
}

const partition_queue* dispatcher::find(const topic_partition& source) const {
  const auto found = slots_.find(source);
  return found == slots_.end() ? nullptr : &found->second.records;
}

} // namespace weir::detail
