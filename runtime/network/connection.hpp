// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/node_identity.hpp>
#include <weir/runtime/network/tcp.hpp>

#include <atomic>
#include <mutex>
#include <span>

struct ssl_st;

namespace weir::detail {

enum class tls_role : std::uint8_t { client, server };

/// The most that a peer has sent.
enum class peer_progress : std::uint8_t { nothing, handshake, data };

/// A connected socket, with or without TLS. Its calls block. One thread may read while another writes, and any may
/// cut it.
class connection {
public:
  explicit connection(socket_handle socket);

  /// Runs the TLS handshake. An error gives the reason alone, and is `errc::timed_out` at the deadline.
  expected<void> start_tls(const tls_context& context, tls_role role, instant deadline);

  /// Reads some bytes, and returns their number. That is 0 at the end, after a failure, and at the deadline.
  std::size_t read(std::span<char> into, instant deadline);

  /// Gives the byte that the next `read` begins with.
  std::optional<char> peek(instant deadline);

  /// Writes all bytes. Returns false if the connection ends, or the peer takes nothing for `patience`.
  bool write(std::string_view bytes, milliseconds patience);

  /// Makes a `write` that has to wait fail at `deadline`, also one that is under way.
  void limit_writing(instant deadline) { write_deadline_ = deadline; }

  /// Closes the sending direction. The peer still reads what has been written.
  void end_writing() const;

  /// Ends both directions, and so each call that waits.
  void cut() const;

  [[nodiscard]] const socket_handle& socket() const { return socket_; }
  [[nodiscard]] peer_progress progress() const { return progress_; }

  /// Returns the common name of the peer's certificate. This and the next function need TLS.
  [[nodiscard]] std::string peer_name() const;
  [[nodiscard]] bool peer_has_own_certificate() const;

private:
  /// What one call that does not block has come to: bytes, or `poll`'s events to wait for, or neither at the end.
  struct step {
    std::size_t done = 0;
    short awaits = 0;
  };

  template <class Call>
  step call_tls(Call call);
  step read_once(std::span<char> into);
  step write_once(std::string_view bytes);

  socket_handle socket_;
  std::mutex tls_mutex_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  std::optional<char> peeked_;
  std::atomic<peer_progress> progress_ = peer_progress::nothing;
  std::atomic<instant> write_deadline_ = never;
};

} // namespace weir::detail
