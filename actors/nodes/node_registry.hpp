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
  left, ///< It has said goodbye.
  lost,
  sent,
};

struct peer_event {
  peer_change change = peer_change::joined;
  peer node;
  std::string bytes{}; ///< What it has sent, or why it has left.
};

/// Spawns the actor that nodes join. It refuses those of another version or `signature`, and ends the session of one
/// that is silent for `silence`. What comes from a session that has ended counts for nothing.
caf::actor spawn_node_registry(caf::actor_system& system, std::string signature, milliseconds silence,
                               std::shared_ptr<spdlog::logger> log);

/// Lets nodes join the hub at `HOST:PORT`, or `PORT` for 127.0.0.1, until it ends. Returns the port.
expected<std::uint16_t> listen_for_nodes(const caf::actor& node_registry, const std::string& address);

/// Ends the hub when `owner` has ended; at once, if that is null.
void end_registry_with(const caf::actor& node_registry, const caf::actor& owner);

/// One actor's share in a hub's nodes.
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
