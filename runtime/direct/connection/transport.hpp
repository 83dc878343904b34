// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/direct/messages/api.hpp>
#include <weir/runtime/network/address.hpp>

namespace weir::detail::direct {

/// Names a connection. Its user chooses the numbers, and never uses one twice.
enum class connection_id : std::uint64_t {};

/// The memory of one response.
using response_buffer = std::shared_ptr<char>;

/// What a `transport` tells its user, always on the transport's thread, and never from inside one of its calls. Events
/// that were under way may still follow `transport::close`.
class transport_events {
public:
  virtual ~transport_events() = default;

  /// The connection has passed TLS, ApiVersions and the login, and takes a request.
  virtual void on_ready(connection_id link, const api_versions& offered) = 0;

  /// A response of `size` bytes has begun. Its size and correlation id have been checked. Nothing more is read, and no
  /// timeout runs, until `transport::receive_into`.
  virtual void on_response_size(connection_id link, std::size_t size) = 0;

  /// The response is whole. `body` follows its header, and points into `buffer`.
  virtual void on_response(connection_id link, response_buffer buffer, std::string_view body) = 0;

  /// The connection has failed, and is gone. The reason names the broker's address, and is fit to print. Its code is
  /// `tls_failed`, `login_failed`, `unreachable`, `timed_out`, `unreadable_data` for a damaged or oversized frame, or
  /// `unsupported` for a broker that lacks a request which the login needs.
  virtual void on_closed(connection_id link, const error& reason) = 0;

  virtual void on_timer() = 0;
};

/// Carries requests to brokers on a thread of its own, and hides TLS, logins and their renewal. Any thread may call it,
/// and no call blocks. Calls about a connection that is gone do nothing. The destructor waits for the event under way.
class transport {
public:
  virtual ~transport() = default;

  virtual void connect(connection_id link, const host_port& address) = 0;

  /// A ready connection takes one request at a time. The broker may hold it for `wait` before the timeout begins.
  virtual void send(connection_id link, request next, milliseconds wait) = 0;

  /// Answers `on_response_size` with a buffer of at least that size.
  virtual void receive_into(connection_id link, response_buffer buffer) = 0;

  virtual void close(connection_id link) = 0;

  /// Asks for `on_timer` by `due`. Calls from two threads may overtake each other, so the earliest time wins, and that
  /// `on_timer` answers them all.
  virtual void wake_at(instant due) = 0;
};

/// Names a setting that a transport cannot honour, and that librdkafka's fetcher can, as a clause such as "the property
/// client.rack is set". It never quotes a secret.
std::optional<std::string> find_unsupported_setting(const settings& options);

/// The value of receive.message.max.bytes, or the default that librdkafka gives it.
std::size_t max_response_size(const settings& options);

/// Takes options without an unsupported setting. Fails with `errc::invalid_option` if a key or a certificate cannot be
/// loaded. `events` must outlive the result.
expected<std::unique_ptr<transport>> make_transport(const settings& options, transport_events& events);

} // namespace weir::detail::direct
