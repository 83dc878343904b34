// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/wait.hpp"

#include <weir/runtime/direct/connection/transport.hpp>
#include <weir/runtime/direct/messages/big_endian.hpp>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <deque>
#include <mutex>

namespace weir::test {

/// The broker's end of one connection at a time, on loopback. The test's own thread drives it.
class transport_peer {
public:
  transport_peer() {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = boost::endian::native_to_big(std::uint32_t{INADDR_LOOPBACK});
    socklen_t size = sizeof address;
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    const timeval patience{60, 0}; // Accepted sockets inherit it.
    BOOST_REQUIRE(::setsockopt(listener_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) == 0 &&
                  ::bind(listener_, general, size) == 0 && ::listen(listener_, 8) == 0 &&
                  ::getsockname(listener_, general, &size) == 0);
    port = boost::endian::big_to_native(address.sin_port);
  }

  transport_peer(const transport_peer&) = delete;
  transport_peer& operator=(const transport_peer&) = delete;

  ~transport_peer() {
    hang_up();
    ::close(listener_);
  }

  void accept() {
    hang_up();
    socket_ = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC);
    BOOST_REQUIRE(socket_ >= 0);
  }

  void hang_up() {
    if (socket_ >= 0)
      ::close(std::exchange(socket_, -1));
  }

  /// Reads a request, and gives its name and version, such as `Fetch 11`.
  std::string next_request() {
    using namespace detail::direct;
    const auto frame = read(load_big_endian<std::uint32_t>(read(4).data()));
    correlation_id_ = frame.substr(4, 4);
    return std::string{to_string(static_cast<api_key>(frame.at(1)))} + ' ' + std::to_string(frame.at(3));
  }

  /// The frame that answers the last request.
  [[nodiscard]] std::string frame(const std::string& body) const {
    const auto size = boost::endian::native_to_big(static_cast<std::uint32_t>(body.size() + 4));
    return std::string{reinterpret_cast<const char*>(&size), sizeof size} + correlation_id_ + body;
  }

  void write(std::string_view bytes) const {
    BOOST_REQUIRE(std::cmp_equal(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size()));
  }

  void answer(const std::string& request, const std::string& body) {
    BOOST_REQUIRE_EQUAL(next_request(), request);
    write(frame(body));
  }

  /// Waits for the client's next move, and says whether that was to close the connection.
  [[nodiscard]] bool sees_end() const {
    char next = 0;
    return ::recv(socket_, &next, 1, 0) == 0;
  }

  std::uint16_t port = 0;

private:
  [[nodiscard]] std::string read(std::size_t size) const {
    std::string bytes(size, '\0');
    BOOST_REQUIRE(std::cmp_equal(::recv(socket_, bytes.data(), size, MSG_WAITALL), size));
    return bytes;
  }

  int listener_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int socket_ = -1;
  std::string correlation_id_;
};

/// Keeps a transport's events, as texts.
class transport_log final : public detail::direct::transport_events {
public:
  /// Waits for the next event. The end of a connection is the error.
  expected<std::string> next() {
    AWAIT(!is_empty());
    const std::scoped_lock lock{mutex_};
    auto first = std::move(events_.front());
    events_.pop_front();
    return first;
  }

  [[nodiscard]] bool is_empty() const {
    const std::scoped_lock lock{mutex_};
    return events_.empty();
  }

  using link = detail::direct::connection_id;

  void on_ready(link, const detail::direct::api_versions& offered) override {
    note("ready for Fetch " + std::to_string(offered.choose(detail::direct::api_key::fetch).value_or(0)));
  }

  void on_response_size(link, std::size_t size) override { note("size " + std::to_string(size)); }
  void on_response(link, detail::direct::response_buffer, std::string_view body) override { note(std::string{body}); }
  void on_closed(link, const error& reason) override { note(fail(reason)); }
  void on_timer() override { note("timer"); }

private:
  void note(expected<std::string> event) {
    const std::scoped_lock lock{mutex_};
    events_.push_back(std::move(event));
  }

  mutable std::mutex mutex_;
  std::deque<expected<std::string>> events_;
};

} // namespace weir::test
