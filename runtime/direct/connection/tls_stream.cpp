// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/byte_stream.hpp>

#include <openssl/err.h>

namespace weir::detail::direct {

namespace {

/// Runs OpenSSL on a plain stream, and reads ahead for it. OpenSSL's own read-ahead moves the rest of its buffer to the
/// front for each record, so a large one costs more than the system calls that it saves.
class tls_stream final : public byte_stream {
public:
  tls_stream(int socket, tls_session_ptr session) : socket_{make_plain_stream(socket)}, session_{std::move(session)} {}

  bool attach() {
    static const auto* const method = make_method();
    auto* const bio = session_ && method != nullptr ? BIO_new(method) : nullptr;
    if (bio == nullptr)
      return false;
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(session_.get(), bio, bio);
    return true;
  }

  stream_state handshake() override {
    ERR_clear_error();
    if (const auto result = SSL_do_handshake(session_.get()); result != 1)
      return state_after(result);
    // OpenSSL verifies nothing under an anonymous cipher suite.
    if (verifies() && SSL_get_peer_cert_chain(session_.get()) == nullptr)
      return fail_with({{errc::tls_failed, "the broker presents no certificate"}});
    return stream_state::done;
  }

  stream_progress read(std::span<char> into) override {
    ERR_clear_error();
    std::size_t bytes = 0;
    const auto result = SSL_read_ex(session_.get(), into.data(), into.size(), &bytes);
    return result == 1 ? stream_progress{stream_state::done, bytes} : stream_progress{state_after(result)};
  }

  stream_progress write(std::string_view bytes) override {
    ERR_clear_error();
    std::size_t written = 0;
    const auto result = SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &written);
    return result == 1 ? stream_progress{stream_state::done, written} : stream_progress{state_after(result)};
  }

private:
  static BIO_METHOD* make_method() {
    auto* const method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "weir");
    if (method == nullptr)
      return nullptr;
    BIO_meth_set_read_ex(method, [](BIO* bio, char* into, std::size_t room, std::size_t* bytes) {
      return report(bio, static_cast<tls_stream*>(BIO_get_data(bio))->read_encrypted({into, room}), *bytes);
    });
    BIO_meth_set_write_ex(method, [](BIO* bio, const char* from, std::size_t size, std::size_t* bytes) {
      return report(bio, static_cast<tls_stream*>(BIO_get_data(bio))->write_encrypted({from, size}), *bytes);
    });
    BIO_meth_set_ctrl(method, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }

  static int report(BIO* bio, stream_progress progress, std::size_t& bytes) {
    BIO_clear_retry_flags(bio);
    if (progress.state == stream_state::wants_read)
      BIO_set_retry_read(bio);
    else if (progress.state == stream_state::wants_write)
      BIO_set_retry_write(bio);
    bytes = progress.bytes;
    return progress.state == stream_state::done ? 1 : 0;
  }

  stream_progress read_encrypted(std::span<char> into) {
    if (unread_.empty()) {
      const auto progress = socket_->read(ahead_);
      if (progress.state != stream_state::done)
        return progress;
      unread_ = {ahead_.data(), progress.bytes};
    }
    const auto bytes = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(bytes);
    return {stream_state::done, bytes};
  }

  /// A broker that refuses a certificate sends an alert and closes. So a failed write counts as done: the read that
  /// follows fails too, but finds the alert first.
  stream_progress write_encrypted(std::string_view bytes) {
    const auto progress = socket_->write(bytes);
    return progress.state == stream_state::failed ? stream_progress{stream_state::done, bytes.size()} : progress;
  }

  stream_state state_after(int result) {
    switch (SSL_get_error(session_.get(), result)) {
      case SSL_ERROR_WANT_READ:
        return stream_state::wants_read;
      case SSL_ERROR_WANT_WRITE:
        return stream_state::wants_write;
      case SSL_ERROR_SSL:
        return fail_with({{errc::tls_failed, take_openssl_error()},
                          verifies() ? static_cast<int>(SSL_get_verify_result(session_.get())) : X509_V_OK});
      default:
        return fail_with(socket_->fault().reason.message.empty()
                             ? stream_fault{{errc::unreachable, "the broker closed the connection"}}
                             : socket_->fault());
    }
  }

  [[nodiscard]] bool verifies() const { return SSL_get_verify_mode(session_.get()) != SSL_VERIFY_NONE; }

  std::unique_ptr<byte_stream> socket_;
  std::vector<char> ahead_ = std::vector<char>(std::size_t{128} * 1024);
  std::string_view unread_; ///< The part of `ahead_` that OpenSSL has not taken yet.
  tls_session_ptr session_;
};

} // namespace

std::unique_ptr<byte_stream> make_tls_stream(int socket, tls_session_ptr session) {
  auto stream = std::make_unique<tls_stream>(socket, std::move(session));
  return stream->attach() ? std::move(stream) : nullptr;
}

} // namespace weir::detail::direct
