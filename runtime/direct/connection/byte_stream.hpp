// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/tls_context.hpp>

#include <span>

namespace weir::detail::direct {

enum class stream_state : std::uint8_t { done, wants_read, wants_write, failed };

/// What one call has achieved. Bytes move only with `done`.
struct stream_progress {
  stream_state state = stream_state::done;
  std::size_t bytes = 0;
};

/// Why a connection has failed. The reason does not name the broker yet.
struct stream_fault {
  error reason;
  int x509_error = 0; ///< Why the broker's certificate was refused, if it was.
};

/// Reads and writes a connected socket, which it does not own. It never blocks, and raises no SIGPIPE.
class byte_stream {
public:
  virtual ~byte_stream() = default;

  /// Call this until it is done, before any other call.
  virtual stream_state handshake() = 0;

  /// Neither takes an empty range.
  virtual stream_progress read(std::span<char> into) = 0;
  virtual stream_progress write(std::string_view bytes) = 0;

  /// The cause of `stream_state::failed`. A connection that was closed or reset is `errc::unreachable`.
  [[nodiscard]] const stream_fault& fault() const { return fault_; }

protected:
  stream_state fail_with(stream_fault fault) {
    fault_ = std::move(fault);
    return stream_state::failed;
  }

private:
  stream_fault fault_;
};

std::unique_ptr<byte_stream> make_plain_stream(int socket);

/// Null if OpenSSL fails, or if `session` is null.
std::unique_ptr<byte_stream> make_tls_stream(int socket, tls_session_ptr session);

} // namespace weir::detail::direct
