// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/broker_connection.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/connection_fault.hpp>

namespace weir::detail::direct {

void broker_connection::send(request next, milliseconds wait) {
  if (phase_ != phase::ready) {
    give_up({errc::unreachable, name_ + ": a request was sent before the connection was ready for it"});
  } else if (channel_ && std::chrono::steady_clock::now() < renew_at_) {
    transmit(next, wait);
  } else {
    deferred_ = {std::move(next), wait};
    connect();
  }
}

void broker_connection::receive_into(response_buffer buffer) {
  if (phase_ != phase::held)
    return;
  phase_ = phase::receiving;
  expire_after(context_.options.request_timeout);
  channel_->receive_into(std::move(buffer));
}

void broker_connection::transmit(const request& next, milliseconds wait) {
  phase_ = phase::awaiting;
  expire_after(context_.options.request_timeout + std::clamp(wait, {}, forever));
  channel_->send(next, {context_.options.max_response, "receive.message.max.bytes"});
}

void broker_connection::become_ready() {
  phase_ = phase::ready;
  if (context_.options.max_idle > milliseconds{})
    expire_after(context_.options.max_idle);
  else
    deadline_.set(never);
}

void broker_connection::on_size(std::size_t size) {
  if (!is_set_up()) {
    const auto memory = std::make_shared<std::string>(size, '\0');
    channel_->receive_into({memory, memory->data()});
    return;
  }
  phase_ = phase::held;
  deadline_.set(never);
  context_.events.on_response_size(id_, size);
}

void broker_connection::on_body(response_buffer buffer, std::string_view body) {
  if (!is_set_up()) {
    advance_login(std::string{body});
    return;
  }
  become_ready();
  context_.events.on_response(id_, std::move(buffer), body);
}

void broker_connection::on_fault(const stream_fault& fault) {
  if (is_set_up())
    give_up(explain(fault));
  else if (phase_ == phase::preparing_login) // A broker closes just after a refusal, and the refusal says more.
    fault_after_response_ = fault;
  else if (phase_ == phase::asking_versions && fault.reason.code == errc::unreachable && versions_version_ > 0)
    open_channel(0); // Some brokers close the connection when they do not know the version.
  else
    try_next_address(explain(fault));
}

void broker_connection::on_deadline() {
  const auto within = " within " + format_duration(allowed_);
  const auto within_setup = within + " (socket.connection.setup.timeout.ms)";
  if (phase_ == phase::ready)
    drop_channel();
  else if (is_set_up())
    give_up({errc::timed_out, name_ + ": the broker did not answer" + within + " (socket.timeout.ms)"});
  else if (phase_ == phase::looking_up)
    give_up({errc::timed_out, "name lookup failed: " + name_ + ": there was no answer" + within_setup});
  else if (phase_ == phase::preparing_login && context_.options.sasl.tokens)
    give_up({errc::login_failed, "login failed: " + name_ + ": the token provider gave no token" + within_setup});
  else
    try_next_address({errc::timed_out, name_ + ": the connection was not set up" + within_setup});
}

error broker_connection::explain(const stream_fault& fault) const {
  auto text = name_ + ": " + fault.reason.message;
  if (fault.reason.code == errc::tls_failed) {
    auto known = kafka::explain({text, fault.x509_error, {}, {}});
    return known.code == errc::tls_failed ? known : error{errc::tls_failed, "TLS failed: " + text};
  }
  if (phase_ == phase::asking_versions || channel_->failed_in_handshake())
    text += "; the port may need another security.protocol";
  return {fault.reason.code, text};
}

void broker_connection::expire_after(milliseconds timeout) {
  allowed_ = timeout;
  deadline_.set(deadline_after(std::chrono::steady_clock::now(), timeout));
}

void broker_connection::drop_channel() {
  login_.reset();
  fault_after_response_.reset();
  if (const auto channel = std::exchange(channel_, nullptr))
    channel->close();
}

void broker_connection::give_up(const error& reason) {
  const auto self = shared_from_this();
  drop_channel();
  context_.forget(id_);
  context_.events.on_closed(id_, reason);
}

} // namespace weir::detail::direct
