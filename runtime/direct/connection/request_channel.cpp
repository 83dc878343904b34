// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/request_channel.hpp>

#include <unistd.h>

namespace weir::detail::direct {

namespace {

/// After this many bytes, the other connections get their turn.
constexpr std::size_t bytes_per_turn = std::size_t{1} << 20U;

} // namespace

void request_channel::open(const socket_address& address, const tls_context* tls, const std::string& host) {
  const auto socket = begin_connect(address, options_.socket);
  if (!socket) {
    fail_with({socket.error()});
    return;
  }
  boost::system::error_code refused;
  if (socket_.assign(*socket, refused)) {
    ::close(*socket);
    fail_with({{errc::unreachable, "cannot connect: " + refused.message()}});
    return;
  }
  stream_ = tls == nullptr ? make_plain_stream(*socket) : make_tls_stream(*socket, tls->new_session(host));
  if (stream_)
    await(stream_state::wants_write);
  else
    fail_with({{errc::tls_failed, "no session can be made for this host: " + take_openssl_error()}});
}

void request_channel::send(const request& next, response_limit limit) {
  api_ = next.api;
  version_ = next.version;
  correlation_id_ = correlation_id_ % INT32_MAX + 1;
  limit_ = limit;
  frame_ = frame_request(next, correlation_id_, options_.client_id);
  moved_ = 0;
  phase_ = phase::sending;
  resume();
}

void request_channel::receive_into(response_buffer buffer) {
  buffer_ = std::move(buffer);
  moved_ = 0;
  phase_ = phase::reading_rest;
  resume();
}

void request_channel::close() {
  phase_ = phase::closed;
  buffer_.reset();
  boost::system::error_code ignored;
  std::ignore = socket_.close(ignored);
}

void request_channel::resume() {
  const auto self = shared_from_this(); // An event may make the owner drop this channel.
  switch (phase_) {
    case phase::connecting:
      finish_connect();
      break;
    case phase::securing:
      secure();
      break;
    case phase::idle:
      watch_idle();
      break;
    case phase::sending:
      write_request();
      break;
    case phase::reading_start:
      read_start();
      break;
    case phase::reading_rest:
      read_rest();
      break;
    case phase::held:
    case phase::closed:
      break;
  }
}

void request_channel::finish_connect() {
  if (const auto outcome = connect_outcome(socket_.native_handle()); !outcome) {
    fail_with({outcome.error()});
    return;
  }
  phase_ = phase::securing;
  secure();
}

void request_channel::secure() {
  if (!is_done(stream_->handshake()))
    return;
  phase_ = phase::idle;
  events_.on_open();
}

void request_channel::watch_idle() {
  if (is_done(stream_->read(start_).state))
    fail_with({{errc::unreadable_data, "the broker sent bytes that answer no request"}});
}

void request_channel::write_request() {
  while (moved_ < frame_.size()) {
    const auto progress = stream_->write(std::string_view{frame_}.substr(moved_));
    if (!is_done(progress.state))
      return;
    moved_ += progress.bytes;
  }
  moved_ = 0;
  phase_ = phase::reading_start;
  if (options_.uses_tls) // The stream may have read ahead, which the socket does not show.
    read_start();
  else
    await(stream_state::wants_read);
}

void request_channel::read_start() {
  while (true) {
    const auto progress = stream_->read(std::span{start_}.subspan(moved_));
    if (!is_done(progress.state))
      return;
    moved_ += progress.bytes;
    const auto checked = check_response_start({start_.data(), moved_}, correlation_id_, limit_);
    if (!checked) {
      fail_with({checked.error()});
      return;
    }
    if (const auto& size = *checked) {
      size_ = *size;
      phase_ = phase::held;
      events_.on_size(size_);
      return;
    }
  }
}

void request_channel::read_rest() {
  for (const auto end_of_turn = moved_ + bytes_per_turn; moved_ < size_;) {
    if (moved_ >= end_of_turn) {
      boost::asio::post(socket_.get_executor(), [self = shared_from_this()] { self->resume(); });
      return;
    }
    const auto progress = stream_->read({buffer_.get() + moved_, size_ - moved_});
    if (progress.state == stream_state::wants_read)
      wake_for_part_of(size_ - moved_);
    if (!is_done(progress.state))
      return;
    moved_ += progress.bytes;
  }
  wake_for_part_of(0);
  const auto body = response_body(api_, version_, {buffer_.get(), size_});
  if (!body) {
    fail_with({body.error()});
    return;
  }
  phase_ = phase::idle;
  await(stream_state::wants_read);
  events_.on_body(std::exchange(buffer_, nullptr), *body);
}

/// A broker writes a large response in small pieces, and waking for each costs both sides more than the bytes do. TLS
/// may hold a part of a record, so the socket is sure to get only most of what is `missing`.
void request_channel::wake_for_part_of(std::size_t missing) {
  constexpr std::size_t large = 64U << 10U;
  const auto wanted = missing < large ? 1 : static_cast<int>(std::min(missing / 2, 4 * large));
  if (std::exchange(low_water_, wanted) != wanted)
    setsockopt(socket_.native_handle(), SOL_SOCKET, SO_RCVLOWAT, &wanted, sizeof wanted);
}

bool request_channel::is_done(stream_state state) {
  if (state == stream_state::failed)
    fail_with(stream_->fault());
  else if (state != stream_state::done)
    await(state);
  return state == stream_state::done;
}

void request_channel::await(stream_state wanted) {
  using boost::asio::posix::descriptor_base;
  const bool is_read = wanted == stream_state::wants_read;
  auto& is_awaited = is_read ? awaits_read_ : awaits_write_;
  if (std::exchange(is_awaited, true))
    return;
  socket_.async_wait(is_read ? descriptor_base::wait_read : descriptor_base::wait_write,
                     [self = shared_from_this(), &is_awaited](const boost::system::error_code& problem) {
                       is_awaited = false;
                       if (problem)
                         self->fail_with({{errc::unreachable, "the connection was lost: " + problem.message()}});
                       else
                         self->resume();
                     });
}

void request_channel::fail_with(const stream_fault& fault) {
  const auto self = shared_from_this();
  if (phase_ == phase::closed)
    return;
  failed_in_handshake_ = phase_ == phase::securing;
  close();
  events_.on_fault(fault);
}

} // namespace weir::detail::direct
