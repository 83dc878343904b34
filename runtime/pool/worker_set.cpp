// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/worker_set.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/pool/work_request.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// How much of a fading mean remains at each new value.
constexpr double kept_share = 15.0 / 16;
constexpr double request_micros = std::chrono::duration<double, std::micro>{time_slice / 2}.count();

} // namespace

void worker_set::add(node_id node, std::string name, std::uint32_t workers, bool is_remote) {
  nodes_[node] = {{std::move(name), workers}, is_remote, ping_round_};
}

void worker_set::remove(node_id node) {
  nodes_.erase(node);
}

void worker_set::note_leaving(node_id node) {
  nodes_.at(node).is_leaving = true;
}

bool worker_set::has_remote() const {
  return std::ranges::any_of(nodes_, [](const auto& entry) {
    return entry.second.is_remote && !entry.second.is_leaving && !entry.second.health.is_set_aside();
  });
}

void worker_set::reserve_node(bool is_wanted) {
  reserved_.reset();
  if (!is_wanted)
    return;
  // The reserved node gets no new requests, so it keeps the fewest, and the choice does not flip.
  for (const auto& [id, node] : nodes_)
    if (node.is_remote && !node.is_leaving && !node.health.is_set_aside() &&
        (!reserved_ || node.requests < nodes_.at(*reserved_).requests))
      reserved_ = id;
}

/// A node gets enough requests beyond its workers for about 3 ms, so that they need not wait for the pool's next step.
/// That step comes later among many threads, so each worker adds 10 microseconds. With slow handlers it gets none, and
/// each free worker gets the record that is most urgent then. A distant node also gets what it works off while a
/// result and the next request are under way.
std::size_t worker_set::credit(const node_state& node) const {
  const auto micros_ahead = 3000 + 10 * static_cast<double>(node.status.workers);
  constexpr double max_in_transit = 2;
  const auto records_per_micro = recent_calls_ / recent_micros_;
  const auto requests_per_micro = std::min(records_per_micro, 1 / request_micros);
  const auto share = std::min(micros_ahead * records_per_micro, 1.0) +
                     std::min(node.transit_micros * requests_per_micro, max_in_transit);
  return node.status.workers + static_cast<std::size_t>(static_cast<double>(node.status.workers) * share);
}

bool worker_set::takes(node_id id, const node_state& node, request_kind kind, instant now) const {
  if (node.is_leaving || node.requests >= credit(node))
    return false;
  const bool is_proven = !node.is_remote || node.proven_at == ping_round_;
  if (kind == request_kind::ping)
    return !is_proven && !node.has_ping;
  const bool is_open = !node.is_exclusive && reserved_ != id;
  if (kind == request_kind::probe)
    return is_open && node.health.is_set_aside() && now >= node.health.next_probe();
  if (node.health.is_set_aside() &&
      (kind == request_kind::plain || now < node.health.next_probe() || has_sound_other(id)))
    return false;
  if (kind == request_kind::plain)
    return is_open;
  // A suspect may kill its process, so it runs in the source's process only if there is no remote node. There the pool
  // sees which request is late, so it need not be alone.
  if (!node.is_remote)
    return !has_remote();
  return is_proven && (kind == request_kind::alone ? node.requests == 0 : is_open && !node.has_suspect);
}

std::optional<node_id> worker_set::choose(request_kind kind, instant now,
                                          const std::vector<node_id>& passed_over) const {
  std::optional<node_id> best;
  std::pair<double, std::uint64_t> best_load;
  for (const auto& [id, node] : nodes_) {
    const std::pair load{static_cast<double>(node.requests) / static_cast<double>(node.status.workers), node.last_used};
    if ((!best || load < best_load) && takes(id, node, kind, now) && std::ranges::count(passed_over, id) == 0)
      std::tie(best, best_load) = std::pair{id, load};
  }
  return best;
}

bool worker_set::reserve(node_id node, std::uint64_t request, request_kind kind, instant now) {
  auto& state = nodes_.at(node);
  state.last_used = ++uses_;
  state.has_suspect = state.has_suspect || kind == request_kind::suspect;
  state.is_exclusive = state.is_exclusive || (kind == request_kind::alone && state.is_remote);
  if (kind == request_kind::ping)
    std::tie(state.has_ping, state.pinged_at) = std::pair{true, ping_round_};
  else if (state.health.is_set_aside())
    state.health.note_probe(now);
  if (++state.requests <= state.status.workers)
    return true;
  state.queued.push_back(request);
  return false;
}

std::optional<std::uint64_t> worker_set::release(node_id node, std::uint64_t request, request_kind kind) {
  auto& state = nodes_.at(node);
  --state.requests;
  state.has_suspect = state.has_suspect && kind != request_kind::suspect;
  state.is_exclusive = state.is_exclusive && kind != request_kind::alone;
  if (kind == request_kind::ping)
    std::tie(state.has_ping, state.proven_at) = std::pair{false, state.pinged_at};
  if (state.queued.empty())
    return std::nullopt;
  const auto own = std::ranges::lower_bound(state.queued, request);
  const bool had_begun = own == state.queued.end() || *own != request;
  const auto next = state.queued.front();
  state.queued.erase(had_begun ? state.queued.begin() : own);
  return had_begun ? std::optional{next} : std::nullopt;
}

void worker_set::note_calls(node_id node, std::uint64_t calls, std::uint64_t micros) {
  if (calls == 0)
    return;
  nodes_.at(node).status.calls += calls;
  recent_calls_ = recent_calls_ * kept_share + static_cast<double>(calls);
  recent_micros_ = recent_micros_ * kept_share + static_cast<double>(std::max<std::uint64_t>(micros, 1));
}

void worker_set::note_transit(node_id node, double micros) {
  if (auto& state = nodes_.at(node); state.is_remote)
    state.transit_micros = state.transit_micros * kept_share + std::max(micros, 0.0) * (1 - kept_share);
}

instant::duration worker_set::transit(node_id node) const {
  return std::chrono::round<instant::duration>(
      std::chrono::duration<double, std::micro>{nodes_.at(node).transit_micros});
}

void worker_set::note_error(node_id node, const std::string& reason) {
  constexpr std::size_t max_reason = 200;
  auto& status = nodes_.at(node).status;
  ++status.errors;
  status.last_error = printable(reason.substr(0, max_reason));
}

bool worker_set::has_sound_other(std::span<const node_id> nodes) const {
  return std::ranges::any_of(nodes_, [nodes](const auto& entry) {
    return std::ranges::count(nodes, entry.first) == 0 && !entry.second.is_leaving &&
           !entry.second.health.is_in_doubt();
  });
}

bool worker_set::is_at_fault(node_id node) const {
  const auto found = nodes_.find(node);
  return found != nodes_.end() && found->second.health.is_in_doubt() && has_sound_other(node);
}

std::size_t worker_set::records_per_request() const {
  constexpr double max_records = 1e6;
  return static_cast<std::size_t>(std::clamp(request_micros * recent_calls_ / recent_micros_, 1.0, max_records));
}

std::size_t worker_set::capacity() const {
  std::size_t total = 0;
  for (const auto& [id, node] : nodes_)
    total += node.is_leaving ? 0 : credit(node);
  return total;
}

instant worker_set::next_probe(instant now) const {
  auto next = never;
  for (const auto& [id, node] : nodes_)
    if (node.health.is_set_aside() && node.health.next_probe() > now)
      next = std::min(next, node.health.next_probe());
  return next;
}

consumer_gauges worker_set::worker_gauges() const {
  consumer_gauges gauges;
  for (const auto& [id, node] : nodes_) {
    gauges.workers += node.status.workers;
    gauges.busy_workers += node.requests - node.queued.size();
    gauges.nodes += node.is_remote ? 1U : 0U;
  }
  return gauges;
}

std::vector<node_status> worker_set::describe() const {
  std::vector<node_status> all;
  for (const auto& [id, node] : nodes_) {
    auto& status = all.emplace_back(node.status);
    status.busy_workers = node.requests - node.queued.size();
    status.is_set_aside = node.health.is_set_aside();
  }
  return all;
}

} // namespace weir::detail
