// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/worker_set.hpp>

#include <algorithm>

namespace weir::detail {

void worker_set::add(node_id node, std::uint32_t workers, bool is_remote) {
  nodes_[node] = {.is_remote = is_remote, .proven_at = probe_round_};
  remote_nodes_ += is_remote ? 1 : 0;
  for (worker_id next{node, 0}; next.index < workers; ++next.index)
    set_load(next, 0);
}

void worker_set::remove(node_id node) {
  if (const auto gone = nodes_.extract(node))
    remote_nodes_ -= gone.mapped().is_remote ? 1U : 0U;
  busy_ -= static_cast<std::size_t>(std::ranges::count_if(
      workers_, [node](const auto& entry) { return entry.first.node == node && entry.second.first > 0; }));
  std::erase_if(workers_, [node](const auto& entry) { return entry.first.node == node; });
  std::erase_if(free_, [node](const auto& entry) { return entry.second.node == node; });
}

void worker_set::require_probes() {
  ++probe_round_;
}

void worker_set::reserve_node(bool is_wanted) {
  reserved_.reset();
  if (!is_wanted)
    return;
  // The reserved node gets no new requests, so it keeps the fewest, and the choice does not flip.
  for (const auto& [id, node] : nodes_)
    if ((node.is_remote || remote_nodes_ == 0) &&
        (!reserved_ || node.work_requests < nodes_.at(*reserved_).work_requests))
      reserved_ = id;
}

bool worker_set::takes(node_id node, request_kind kind) const {
  const auto& state = nodes_.at(node);
  const bool is_proven = !state.is_remote || state.proven_at == probe_round_;
  if (kind == request_kind::probe)
    return !is_proven && !state.has_probe;
  const bool is_open = !state.is_exclusive && reserved_ != node;
  if (kind == request_kind::plain)
    return is_open;
  // A suspect may kill its process, so it runs in the source's process only if there is no remote node.
  return is_proven && (state.is_remote || remote_nodes_ == 0) &&
         (kind == request_kind::alone ? state.work_requests == 0 : is_open && !state.has_suspect);
}

std::optional<worker_id> worker_set::choose(request_kind kind) const {
  for (const auto& [rank, worker] : free_)
    if (takes(worker.node, kind))
      return worker;
  return std::nullopt;
}

void worker_set::reserve(worker_id worker, request_kind kind) {
  auto& node = nodes_.at(worker.node);
  ++node.work_requests;
  node.has_suspect = node.has_suspect || kind == request_kind::suspect;
  node.is_exclusive = node.is_exclusive || kind == request_kind::alone;
  if (kind == request_kind::probe)
    std::tie(node.has_probe, node.probed_at) = std::pair{true, probe_round_};
  set_load(worker, workers_.at(worker).first + 1);
}

void worker_set::release(worker_id worker, request_kind kind) {
  auto& node = nodes_.at(worker.node);
  --node.work_requests;
  node.has_suspect = node.has_suspect && kind != request_kind::suspect;
  node.is_exclusive = node.is_exclusive && kind != request_kind::alone;
  if (kind == request_kind::probe)
    std::tie(node.has_probe, node.proven_at) = std::pair{false, node.probed_at};
  set_load(worker, workers_.at(worker).first - 1);
}

void worker_set::set_load(worker_id worker, std::size_t load) {
  auto& rank = workers_[worker];
  free_.erase(rank);
  busy_ = busy_ - (rank.first > 0 ? 1 : 0) + (load > 0 ? 1 : 0);
  rank = {load, ++changes_};
  if (load < credit_)
    free_.emplace(rank, worker);
}

} // namespace weir::detail
