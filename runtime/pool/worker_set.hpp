// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>
#include <weir/runtime/pool/node_health.hpp>

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace weir::detail {

/// The workers of one process.
enum class node_id : std::uint64_t {};

/// What a work request is for, which decides the nodes that may take it.
enum class request_kind : std::uint8_t {
  plain,
  suspect, ///< One record that a lost worker had. A node gets one at a time, so its loss points to that record.
  ping,    ///< An empty request. After a loss, a node must answer one before it gets a suspect.
  alone,   ///< A suspect that one more loss would reject. Its node gets no other record that could cause the loss.
  probe,   ///< One record for a node that is set aside.
};

/// A pool's nodes, their credit and their health.
class worker_set {
public:
  void add(node_id node, std::string name, std::uint32_t workers, bool is_remote);
  void remove(node_id node);
  /// The node gets no more requests.
  void note_leaving(node_id node);
  /// Makes every remote node answer a new ping, because the fault that lost one node may have cut off others.
  void require_pings() { ++ping_round_; }

  /// While `is_wanted`, one node gets no more records, so that it becomes free for a request that must be alone.
  void reserve_node(bool is_wanted);

  /// The least loaded node that may take a request of this kind, apart from those in `passed_over`.
  [[nodiscard]] std::optional<node_id> choose(request_kind kind, instant now,
                                              const std::vector<node_id>& passed_over = {}) const;

  /// Returns whether a worker is free to begin the request.
  bool reserve(node_id node, std::uint64_t request, request_kind kind, instant now);
  /// Returns the request that the worker begins next, if one was waiting.
  std::optional<std::uint64_t> release(node_id node, std::uint64_t request, request_kind kind);

  /// Counts calls of the handler, and learns from them how long a record takes.
  void note_calls(node_id node, std::uint64_t calls, std::uint64_t micros);
  /// Learns how long a request and its result are under way, beside their time on the node.
  void note_transit(node_id node, double micros);
  [[nodiscard]] instant::duration transit(node_id node) const;
  void note_error(node_id node, const std::string& reason);

  [[nodiscard]] node_health& health(node_id node) { return nodes_.at(node).health; }
  [[nodiscard]] const std::string& name(node_id node) const { return nodes_.at(node).status.name; }
  [[nodiscard]] bool is_remote(node_id node) const { return nodes_.at(node).is_remote; }

  /// Whether a node other than these takes work, and is not in doubt.
  [[nodiscard]] bool has_sound_other(std::span<const node_id> nodes) const;
  [[nodiscard]] bool has_sound_other(node_id node) const { return has_sound_other({&node, 1}); }
  /// Whether this node is in doubt, and another is not.
  [[nodiscard]] bool is_at_fault(node_id node) const;

  /// The records that a worker handles in about half a time slice.
  [[nodiscard]] std::size_t records_per_request() const;
  /// The requests that all nodes together take.
  [[nodiscard]] std::size_t capacity() const;
  /// When the next probe is due that is not due yet.
  [[nodiscard]] instant next_probe(instant now) const;

  [[nodiscard]] consumer_gauges worker_gauges() const;
  [[nodiscard]] std::vector<node_status> describe() const;

private:
  struct node_state {
    node_status status;
    bool is_remote = false;
    std::uint64_t proven_at = 0; ///< This and `pinged_at` are values of `ping_round_`.
    std::uint64_t pinged_at = 0;
    bool is_leaving = false;
    bool has_suspect = false;
    bool has_ping = false;
    bool is_exclusive = false; ///< The node has a request that must be alone.
    std::size_t requests = 0;
    std::deque<std::uint64_t> queued{}; ///< Those of its requests that wait for a worker, oldest first.
    std::uint64_t last_used = 0;
    double transit_micros = 0; ///< A fading mean. It stays 0 for the local node.
    node_health health{};
  };

  [[nodiscard]] bool takes(node_id id, const node_state& node, request_kind kind, instant now) const;
  [[nodiscard]] std::size_t credit(const node_state& node) const;
  [[nodiscard]] bool has_remote() const;

  std::map<node_id, node_state> nodes_;
  std::optional<node_id> reserved_;
  std::uint64_t uses_ = 0;
  std::uint64_t ping_round_ = 0;
  /// Sums in which old calls fade. A handler counts as slow until it is seen to be quick.
  double recent_micros_ = 1;
  double recent_calls_ = 0;
};

} // namespace weir::detail
