// SPDX-License-Identifier: Apache-2.0
// The part of `scheduler` that deals with workers that are lost or late.
#include <weir/protocol/text.hpp>
#include <weir/runtime/pool/scheduler.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

void scheduler::lose_node(node_id node, bool has_left, instant now) {
  if (!has_left)
    workers_.require_pings();
  requeue_node(node, [has_left](const in_flight_request&) { return !has_left; }, now);
}

void scheduler::requeue_node(node_id node, const std::function<bool(const in_flight_request&)>& is_suspected,
                             instant now) {
  workers_.remove(node);
  orders_.erase(node);
  for (auto next = in_flight_requests_.begin(); next != in_flight_requests_.end();) {
    if (next->second.node != node) {
      ++next;
      continue;
    }
    const auto lost = std::move(in_flight_requests_.extract(next++).mapped());
    requeue(lost, is_suspected(lost), now);
  }
}

void scheduler::requeue(const in_flight_request& lost, bool is_suspected, instant now) {
  if (!lost.from)
    return;
  if (is_suspected)
    mark_suspects(lost);
  if (auto& first = lost.from->front(); first.losses >= options_.max_losses) {
    leave_out(*first.parent, {first.first(), failure_cause::rejected,
                              fmt::format("{} workers were lost while they had it", first.losses), first.losses});
    advance(*lost.from, 1);
  }
  while (!lost.from->has_order && lost.from->sub_batches.size() > 1) {
    enqueue(make_unordered(std::move(lost.from->front())), now);
    lost.from->sub_batches.pop_front();
  }
  enqueue(*lost.from, now);
}

/// Makes each record of the request a suspect of its own.
void scheduler::mark_suspects(const in_flight_request& lost) {
  auto& all = lost.from->sub_batches;
  auto next = all.begin();
  for (const auto& part : lost.parts) {
    for (auto count = part->size(); count > 0; --count) {
      if (next->size() == 1) {
        ++next++->losses;
        break;
      }
      ++next->parent->open;
      ++all.insert(next, next->split_off(1))->losses;
    }
  }
}

void scheduler::evict_late(instant now) {
  const auto is_late = [now](const in_flight_request& next) { return now > next.due; };
  for (auto found = in_flight_requests_.begin(); found != in_flight_requests_.end();) {
    if (!is_late(found->second)) {
      ++found;
      continue;
    }
    const auto [id, late] = *found;
    const auto reason =
        fmt::format("it has not answered{} within work_timeout, which is {}",
                    late.from ? fmt::format(" for {} from offset {}", to_string(late.from->partition().source),
                                            late.from->front().first().value)
                              : "",
                    format_duration(options_.work_timeout));
    if (workers_.is_remote(late.node)) {
      effects_->evict(late.node, reason);
      workers_.require_pings();
      requeue_node(late.node, is_late, now); // Only the late requests become suspects.
    } else {
      effects_->replace_worker(id, reason);
      in_flight_requests_.erase(found);
      if (const auto begun = workers_.release(late.node, id, late.kind))
        start_clock(in_flight_requests_.at(*begun), now);
      requeue(late, true, now);
    }
    found = in_flight_requests_.begin();
  }
}

} // namespace weir::detail
