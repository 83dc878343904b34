// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/deadline_timer.hpp>
#include <weir/runtime/direct/connection/login_exchange.hpp>
#include <weir/runtime/direct/connection/request_channel.hpp>

namespace weir::detail::direct {

/// What the connections of a transport share.
struct connection_context {
  transport_options options;
  std::optional<tls_context> tls;
  io_threads& threads;
  transport_events& events;
  std::function<void(connection_id)> forget; ///< Drops a connection that has failed.
};

/// A connection as the transport's user sees it. It finds an address that works, logs in, and keeps the timeouts.
///
/// A request that finds the login's session near its end goes over a new socket with a new login. Unlike a second login
/// on the old socket, that works at any rate and with a changed principal.
class broker_connection final : public std::enable_shared_from_this<broker_connection>, private channel_events {
public:
  broker_connection(const connection_context& context, connection_id id, host_port address);
  broker_connection(const broker_connection&) = delete;
  broker_connection& operator=(const broker_connection&) = delete;
  ~broker_connection() override { drop_channel(); }

  void connect();
  void send(request next, milliseconds wait);
  void receive_into(response_buffer buffer);

private:
  enum class phase : std::uint8_t {
    looking_up,
    opening,         ///< TCP and TLS.
    asking_versions, ///< ApiVersions is in flight.
    logging_in,      ///< A request of SASL is in flight.
    preparing_login, ///< The login's next request is being made.
    ready,           ///< There is no socket if it was idle for too long.
    awaiting,
    held,
    receiving,
  };

  struct deferred_request {
    request next;
    milliseconds wait;
  };

  void on_addresses(const expected<std::vector<socket_address>>& found);
  void open_channel(std::int16_t versions_version);
  void advance_login(std::string body);
  void on_login_step(const expected<std::optional<request>>& step);
  void finish_login();
  void transmit(const request& next, milliseconds wait);
  void become_ready();

  void on_open() override;
  void on_size(std::size_t size) override;
  void on_body(response_buffer buffer, std::string_view body) override;
  void on_fault(const stream_fault& fault) override;
  void on_deadline();

  [[nodiscard]] bool is_set_up() const { return phase_ >= phase::ready; }
  [[nodiscard]] error explain(const stream_fault& fault) const;
  void expire_after(milliseconds timeout);
  void drop_channel();
  void try_next_address(error reason);
  void give_up(const error& reason);

  const connection_context& context_;
  connection_id id_;
  host_port address_;
  std::string name_; ///< The address, fit to print.
  deadline_timer deadline_;
  phase phase_ = phase::looking_up;

  std::vector<socket_address> addresses_; ///< The first is in use, and the others are not tried yet.
  std::optional<error> setup_failure_;    ///< The most telling failure of the addresses that were tried.
  std::shared_ptr<request_channel> channel_;
  std::shared_ptr<login_exchange> login_;
  std::optional<stream_fault> fault_after_response_; ///< It waits until the login has judged that response.
  std::int16_t versions_version_ = 0;
  instant login_sent_at_;
  instant renew_at_ = never;
  std::optional<deferred_request> deferred_; ///< The request that waits for a new socket.
  milliseconds allowed_{};                   ///< How long the present phase may take.
};

} // namespace weir::detail::direct
