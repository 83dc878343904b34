// SPDX-License-Identifier: Apache-2.0
// How a `broker_connection` gets from a name to a socket that has logged in.
#include <weir/protocol/text.hpp>
#include <weir/runtime/direct/connection/broker_connection.hpp>

#include <random>

namespace weir::detail::direct {

namespace {

/// A peer that has not logged us in gets little memory. Kafka's answers have less than a kilobyte.
constexpr response_limit login_response_limit{std::size_t{64} * 1024, "the limit before the login"};

/// The part is random, so that clients which started together do not all log in again together.
milliseconds usable_part_of(milliseconds session_lifetime) {
  std::random_device random;
  return std::min(session_lifetime, forever) * std::uniform_int_distribution{850, 950}(random) / 1000;
}

} // namespace

broker_connection::broker_connection(const connection_context& context, connection_id id, host_port address)
    : context_{context}, id_{id}, address_{std::move(address)}, name_{to_string(address_)},
      deadline_{context.threads.context(), [this] { on_deadline(); }} {}

void broker_connection::connect() {
  drop_channel();
  setup_failure_.reset();
  phase_ = phase::looking_up;
  expire_after(context_.options.setup_timeout);
  const bool has_begun = context_.threads.run_lookup(
      [weak = weak_from_this(), address = address_, family = context_.options.socket.family] {
        return [weak, found = look_up_addresses(address, family)] {
          if (const auto self = weak.lock())
            self->on_addresses(found);
        };
      });
  if (!has_begun)
    on_addresses(fail(errc::unreachable, "the system has no thread left"));
}

void broker_connection::on_addresses(const expected<std::vector<socket_address>>& found) {
  if (!found) {
    give_up({errc::unreachable, "name lookup failed: " + name_ + ": " + found.error().message});
    return;
  }
  addresses_ = *found;
  open_channel(3);
}

void broker_connection::open_channel(std::int16_t versions_version) {
  drop_channel();
  versions_version_ = versions_version;
  phase_ = phase::opening;
  expire_after(context_.options.setup_timeout);
  channel_events& events = *this;
  channel_ = std::make_shared<request_channel>(context_.threads.context(), context_.options, events);
  channel_->open(addresses_.front(), context_.tls ? &*context_.tls : nullptr, address_.host);
}

void broker_connection::try_next_address(error reason) {
  const auto says_little = [](const error& next) {
    return next.code == errc::unreachable || next.code == errc::timed_out;
  };
  // A refused connection says less than any other failure: the name may have an address that nobody listens on.
  if (setup_failure_ && says_little(reason) && (phase_ == phase::opening || !says_little(*setup_failure_)))
    reason = *setup_failure_;
  addresses_.erase(addresses_.begin());
  if (addresses_.empty()) {
    give_up(reason);
    return;
  }
  setup_failure_ = std::move(reason);
  open_channel(3);
}

void broker_connection::on_open() {
  login_ = std::make_shared<login_exchange>(context_.options.sasl, name_, versions_version_);
  phase_ = phase::asking_versions;
  channel_->send(login_->first_request(), login_response_limit);
}

void broker_connection::advance_login(std::string body) {
  phase_ = phase::preparing_login;
  context_.threads.run_login_step([weak = weak_from_this(), weak_login = std::weak_ptr{login_},
                                   body = std::move(body)]() -> io_threads::continuation {
    const auto login = weak_login.lock();
    if (!login) // The attempt ended while this step waited behind a slow token provider.
      return [] {};
    return [weak, login, step = login->advance(body)] {
      if (const auto self = weak.lock(); self && self->login_ == login)
        self->on_login_step(step);
    };
  });
}

void broker_connection::on_login_step(const expected<std::optional<request>>& step) {
  if (!step) {
    if (step.error().code == errc::login_failed)
      give_up(step.error());
    else
      try_next_address(step.error());
    return;
  }
  const auto& next = *step;
  phase_ = next && next->api == api_key::api_versions ? phase::asking_versions : phase::logging_in;
  if (const auto fault = std::exchange(fault_after_response_, std::nullopt)) {
    on_fault(*fault);
  } else if (next) {
    login_sent_at_ = std::chrono::steady_clock::now();
    channel_->send(*next, login_response_limit);
  } else {
    finish_login();
  }
}

void broker_connection::finish_login() {
  const auto login = std::exchange(login_, nullptr);
  const auto lifetime = login->session_lifetime();
  renew_at_ = lifetime > milliseconds{} ? login_sent_at_ + usable_part_of(lifetime) : never;
  const auto deferred = std::exchange(deferred_, std::nullopt);
  if (!deferred) {
    become_ready();
    context_.events.on_ready(id_, login->offered());
  } else if (login->offered().choose(deferred->next.api, deferred->next.version) == deferred->next.version) {
    transmit(deferred->next, deferred->wait);
  } else {
    give_up({errc::unreachable, name_ + ": the broker has changed the versions that it offers"});
  }
}

} // namespace weir::detail::direct
