// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/node_link.hpp>

#include <weir/actors/alarm.hpp>
#include <weir/actors/errand.hpp>
#include <weir/actors/network.hpp>
#include <weir/actors/shell.hpp>
#include <weir/config/settings.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/logger.hpp>
#include <weir/runtime/nodes/frame.hpp>

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <random>

namespace weir {

using namespace detail;

namespace {

using std::chrono::steady_clock;

std::string own_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}/{}", host.data(), getpid());
}

class link_state {
public:
  link_state(caf::event_based_actor* self, join_options options, const std::string& signature, service_factory make,
             std::shared_ptr<std::promise<expected<void>>> ending)
      : self_{self}, options_{std::move(options)}, hello_{own_name() + '\n' + signature}, make_{std::move(make)},
        ending_{std::move(ending)}, log_{options_.logger} {}

  link_state(const link_state&) = delete;
  link_state& operator=(const link_state&) = delete;

  ~link_state() {
    service_.reset();
    ending_->set_value(outcome_);
  }

  caf::behavior make_behavior() {
    seam::send(self_, caf::actor_cast<caf::actor>(self_), wake{});
    return {[this](wake) { tick(); }, [this](const stop_request&) { end({}); },
            [](const errand_message& message) {
              if (const auto* next = errand_as<continuation>(message))
                next->run();
            },
            [this](const node_message& message) { take(message.bytes); }};
  }

private:
  void tell(const frame& message) {
    if (source_)
      seam::send(self_, source_, node_message{pack_frame(message)});
  }

  void tick() {
    if (!source_ && steady_clock::now() >= retry_at_)
      join();
    else if (source_ && !lease_->holds())
      leave("it has been silent for " + format_duration(lease_->term()));
    else if (service_)
      tell({frame_kind::beat, session_});
    seam::send_later(self_,
                     service_ ? std::min(lease_->term() / 10, milliseconds{500})
                              : std::min(options_.backoff, milliseconds{100}),
                     wake{});
  }

  /// It blocks, but there is no work meanwhile.
  void join() {
    const auto found = connect(self_->system(), options_.address, std::chrono::seconds{3});
    if (!found && found.error().code == errc::invalid_option) {
      end(fail(found.error()));
    } else if (!found) {
      back_off(found.error().message);
    } else {
      source_ = *found;
      session_ = std::uint64_t{random_()} << 32U | random_();
      lease_ = std::make_shared<lease>(default_silence);
      seam::monitor(self_, source_, [this](const caf::actor_addr& address, const caf::error&) {
        if (source_ && address == source_.address())
          leave("it has ended, or the connection is lost");
      });
      tell({frame_kind::hello, session_, static_cast<std::uint64_t>(options_.workers), hello_});
    }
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
    } else if (source_ && message->session == session_ && lease_->holds()) {
      lease_->renew();
      follow(*message);
    }
  }

  void follow(const frame& message) {
    if (message.kind == frame_kind::welcome && !service_) {
      lease_ = std::make_shared<lease>(milliseconds{std::clamp<std::uint64_t>(message.number, 100, 86'400'000)});
      failures_ = 0;
      problem_.clear();
      log_.info("joined " + options_.address);
      const auto send = [own = self_->address(), source = source_, session = session_](std::uint64_t channel,
                                                                                       std::string_view body) {
        seam::send_as(own, source, node_message{pack_frame({frame_kind::payload, session, channel, body})});
      };
      service_ = make_({self_, send, lease_, share_interceptors(options_.interceptors)});
    } else if (message.kind == frame_kind::goodbye) {
      leave(printable(message.body.substr(0, 1000)));
    } else if (message.kind == frame_kind::payload && service_) {
      if (const auto taken = service_->take(message.number, message.body); !taken)
        leave("a message from the source is refused: " + taken.error().message);
    }
  }

  void leave(const std::string& reason) {
    tell({frame_kind::goodbye, session_, 0, reason});
    service_.reset();
    source_ = nullptr;
    back_off("lost the source at " + options_.address + ": " + reason);
  }

  void back_off(const std::string& problem) {
    if (std::exchange(problem_, problem) != problem)
      log_.warn(problem + "; trying again");
    retry_at_ = steady_clock::now() + options_.backoff * (1 << std::min(failures_++, std::int64_t{4}));
  }

  void end(expected<void> outcome) {
    tell({frame_kind::goodbye, session_, 0, "it was told to stop"});
    outcome_ = std::move(outcome);
    self_->quit();
  }

  caf::event_based_actor* self_;
  join_options options_;
  std::string hello_;
  service_factory make_;
  std::shared_ptr<std::promise<expected<void>>> ending_;
  logger log_;
  std::random_device random_;
  caf::actor source_;
  std::uint64_t session_ = 0;
  std::unique_ptr<node_service> service_;
  std::shared_ptr<lease> lease_;
  instant retry_at_;
  std::int64_t failures_ = 0;
  std::string problem_;
  expected<void> outcome_;
};

expected<void> check_join_options(const join_options& options) {
  if (options.workers < 1 || std::cmp_greater(options.workers, most_workers))
    return fail(errc::invalid_option,
                fmt::format("workers: {} is out of range; it takes 1 to {}", options.workers, most_workers));
  if (options.backoff < milliseconds{1} || options.backoff > std::chrono::hours{1})
    return fail(errc::invalid_option, "backoff: it takes 1ms to 1h");
  return require_types();
}

} // namespace

worker_node::worker_node(caf::actor_system& system, const join_options& options, std::string signature,
                         service_factory make) {
  const auto ending = std::make_shared<std::promise<expected<void>>>();
  ending_ = ending->get_future();
  const auto started =
      check_join_options(options)
          .and_then([&] {
            return make_decoding({.properties = options.properties,
                                  .interceptors = options.interceptors,
                                  .user_libs = options.user_libs,
                                  .plugins = options.plugins},
                                 kafka::loaded_library());
          })
          .map([&](const settings& decoding) {
            for (const auto& warning : decoding.warnings)
              logger{options.logger}.warn(warning);
            auto settled = options;
            settled.interceptors = decoding.interceptors;
            link_ = spawn_shell<link_state>(system, std::move(settled), std::move(signature), std::move(make), ending);
          });
  if (!started)
    ending->set_value(started);
}

void worker_node::request_stop() const {
  if (link_)
    seam::send_anonymously(link_, stop_request{});
}

} // namespace weir
