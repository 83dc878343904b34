// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/nodes/node_registry.hpp>

#include <weir/actors/detail/port_address.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/network/frame_connection.hpp>
#include <weir/runtime/network/port_listener.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using peer_listener = std::function<void(const peer_event&)>;

/// Makes the registry call `listener` for each node that joins or goes, and for the payloads of one channel.
struct open_channel {
  std::uint64_t channel = 0;
  peer_listener listener;
};

struct close_channel {
  std::uint64_t channel = 0;
};

/// Ends a node's session.
struct evict_node {
  std::uint64_t session = 0;
  std::string reason;
};

/// Makes the registry end when `owner` does, or at once if `owner` is null.
struct end_with_owner {
  caf::actor owner;
};

/// Keeps a port open until the registry ends.
struct keep_port {
  std::shared_ptr<port_listener> port;
};

/// A line that a port wants in the registry's log.
struct port_warning {
  std::string line;
};

struct frame_received {
  std::shared_ptr<frame_connection> sender;
  std::string bytes;
  bool is_first = false; ///< A connection's first frame must ask to join.
};

struct connection_closed {
  std::shared_ptr<frame_connection> sender;
};

using registry_ref = actor_ref<wake, frame_received, connection_closed, open_channel, close_channel, evict_node,
                               end_with_owner, keep_port, port_warning>;

/// The registry actor. It admits nodes, keeps their sessions alive, and passes their payloads to the channels.
class registry_state {
public:
  registry_state(registry_ref::self_type self, std::string signature, milliseconds silence,
                 std::shared_ptr<spdlog::logger> log)
      : self_{self}, signature_{std::move(signature)}, silence_{silence}, log_{std::move(log)} {}

  registry_state(const registry_state&) = delete;
  registry_state& operator=(const registry_state&) = delete;

  ~registry_state() {
    for (const auto& [session, held] : sessions_)
      send_last(*held.node.connection, {frame_kind::goodbye, session, 0, "the source has ended"});
  }

  void start() { beat(); }

  void handle(wake /*message*/) { beat(); }

  void handle(const frame_received& received) {
    if (received.is_first)
      take_first_frame(received.sender, received.bytes);
    else
      take(received.sender, received.bytes);
  }

  void handle(const connection_closed& closed) {
    drop_session_on(closed.sender, "it has ended, or its connection is lost");
  }

  void handle(open_channel& request) {
    for (const auto& [session, held] : sessions_)
      request.listener({peer_change::joined, held.node});
    channels_[request.channel] = std::move(request.listener);
  }

  void handle(close_channel request) { channels_.erase(request.channel); }
  void handle(const evict_node& request) { drop(request.session, request.reason); }

  void handle(const end_with_owner& request) {
    if (request.owner)
      seam::monitor(self_, request.owner, [this](const caf::actor_addr&, const caf::error&) { self_->quit(); });
    else
      self_->quit();
  }

  void handle(keep_port& request) { ports_.push_back(std::move(request.port)); }
  void handle(const port_warning& warning) const { log_.warn(warning.line); }

private:
  struct session_state {
    peer node;
    instant last_heard;
  };

  static constexpr std::size_t max_nodes = 1000;

  void drop(std::uint64_t session, const std::string& reason, peer_change how = peer_change::lost) {
    const auto held = sessions_.extract(session);
    if (!held)
      return;
    const auto& node = held.mapped().node;
    log_.warn(fmt::format("the node {} {}: {}", node.name, how == peer_change::left ? "has left" : "is lost", reason));
    send_last(*node.connection, {frame_kind::goodbye, session, 0, reason});
    for (const auto& [channel, on_peer_event] : channels_)
      on_peer_event({how, node, reason});
  }

  void drop_session_on(const std::shared_ptr<frame_connection>& sender, const std::string& reason) {
    const auto found =
        std::ranges::find_if(sessions_, [&sender](const auto& next) { return next.second.node.connection == sender; });
    if (found != sessions_.end())
      drop(found->first, reason);
  }

  /// Takes a connection's first frame.
  void take_first_frame(const std::shared_ptr<frame_connection>& sender, std::string_view bytes) {
    const auto admitted = unpack_frame(bytes).and_then([&](const frame& hello) { return admit(sender, hello); });
    if (admitted)
      return;
    log_.warn("a node is refused: " + admitted.error().message);
    send_last(*sender, {frame_kind::refusal, 0, 0, admitted.error().message});
  }

  void take(const std::shared_ptr<frame_connection>& sender, std::string_view bytes) {
    const auto message = unpack_frame(bytes);
    if (!message) {
      drop_session_on(sender, message.error().message);
      return;
    }
    const auto found = sessions_.find(message->session);
    if (found == sessions_.end() || found->second.node.connection != sender)
      return;
    found->second.last_heard = std::chrono::steady_clock::now();
    if (message->kind == frame_kind::goodbye)
      drop(message->session, printable(message->body.substr(0, 1000)), peer_change::left);
    else if (const auto channel = channels_.find(message->number);
             channel != channels_.end() && message->kind == frame_kind::payload)
      channel->second({peer_change::sent, found->second.node, std::string{message->body}});
  }

  static void send_last(frame_connection& node, const frame& message) {
    node.send(message);
    node.close();
  }

  expected<void> admit(const std::shared_ptr<frame_connection>& sender, const frame& hello) {
    if (hello.kind != frame_kind::hello)
      return fail(errc::unreadable_data, "its first message is no request to join");
    const auto line_end = std::min(hello.body.find('\n'), hello.body.size());
    const peer node{hello.session, sender, printable(hello.body.substr(0, std::min<std::size_t>(line_end, 200))),
                    static_cast<std::uint32_t>(hello.number)};
    if (const auto offered = hello.body.substr(std::min(line_end + 1, hello.body.size())); offered != signature_)
      return fail(errc::unsupported, fmt::format("{} runs {}, but the source has {}", node.name,
                                                 printable(offered.substr(0, 2000)), signature_));
    if (hello.number < 1 || hello.number > max_workers || sessions_.size() >= max_nodes ||
        sessions_.contains(hello.session))
      return fail(errc::unsupported, "a source takes up to 1000 nodes, of 1 to 1000 workers each");
    sessions_[hello.session] = {node, std::chrono::steady_clock::now()};
    log_.info(fmt::format("the node {} has joined, with {} worker(s)", node.name, node.workers));
    sender->send({frame_kind::welcome, hello.session, static_cast<std::uint64_t>(silence_.count())});
    for (const auto& [channel, on_peer_event] : channels_)
      on_peer_event({peer_change::joined, node});
    return {};
  }

  void beat() {
    const auto now = std::chrono::steady_clock::now();
    // If this process was frozen itself, the nodes' heartbeats are still unread, so the pause does not count as
    // silence.
    const bool was_frozen = now - std::exchange(last_beat_, now) > silence_ / 2;
    for (auto next = sessions_.begin(); next != sessions_.end();) {
      auto& [node, last_heard] = next++->second;
      last_heard = was_frozen ? now : last_heard;
      if (now - last_heard > silence_)
        drop(node.session, "it has been silent for " + format_duration(silence_));
      else
        node.connection->send({frame_kind::beat, node.session});
    }
    self_.wake_after(std::min(silence_ / 10, milliseconds{500}));
  }

  registry_ref::self_type self_;
  std::string signature_;
  milliseconds silence_;
  logger log_;
  std::map<std::uint64_t, session_state> sessions_;
  std::vector<std::shared_ptr<port_listener>> ports_;
  std::map<std::uint64_t, peer_listener> channels_;
  instant last_beat_;
};

/// Runs on a connection's thread. The registry owns that thread, so the thread must not keep the registry alive.
void serve_node(const weak_actor_ref<frame_received, connection_closed>& registry,
                const std::shared_ptr<connection>& admitted) {
  const auto node = std::make_shared<frame_connection>(admitted);
  bool is_first = true;
  node->run([&](std::string bytes) {
    registry.send(frame_received{node, std::move(bytes), std::exchange(is_first, false)});
  });
  registry.send(connection_closed{node});
}

} // namespace

caf::actor spawn_node_registry(caf::actor_system& system, std::string signature, milliseconds silence,
                               std::shared_ptr<spdlog::logger> log) {
  return spawn_actor<registry_ref, registry_state>(system, std::move(signature), silence, std::move(log)).actor();
}

expected<std::uint16_t> listen_for_nodes(const caf::actor& node_registry, const std::string& address) {
  const registry_ref registry{node_registry};
  const auto serve = std::bind_front(serve_node, weak_actor_ref<frame_received, connection_closed>{registry});
  const auto warn = [target = weak_actor_ref<port_warning>{registry}](const std::string& line) {
    target.send(port_warning{line});
  };
  return resolve_port(node_registry.home_system(), address, "listening on")
      .and_then([&](const port_address& port) {
        return port_listener::open(port.at, {port_kind::nodes, port.tls}, {serve, warn});
      })
      .map([&registry](const std::shared_ptr<port_listener>& opened) {
        registry.send(keep_port{opened});
        return opened->port();
      });
}

void end_registry_with(const caf::actor& node_registry, const caf::actor& owner) {
  registry_ref{node_registry}.send(end_with_owner{owner});
}

registry_channel::registry_channel(caf::actor node_registry, self_ref<continuation> self,
                                   std::function<void(const peer_event&)> on_peer_event)
    : node_registry_{std::move(node_registry)}, number_{self->id()} {
  registry_ref{node_registry_}.send(
      open_channel{number_, actor_callback<const peer_event&>(self, std::move(on_peer_event))});
}

registry_channel::~registry_channel() {
  registry_ref{node_registry_}.send(close_channel{number_});
}

void registry_channel::send(const peer& node, std::string_view bytes) const {
  node.connection->send({frame_kind::payload, node.session, number_, bytes});
}

void registry_channel::evict(const peer& node, std::string reason) const {
  registry_ref{node_registry_}.send(evict_node{node.session, std::move(reason)});
}

} // namespace weir::detail
