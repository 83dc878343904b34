// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/nodes/node_registry.hpp>

#include <weir/actors/detail/errand.hpp>
#include <weir/actors/detail/port_address.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/network/frame_connection.hpp>
#include <weir/runtime/network/port_listener.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

class registry_state {
public:
  using listener = std::function<void(const peer_event&)>;

  registry_state(caf::event_based_actor* self, std::string signature, milliseconds silence,
                 std::shared_ptr<spdlog::logger> log)
      : self_{self}, signature_{std::move(signature)}, silence_{silence}, log_{std::move(log)} {}

  registry_state(const registry_state&) = delete;
  registry_state& operator=(const registry_state&) = delete;

  ~registry_state() {
    for (const auto& [session, held] : sessions_)
      send_last(*held.node.connection, {frame_kind::goodbye, session, 0, "the source has ended"});
  }

  caf::behavior make_behavior() {
    beat();
    return {[this](wake) { beat(); },
            [this](const errand_message& message) {
              if (const auto* order = errand_as<registry_call>(message))
                order->run(*this);
            }};
  }

  void open(std::uint64_t channel, listener hear) {
    for (const auto& [session, held] : sessions_)
      hear({peer_change::joined, held.node});
    channels_[channel] = std::move(hear);
  }

  void close(std::uint64_t channel) { channels_.erase(channel); }

  void end_with(const caf::actor& owner) {
    if (owner)
      seam::monitor(self_, owner, [this](const caf::actor_addr&, const caf::error&) { self_->quit(); });
    else
      self_->quit();
  }

  void keep(std::shared_ptr<port_listener> port) { ports_.push_back(std::move(port)); }

  void warn(const std::string& line) const { log_.warn(line); }

  void drop(std::uint64_t session, const std::string& reason, peer_change how = peer_change::lost) {
    const auto held = sessions_.extract(session);
    if (!held)
      return;
    const auto& node = held.mapped().node;
    log_.warn(fmt::format("the node {} {}: {}", node.name, how == peer_change::left ? "has left" : "is lost", reason));
    send_last(*node.connection, {frame_kind::goodbye, session, 0, reason});
    for (const auto& [channel, hear] : channels_)
      hear({how, node, reason});
  }

  void drop_session_on(const std::shared_ptr<frame_connection>& sender, const std::string& reason) {
    const auto found =
        std::ranges::find_if(sessions_, [&sender](const auto& next) { return next.second.node.connection == sender; });
    if (found != sessions_.end())
      drop(found->first, reason);
  }

  /// Takes a connection's first frame.
  void greet(const std::shared_ptr<frame_connection>& sender, std::string_view bytes) {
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
    found->second.heard = std::chrono::steady_clock::now();
    if (message->kind == frame_kind::goodbye)
      drop(message->session, printable(message->body.substr(0, 1000)), peer_change::left);
    else if (const auto channel = channels_.find(message->number);
             channel != channels_.end() && message->kind == frame_kind::payload)
      channel->second({peer_change::sent, found->second.node, std::string{message->body}});
  }

private:
  struct session_state {
    peer node;
    instant heard;
  };

  static constexpr std::size_t max_nodes = 1000;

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
    for (const auto& [channel, hear] : channels_)
      hear({peer_change::joined, node});
    return {};
  }

  void beat() {
    const auto now = std::chrono::steady_clock::now();
    // If this process was frozen itself, what the nodes have sent meanwhile is still to be read.
    const bool was_frozen = now - std::exchange(last_beat_, now) > silence_ / 2;
    for (auto next = sessions_.begin(); next != sessions_.end();) {
      auto& [node, heard] = next++->second;
      heard = was_frozen ? now : heard;
      if (now - heard > silence_)
        drop(node.session, "it has been silent for " + format_duration(silence_));
      else
        node.connection->send({frame_kind::beat, node.session});
    }
    seam::send_later(self_, std::min(silence_ / 10, milliseconds{500}), wake{});
  }

  caf::event_based_actor* self_;
  std::string signature_;
  milliseconds silence_;
  logger log_;
  std::map<std::uint64_t, session_state> sessions_;
  std::vector<std::shared_ptr<port_listener>> ports_;
  std::map<std::uint64_t, listener> channels_;
  instant last_beat_;
};

namespace {

void call_registry(const caf::actor& node_registry, std::function<void(registry_state&)> run) {
  seam::send_anonymously(node_registry, make_errand(registry_call{std::move(run)}));
}

/// For the threads of the hub's own ports, which must not keep it alive.
void call_registry_at(const caf::actor_addr& address, std::function<void(registry_state&)> run) {
  if (const auto node_registry = caf::actor_cast<caf::actor>(address))
    call_registry(node_registry, std::move(run));
}

void serve_node(const caf::actor_addr& node_registry, const std::shared_ptr<connection>& admitted) {
  const auto node = std::make_shared<frame_connection>(admitted);
  auto handle = &registry_state::greet;
  node->run([&](std::string bytes) {
    call_registry_at(node_registry, [node, take = std::exchange(handle, &registry_state::take),
                                     bytes = std::move(bytes)](registry_state& state) { (state.*take)(node, bytes); });
  });
  call_registry_at(node_registry, [node](registry_state& state) {
    state.drop_session_on(node, "it has ended, or its connection is lost");
  });
}

} // namespace

caf::actor spawn_node_registry(caf::actor_system& system, std::string signature, milliseconds silence,
                               std::shared_ptr<spdlog::logger> log) {
  return spawn_actor<registry_state>(system, std::move(signature), silence, std::move(log));
}

expected<std::uint16_t> listen_for_nodes(const caf::actor& node_registry, const std::string& address) {
  const auto serve = std::bind_front(serve_node, node_registry.address());
  const auto warn = [own = node_registry.address()](const std::string& line) {
    call_registry_at(own, [line](registry_state& state) { state.warn(line); });
  };
  return resolve_port(node_registry.home_system(), address, "listening on")
      .and_then([&](const port_address& port) {
        return port_listener::open(port.at, {port_kind::nodes, port.tls}, {serve, warn});
      })
      .map([&node_registry](const std::shared_ptr<port_listener>& opened) {
        call_registry(node_registry, [opened](registry_state& state) { state.keep(opened); });
        return opened->port();
      });
}

void end_registry_with(const caf::actor& node_registry, const caf::actor& owner) {
  call_registry(node_registry, [owner](registry_state& state) { state.end_with(owner); });
}

registry_channel::registry_channel(caf::actor node_registry, caf::event_based_actor* self,
                                   std::function<void(const peer_event&)> hear)
    : node_registry_{std::move(node_registry)}, number_{self->id()} {
  call_registry(node_registry_, [number = number_, told = actor_callback<const peer_event&>(self, std::move(hear))](
                                    registry_state& state) { state.open(number, told); });
}

registry_channel::~registry_channel() {
  call_registry(node_registry_, [number = number_](registry_state& state) { state.close(number); });
}

void registry_channel::send(const peer& node, std::string_view bytes) const {
  node.connection->send({frame_kind::payload, node.session, number_, bytes});
}

void registry_channel::expel(const peer& node, std::string reason) const {
  call_registry(node_registry_, [session = node.session, reason = std::move(reason)](registry_state& state) {
    state.drop(session, reason);
  });
}

} // namespace weir::detail
