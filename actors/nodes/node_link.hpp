// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/actors/detail/service_factory.hpp>
#include <weir/config/join_options.hpp>
#include <weir/config/pool_options.hpp>
#include <weir/runtime/network/lease.hpp>
#include <weir/runtime/pool/work_request.hpp>

#include <future>

namespace weir::detail {

/// What a `node_service` needs to talk to its source during one session.
struct node_port {
  self_ref<continuation> self; ///< The node's link, in which the service runs.
  std::function<void(std::uint64_t channel, std::string_view bytes)> send; ///< Any thread may call it.
  std::shared_ptr<const detail::lease> lease;
  node_decoding decoding;
};

/// What a node does for its source. It lasts for one session.
class node_service {
public:
  virtual ~node_service() = default;

  /// Handles a payload from the source. A failure ends the session.
  virtual expected<void> take(std::uint64_t channel, std::string_view bytes) = 0;

  /// The node is asked to stop. The session goes on for as long as the service `is_busy`.
  virtual void begin_leaving() {}
  [[nodiscard]] virtual bool is_busy() const { return false; }
};

using node_link_ref = actor_ref<wake, continuation, stop_request>;

/// Spawns the actor that keeps a worker node connected. It sets `ending` when it ends.
node_link_ref spawn_node_link(caf::actor_system& system, join_options options, node_decoding decoding,
                              std::string signature, service_factory make,
                              std::shared_ptr<std::promise<expected<void>>> ending);

} // namespace weir::detail
