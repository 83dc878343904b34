// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/hub.hpp>

#include <weir/actors/errand.hpp>
#include <weir/actors/network.hpp>
#include <weir/actors/shell.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/logger.hpp>
#include <weir/runtime/nodes/frame.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

class hub_state {
public:
  using listener = std::function<void(const peer_event&)>;

  hub_state(caf::event_based_actor* self, std::string signature, milliseconds silence,
            std::shared_ptr<spdlog::logger> log)
      : self_{self}, signature_{std::move(signature)}, silence_{silence}, log_{std::move(log)} {}

  caf::behavior make_behavior() {
    beat();
    return {[this](wake) { beat(); },
            [this](const errand_message& message) {
              if (const auto* order = errand_as<hub_order>(message))
                order->run(*this);
            },
            [this](const node_message& message) {
              if (const auto sender = caf::actor_cast<caf::actor>(self_->current_sender()))
                take(sender, message.bytes);
            }};
  }

  void open(std::uint64_t channel, listener hear) {
    for (const auto& [session, held] : sessions_)
      hear({peer_change::joined, held.node});
    channels_[channel] = std::move(hear);
  }

  void close(std::uint64_t channel) { channels_.erase(channel); }

  void end_with(const caf::actor& owner) {
    owner_ = owner.address();
    if (owner)
      watch(owner);
    else
      end();
  }

  void drop(std::uint64_t session, const std::string& reason, peer_change how = peer_change::lost) {
    const auto held = sessions_.extract(session);
    if (!held)
      return;
    const auto& node = held.mapped().node;
    log_.warn(fmt::format("the node {} {}: {}", node.name, how == peer_change::left ? "has left" : "is lost", reason));
    tell(node.handle, {frame_kind::goodbye, session, 0, reason});
    for (const auto& [channel, hear] : channels_)
      hear({how, node, reason});
  }

private:
  struct session_state {
    peer node;
    instant heard;
  };

  static constexpr std::size_t most_nodes = 1000;

  void tell(const caf::actor& node, const frame& message) {
    seam::send(self_, node, node_message{pack_frame(message)});
  }

  void take(const caf::actor& sender, std::string_view bytes) {
    const auto message = unpack_frame(bytes);
    if (!message || message->kind == frame_kind::hello) {
      drop_sessions_of(sender.address(), message ? "it has joined anew" : message.error().message);
      if (const auto admitted = message.and_then([&](const frame& hello) { return admit(sender, hello); }); !admitted) {
        log_.warn("a node is refused: " + admitted.error().message);
        tell(sender, {frame_kind::refusal, 0, 0, admitted.error().message});
      }
      return;
    }
    const auto found = sessions_.find(message->session);
    if (found == sessions_.end() || found->second.node.handle != sender) {
      if (message->kind == frame_kind::beat)
        tell(sender, {frame_kind::goodbye, message->session, 0, "the source has ended this session"});
      return;
    }
    found->second.heard = std::chrono::steady_clock::now();
    if (message->kind == frame_kind::goodbye)
      drop(message->session, printable(message->body.substr(0, 1000)), peer_change::left);
    else if (const auto channel = channels_.find(message->number);
             channel != channels_.end() && message->kind == frame_kind::payload)
      channel->second({peer_change::sent, found->second.node, std::string{message->body}});
  }

  expected<void> admit(const caf::actor& sender, const frame& hello) {
    const auto line_end = std::min(hello.body.find('\n'), hello.body.size());
    const peer node{hello.session, sender, printable(hello.body.substr(0, std::min<std::size_t>(line_end, 200))),
                    static_cast<std::uint32_t>(hello.number)};
    if (const auto offered = hello.body.substr(std::min(line_end + 1, hello.body.size())); offered != signature_)
      return fail(errc::unsupported, fmt::format("{} runs {}, but the source has {}", node.name,
                                                 printable(offered.substr(0, 2000)), signature_));
    if (hello.number < 1 || hello.number > most_workers || sessions_.size() >= most_nodes ||
        sessions_.contains(hello.session))
      return fail(errc::unsupported, "a source takes up to 1000 nodes, of 1 to 1000 workers each");
    sessions_[hello.session] = {node, std::chrono::steady_clock::now()};
    if (watched_.insert(sender.address()).second)
      watch(sender);
    log_.info(fmt::format("the node {} has joined, with {} worker(s)", node.name, node.workers));
    tell(sender, {frame_kind::welcome, hello.session, static_cast<std::uint64_t>(silence_.count())});
    for (const auto& [channel, hear] : channels_)
      hear({peer_change::joined, node});
    return {};
  }

  void drop_sessions_of(const caf::actor_addr& address, const std::string& reason) {
    for (auto next = sessions_.begin(); next != sessions_.end();)
      if (const auto& node = next++->second.node; node.handle.address() == address)
        drop(node.session, reason);
  }

  void watch(const caf::actor& other) {
    seam::monitor(self_, other, [this](const caf::actor_addr& address, const caf::error&) {
      watched_.erase(address);
      if (address == owner_)
        end();
      else
        drop_sessions_of(address, "it has ended, or its connection is lost");
    });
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
        tell(node.handle, {frame_kind::beat, node.session});
    }
    seam::send_later(self_, std::min(silence_ / 10, milliseconds{500}), wake{});
  }

  void end() {
    for (const auto& [session, held] : sessions_)
      tell(held.node.handle, {frame_kind::goodbye, session, 0, "the source has ended"});
    self_->quit();
  }

  caf::event_based_actor* self_;
  std::string signature_;
  milliseconds silence_;
  logger log_;
  caf::actor_addr owner_;
  std::map<std::uint64_t, session_state> sessions_;
  std::set<caf::actor_addr> watched_;
  std::map<std::uint64_t, listener> channels_;
  instant last_beat_;
};

namespace {

void order_hub(const caf::actor& hub, std::function<void(hub_state&)> run) {
  seam::send_anonymously(hub, make_errand(hub_order{std::move(run)}));
}

} // namespace

caf::actor spawn_hub(caf::actor_system& system, std::string signature, milliseconds silence,
                     std::shared_ptr<spdlog::logger> log) {
  return spawn_shell<hub_state>(system, std::move(signature), silence, std::move(log));
}

expected<std::uint16_t> listen_for_nodes(const caf::actor& hub, const std::string& address) {
  return publish(hub, address);
}

void end_hub_with(const caf::actor& hub, const caf::actor& owner) {
  order_hub(hub, [owner](hub_state& state) { state.end_with(owner); });
}

hub_channel::hub_channel(caf::actor hub, caf::event_based_actor* self, std::function<void(const peer_event&)> hear)
    : hub_{std::move(hub)}, number_{self->id()} {
  order_hub(hub_, [number = number_, told = back_at<const peer_event&>(self, std::move(hear))](hub_state& state) {
    state.open(number, told);
  });
}

hub_channel::~hub_channel() {
  order_hub(hub_, [number = number_](hub_state& state) { state.close(number); });
}

void hub_channel::send(const peer& node, std::string_view bytes) const {
  seam::send_anonymously(node.handle, node_message{pack_frame({frame_kind::payload, node.session, number_, bytes})});
}

void hub_channel::expel(const peer& node, std::string reason) const {
  order_hub(hub_,
            [session = node.session, reason = std::move(reason)](hub_state& state) { state.drop(session, reason); });
}

} // namespace weir::detail
