// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/nodes/node_link.hpp>

#include <weir/actors/detail/port_address.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/network/frame_connection.hpp>

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <random>
#include <thread>

namespace weir::detail {

namespace {

using std::chrono::steady_clock;

/// Containers may share both the host name and the process id, so a random number tells them apart in the log.
std::string own_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}/{}/{:04x}", host.data(), getpid(), std::random_device{}() & 0xffffU);
}

/// The actor that keeps a worker node in a session with its source, and joins again when the session is lost.
class link_state {
public:
  link_state(node_link_ref::self_type self, join_options options, node_decoding decoding, const std::string& signature,
             service_factory make, std::shared_ptr<std::promise<expected<void>>> ending)
      : self_{self}, options_{std::move(options)}, decoding_{std::move(decoding)},
        hello_{own_name() + '\n' + signature}, make_{std::move(make)}, ending_{std::move(ending)},
        log_{options_.logger} {}

  link_state(const link_state&) = delete;
  link_state& operator=(const link_state&) = delete;

  ~link_state() {
    disconnect("it was told to stop");
    ending_->set_value(outcome_);
  }

  void start() { self_.ref().send(wake{}); }

  void handle(wake /*message*/) { poll_once(); }

  void handle(const continuation& next) {
    next.run();
    end_if_idle();
  }

  void handle(const stop_request& /*request*/) {
    if (!std::exchange(is_stopping_, true) && service_)
      service_->begin_leaving();
    end_if_idle();
  }

private:
  bool end_if_idle() {
    const bool is_over = is_stopping_ && (!service_ || !service_->is_busy());
    if (is_over)
      end({});
    return is_over;
  }

  void poll_once() {
    if (end_if_idle())
      return;
    if (!source_ && steady_clock::now() >= retry_at_)
      join();
    else if (source_ && !lease_->holds())
      leave("it has been silent for " + format_duration(lease_->term()));
    else if (service_)
      source_->send({frame_kind::beat, session_});
    self_.wake_after(service_ ? std::min(lease_->term() / 10, milliseconds{500})
                              : std::min(options_.backoff, milliseconds{100}));
  }

  /// Connects to the source. Blocking the actor is harmless, because a node without a session has no work.
  void join() {
    const auto found =
        resolve_port(self_->system(), options_.address, "connecting to").and_then([this](const auto& port) {
          return connect_to_port(port, port_kind::nodes, std::chrono::seconds{5})
              .map_error([this](const error& reason) { return cannot_connect(options_.address, reason); });
        });
    if (found)
      begin_session(*found);
    else if (found.error().code == errc::unreachable)
      back_off(found.error().message);
    else
      end(fail(found.error()));
  }

  void begin_session(std::shared_ptr<connection> admitted) {
    source_ = std::make_shared<frame_connection>(std::move(admitted));
    session_ = std::uint64_t{random_()} << 32U | random_();
    lease_ = std::make_shared<lease>(default_silence);
    source_->send({frame_kind::hello, session_, static_cast<std::uint64_t>(options_.workers), hello_});
    using arrival = std::optional<std::string>; // A frame, or the end of the connection.
    const auto report = actor_callback<arrival>(self_, [this, session = session_](const arrival& bytes) {
      if (!source_ || session != session_)
        return;
      if (bytes)
        take(*bytes);
      else
        leave("it has ended, or the connection is lost");
    });
    reader_ = std::jthread{[source = source_, report] {
      name_thread("weir.peer");
      source->run(report);
      report(std::nullopt);
    }};
  }

  void take(std::string_view bytes) {
    const auto message = unpack_frame(bytes);
    if (!message || message->kind == frame_kind::refusal) {
      const auto reason =
          message ? error{errc::unsupported, printable(message->body.substr(0, 5000))} : message.error();
      if (reason.code == errc::unsupported)
        end(fail(reason.code, "cannot join " + printable(options_.address) + ": " + reason.message));
      else
        leave(reason.message);
    } else if (message->session == session_ && lease_->holds()) {
      lease_->renew();
      take_session_frame(*message);
    }
  }

  void take_session_frame(const frame& message) {
    if (message.kind == frame_kind::welcome && !service_) {
      lease_ = std::make_shared<lease>(milliseconds{std::clamp<std::uint64_t>(message.number, 100, 86'400'000)});
      failures_ = 0;
      problem_.clear();
      log_.info("joined " + options_.address);
      const auto send = [source = source_, session = session_](std::uint64_t channel, std::string_view body) {
        source->send({frame_kind::payload, session, channel, body});
      };
      service_ = make_({self_, send, lease_, decoding_});
    } else if (message.kind == frame_kind::goodbye) {
      leave(printable(message.body.substr(0, 1000)));
    } else if (message.kind == frame_kind::payload && service_) {
      if (const auto taken = service_->take(message.number, message.body); !taken)
        leave("a message from the source is refused: " + taken.error().message);
    }
  }

  void disconnect(const std::string& reason) {
    if (const auto source = std::exchange(source_, nullptr)) {
      source->send({frame_kind::goodbye, session_, 0, reason});
      source->close();
    }
    service_.reset();
    reader_ = {};
  }

  void leave(const std::string& reason) {
    const std::string lead = service_ ? "lost the source at " : "cannot join ";
    disconnect(reason);
    back_off(lead + options_.address + ": " + reason);
  }

  void back_off(const std::string& problem) {
    if (std::exchange(problem_, problem) != problem)
      log_.warn(problem + "; trying again");
    retry_at_ = steady_clock::now() + options_.backoff * (1 << std::min(failures_++, std::int64_t{4}));
  }

  void end(expected<void> outcome) {
    outcome_ = std::move(outcome);
    self_->quit();
  }

  node_link_ref::self_type self_;
  join_options options_;
  node_decoding decoding_;
  std::string hello_;
  service_factory make_;
  std::shared_ptr<std::promise<expected<void>>> ending_;
  logger log_;
  std::random_device random_;
  std::shared_ptr<frame_connection> source_;
  std::jthread reader_;
  std::uint64_t session_ = 0;
  std::unique_ptr<node_service> service_;
  std::shared_ptr<lease> lease_;
  instant retry_at_;
  std::int64_t failures_ = 0;
  std::string problem_;
  bool is_stopping_ = false;
  expected<void> outcome_ = fail(errc::stopped, "the node's actor was told to exit");
};

} // namespace

node_link_ref spawn_node_link(caf::actor_system& system, join_options options, node_decoding decoding,
                              std::string signature, service_factory make,
                              std::shared_ptr<std::promise<expected<void>>> ending) {
  return spawn_actor<node_link_ref, link_state>(system, std::move(options), std::move(decoding), std::move(signature),
                                                std::move(make), std::move(ending));
}

} // namespace weir::detail
