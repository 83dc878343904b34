// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/byte_stream.hpp>
#include <weir/runtime/direct/connection/io_threads.hpp>
#include <weir/runtime/direct/connection/tcp_socket.hpp>
#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/messages/framing.hpp>

#include <boost/asio/posix/stream_descriptor.hpp>

namespace weir::detail::direct {

/// What a `request_channel` tells its owner, also from inside its calls. The owner may close it at each of these.
class channel_events {
public:
  virtual ~channel_events() = default;

  virtual void on_open() = 0;
  virtual void on_size(std::size_t size) = 0;
  virtual void on_body(response_buffer buffer, std::string_view body) = 0;
  virtual void on_fault(const stream_fault& fault) = 0; ///< The channel is closed.
};

/// One socket, which carries one request and its response at a time. It knows nothing of logins or timeouts.
class request_channel : public std::enable_shared_from_this<request_channel> {
public:
  request_channel(boost::asio::io_context& context, const transport_options& options, channel_events& events)
      : options_{options}, events_{events}, socket_{context} {}

  /// `tls` is null for plain text.
  void open(const socket_address& address, const tls_context* tls, const std::string& host);

  void send(const request& next, response_limit limit);

  /// Answers `on_size`.
  void receive_into(response_buffer buffer);

  /// No event follows.
  void close();

  [[nodiscard]] bool failed_in_handshake() const { return failed_in_handshake_; }

private:
  enum class phase : std::uint8_t { connecting, securing, idle, sending, reading_start, held, reading_rest, closed };

  void resume();
  void finish_connect();
  void secure();
  void watch_idle();
  void write_request();
  void read_start();
  void read_rest();
  void wake_for_part_of(std::size_t missing);

  /// Whether a call of the stream is done. If not, this waits for the socket, or reports the fault.
  bool is_done(stream_state state);
  void await(stream_state wanted);
  void fail_with(const stream_fault& fault);

  const transport_options& options_;
  channel_events& events_;
  boost::asio::posix::stream_descriptor socket_;
  std::unique_ptr<byte_stream> stream_;
  phase phase_ = phase::connecting;
  bool failed_in_handshake_ = false;
  bool awaits_read_ = false;
  bool awaits_write_ = false;
  int low_water_ = 1; ///< The bytes for which the socket counts as readable.

  api_key api_ = api_key::api_versions;
  std::int16_t version_ = 0;
  std::int32_t correlation_id_ = 0;
  response_limit limit_;
  std::string frame_;
  std::array<char, response_start_size> start_{};
  response_buffer buffer_;
  std::size_t size_ = 0;  ///< Of what follows the response's start.
  std::size_t moved_ = 0; ///< The bytes that the present phase has written or read.
};

} // namespace weir::detail::direct
