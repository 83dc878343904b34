// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/connection.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace weir::detail {

namespace {

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

/// Makes the BIO through which TLS writes. OpenSSL's own would raise SIGPIPE when the peer is gone.
BIO* make_writer(socket_handle& socket) {
  static const auto* const method = [] {
    auto* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket without SIGPIPE");
    BIO_meth_set_write(made, [](BIO* self, const char* bytes, int size) {
      const auto sent = send(static_cast<const socket_handle*>(BIO_get_data(self))->get(), bytes,
                             static_cast<std::size_t>(size), MSG_NOSIGNAL);
      BIO_clear_retry_flags(self);
      if (sent < 0 && would_block())
        BIO_set_retry_write(self);
      return static_cast<int>(sent);
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  auto* writer = BIO_new(method);
  if (writer) {
    BIO_set_data(writer, &socket);
    BIO_set_init(writer, 1);
  }
  return writer;
}

std::string handshake_problem(const SSL* tls) {
  const auto verified = SSL_get_verify_result(tls);
  const auto* reason =
      verified == X509_V_OK ? ERR_reason_error_string(ERR_peek_error()) : X509_verify_cert_error_string(verified);
  ERR_clear_error();
  return reason ? reason : "the connection ended";
}

} // namespace

connection::connection(socket_handle socket) : socket_{std::move(socket)}, tls_{nullptr, SSL_free} {}

template <class Call>
connection::step connection::call_tls(Call call) {
  const std::scoped_lock lock{tls_mutex_};
  ERR_clear_error();
  const int result = call(tls_.get());
  if (result > 0)
    return {static_cast<std::size_t>(result)};
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_WANT_READ:
      return {0, POLLIN};
    case SSL_ERROR_WANT_WRITE:
      return {0, POLLOUT};
    default:
      return {};
  }
}

expected<void> connection::start_tls(const tls_context& context, tls_role role, instant deadline) {
  tls_.reset(SSL_new(context.get()));
  if (!tls_)
    return fail(errc::tls_failed, "OpenSSL is out of memory");
  SSL_set_bio(tls_.get(), BIO_new_socket(socket_.get(), BIO_NOCLOSE), make_writer(socket_));
  progress_ = peer_progress::handshake;
  while (true) {
    const auto [done, awaits] = call_tls(role == tls_role::server ? SSL_accept : SSL_connect);
    if (done > 0)
      return {};
    if (awaits == 0)
      return fail(errc::tls_failed, handshake_problem(tls_.get()));
    if (!wait_for_socket(socket_, awaits, deadline))
      return fail(errc::timed_out, "the handshake took too long");
  }
}

connection::step connection::read_once(std::span<char> into) {
  if (tls_)
    return call_tls([into](SSL* tls) { return SSL_read(tls, into.data(), static_cast<int>(into.size())); });
  const auto size = recv(socket_.get(), into.data(), into.size(), 0);
  if (size >= 0)
    return {static_cast<std::size_t>(size)};
  return would_block() ? step{0, POLLIN} : step{};
}

connection::step connection::write_once(std::string_view bytes) {
  if (tls_)
    return call_tls([chunk = bytes.substr(0, SSL3_RT_MAX_PLAIN_LENGTH)](SSL* tls) {
      return SSL_write(tls, chunk.data(), static_cast<int>(chunk.size()));
    });
  const auto size = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (size >= 0)
    return {static_cast<std::size_t>(size)};
  return would_block() ? step{0, POLLOUT} : step{};
}

std::size_t connection::read(std::span<char> into, instant deadline) {
  if (const auto first = std::exchange(peeked_, std::nullopt)) {
    into.front() = *first;
    return 1;
  }
  while (true) {
    const auto [done, awaits] = read_once(into);
    if (done > 0)
      progress_ = peer_progress::data;
    if (awaits == 0 || !wait_for_socket(socket_, awaits, deadline))
      return done;
  }
}

std::optional<char> connection::peek(instant deadline) {
  if (char next = 0; read({&next, 1}, deadline) == 1)
    peeked_ = next;
  return peeked_;
}

bool connection::write(std::string_view bytes, milliseconds patience) {
  using std::chrono::steady_clock;
  for (auto moved = steady_clock::now(); !bytes.empty();) {
    const auto [done, awaits] = write_once(bytes);
    bytes.remove_prefix(done);
    const auto now = steady_clock::now();
    if (done > 0)
      moved = now;
    else if (awaits == 0 || now >= std::min(moved + patience, write_deadline_.load()))
      return false;
    else
      wait_for_socket(socket_, awaits, now + milliseconds{200}); // The deadline may change meanwhile.
  }
  return true;
}

void connection::end_writing() const {
  shutdown(socket_.get(), SHUT_WR);
}

void connection::cut() const {
  shutdown(socket_.get(), SHUT_RDWR);
}

std::string connection::peer_name() const {
  const auto* subject = X509_get_subject_name(SSL_get0_peer_certificate(tls_.get()));
  const auto* entry = X509_NAME_get_entry(subject, X509_NAME_get_index_by_NID(subject, NID_commonName, -1));
  unsigned char* text = nullptr;
  const int size = entry ? ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(entry)) : 0;
  std::string name{text, text + std::max(size, 0)};
  OPENSSL_free(text);
  return name;
}

bool connection::peer_has_own_certificate() const {
  return X509_cmp(SSL_get0_peer_certificate(tls_.get()), SSL_get_certificate(tls_.get())) == 0;
}

} // namespace weir::detail
