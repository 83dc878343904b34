// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/byte_stream.hpp>

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace weir::detail::direct {

namespace {

class plain_stream final : public byte_stream {
public:
  explicit plain_stream(int socket) : socket_{socket} {}

  stream_state handshake() override { return stream_state::done; }

  stream_progress read(std::span<char> into) override {
    return progress_of(::recv(socket_, into.data(), into.size(), 0), stream_state::wants_read);
  }

  stream_progress write(std::string_view bytes) override {
    return progress_of(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), stream_state::wants_write);
  }

private:
  stream_progress progress_of(ssize_t result, stream_state blocked) {
    if (result > 0)
      return {stream_state::done, static_cast<std::size_t>(result)};
    if (result == 0)
      return {fail_with({{errc::unreachable, "the broker closed the connection"}})};
    const auto code = errno;
    if (code == EAGAIN || code == EINTR)
      return {blocked};
    return {fail_with({{errc::unreachable, "the connection was lost: " + std::generic_category().message(code)}})};
  }

  int socket_;
};

} // namespace

std::unique_ptr<byte_stream> make_plain_stream(int socket) {
  return std::make_unique<plain_stream>(socket);
}

} // namespace weir::detail::direct
