// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>

#include <weir/runtime/base/time.hpp>

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace weir::detail {

/// Workers that are lost together: those of a remote node, or one local worker.
enum class node_id : std::uint64_t {};

struct worker_id {
  node_id node{};
  std::uint32_t index = 0;

  friend auto operator<=>(worker_id, worker_id) = default;
};

/// What a work request is for, which decides the nodes that may take it.
enum class request_kind : std::uint8_t {
  plain,
  suspect, ///< One record that a lost worker had. A node gets one at a time, so its loss points to that record.
  probe,   ///< An empty request. After a loss, a node must answer one before it gets a suspect.
  alone,   ///< A suspect that one more loss would reject. Its node gets no other record that could cause the loss.
};

/// A pool's workers, and their credit.
class worker_set {
public:
  /// Each worker holds up to `credit` requests.
  explicit worker_set(std::size_t credit) : credit_{credit} {}

  void add(node_id node, std::uint32_t workers, bool is_remote);
  void remove(node_id node);
  /// Makes every remote node answer a new probe, because the fault that lost one node may have cut off others.
  void require_probes();

  /// While `is_wanted`, one node gets no more records, so that it becomes free for a request that must be alone.
  void reserve_node(bool is_wanted);

  /// The worker with the fewest requests that has waited longest, if any may take one of this kind.
  [[nodiscard]] std::optional<worker_id> choose(request_kind kind) const;
  void reserve(worker_id worker, request_kind kind);
  void release(worker_id worker, request_kind kind);

  [[nodiscard]] std::size_t capacity() const { return workers_.size() * credit_; }

  [[nodiscard]] consumer_gauges worker_gauges() const {
    return {.workers = workers_.size(), .busy_workers = busy_, .nodes = remote_nodes_};
  }

private:
  struct node_state {
    bool is_remote = false;
    bool has_suspect = false;
    bool has_probe = false;
    bool is_exclusive = false; ///< The node has a request that must be alone.
    std::size_t work_requests = 0;
    std::uint64_t probed_at = 0; ///< This and `proven_at` are values of `probe_round_`.
    std::uint64_t proven_at = 0;
  };

  /// A worker's number of requests, and when that number last changed.
  using load_rank = std::pair<std::size_t, std::uint64_t>;

  [[nodiscard]] bool takes(node_id node, request_kind kind) const;
  void set_load(worker_id worker, std::size_t load);

  std::size_t credit_;
  std::map<node_id, node_state> nodes_;
  std::map<worker_id, load_rank> workers_;
  std::map<load_rank, worker_id> free_;
  std::optional<node_id> reserved_;
  std::size_t remote_nodes_ = 0;
  std::size_t busy_ = 0;
  std::uint64_t changes_ = 0;
  std::uint64_t probe_round_ = 0;
};

} // namespace weir::detail
