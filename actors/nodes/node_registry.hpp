// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/continuation.hpp>
#include <weir/runtime/base/time.hpp>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir::detail {

class frame_connection;

/// A node that has joined.
struct peer {
  std::uint64_t session = 0;
  std::shared_ptr<frame_connection> connection;
  std::string name;
  std::uint32_t workers = 0;
};

enum class peer_change : std::uint8_t {
  joined,
  left, ///< The node has ended its session itself.
  lost,
  sent,
};

/// What a registry tells a channel about a node.
struct peer_event {
  peer_change change = peer_change::joined;
  peer node;
  std::string bytes{}; ///< The node's payload, or why the node is gone.
};

/// Spawns the actor that nodes join. It refuses a node of another version or `signature`, and ends the session of a
/// node that is silent for `silence`. It ignores frames of a session that has ended. The functions and the class below
/// send it all its messages.
caf::actor spawn_node_registry(caf::actor_system& system, std::string signature, milliseconds silence,
                               std::shared_ptr<spdlog::logger> log);

/// Lets nodes join at `HOST:PORT`, or `PORT` for 127.0.0.1, until the registry ends. Returns the port.
expected<std::uint16_t> listen_for_nodes(const caf::actor& node_registry, const std::string& address);

/// Ends the registry when `owner` ends, or at once if `owner` is null.
void end_registry_with(const caf::actor& node_registry, const caf::actor& owner);

/// Lets one pool or coordinator exchange payloads with the nodes of a registry.
class registry_channel {
public:
  /// `on_peer_event` runs inside `self`. It is told first of the nodes that are there already.
  registry_channel(caf::actor node_registry, self_ref<continuation> self,
                   std::function<void(const peer_event&)> on_peer_event);
  registry_channel(const registry_channel&) = delete;
  registry_channel& operator=(const registry_channel&) = delete;
  ~registry_channel();

  void send(const peer& node, std::string_view bytes) const;

  /// Ends a node's session.
  void evict(const peer& node, std::string reason) const;

private:
  caf::actor node_registry_;
  std::uint64_t number_;
};

} // namespace weir::detail
