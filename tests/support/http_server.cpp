// SPDX-License-Identifier: Apache-2.0
#include "http_server.hpp"

#include <weir/config/detail/properties/strings.hpp>

#include <openssl/ssl.h>

#include <array>
#include <condition_variable>
#include <optional>
#include <sstream>

namespace weir::test {

namespace {

std::shared_ptr<SSL_CTX> make_server_tls(const server_identity& files) {
  if (files.key_and_chain.empty())
    return nullptr;
  std::shared_ptr<SSL_CTX> tls{SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  if (SSL_CTX_use_certificate_chain_file(tls.get(), files.key_and_chain.c_str()) != 1 ||
      SSL_CTX_use_PrivateKey_file(tls.get(), files.key_and_chain.c_str(), SSL_FILETYPE_PEM) != 1 ||
      (!files.client_ca.empty() && SSL_CTX_load_verify_file(tls.get(), files.client_ca.c_str()) != 1))
    throw std::runtime_error{"a mock server cannot load " + files.key_and_chain};
  if (!files.client_ca.empty())
    SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return tls;
}

std::optional<http_call> read_http_call(BIO* stream) {
  std::string text;
  const auto read_more = [&] {
    std::array<char, 4096> block{};
    const auto size = BIO_read(stream, block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(std::max(size, 0)));
    return size > 0;
  };
  while (text.find("\r\n\r\n") == std::string::npos)
    if (!read_more())
      return std::nullopt;
  const auto body_start = text.find("\r\n\r\n") + 4;
  http_call call;
  std::istringstream head{text.substr(0, body_start)};
  head >> call.method >> call.target;
  for (std::string line; std::getline(head, line);)
    if (const auto colon = line.find(':'); colon != std::string::npos)
      call.headers[detail::loading::lower_case(line.substr(0, colon))] =
          detail::loading::trimmed(line.substr(colon + 1));
  while (text.size() < body_start + std::stoul('0' + call.header("content-length")))
    if (!read_more())
      return std::nullopt;
  call.body = text.substr(body_start);
  return call;
}

} // namespace

std::string http_call::header(const std::string& name) const {
  return headers.contains(name) ? headers.at(name) : "";
}

std::string http_call::field(const std::string& name) const {
  const auto fields = '&' + (body.empty() ? target.substr(target.find('?') + 1) : body) + '&';
  const auto start = fields.find('&' + name + '=');
  std::string value;
  for (auto at = start + name.size() + 2; start != std::string::npos && fields[at] != '&';
       at += fields[at] == '%' ? 3U : 1U)
    value += fields[at] == '%' ? static_cast<char>(std::stoi(fields.substr(at + 1, 2), nullptr, 16)) : fields[at];
  return value;
}

http_server::http_server(handler answer, const server_identity& tls)
    : answer_{std::move(answer)}, tls_{make_server_tls(tls)},
      server_{[this](int socket, const std::stop_token& stop) { serve(socket, stop); }} {}

std::vector<http_call> http_server::calls() const {
  const std::scoped_lock lock{mutex_};
  return calls_;
}

void http_server::answer_with(handler answer) {
  const std::scoped_lock lock{mutex_};
  answer_ = std::move(answer);
}

void http_server::serve(int socket, const std::stop_token& stop) {
  auto* const plain = BIO_new_socket(socket, BIO_NOCLOSE);
  const std::unique_ptr<BIO, decltype(&BIO_free_all)> stream{tls_ ? BIO_push(BIO_new_ssl(tls_.get(), 0), plain) : plain,
                                                             BIO_free_all};
  const auto call = read_http_call(stream.get());
  if (!call) { // Closing with unread bytes would reset the connection, and could overtake TLS's alert.
    for (char ignored = 0; BIO_read(plain, &ignored, 1) > 0;) {
    }
    return;
  }
  std::unique_lock lock{mutex_};
  const auto reply = answer_(calls_.emplace_back(*call));
  std::condition_variable_any{}.wait(lock, stop, [&] { return reply.status != 0; });
  lock.unlock();
  const auto text = "HTTP/1.1 " + std::to_string(reply.status) +
                    " Mock\r\nConnection: close\r\nContent-Length: " + std::to_string(reply.body.size()) + "\r\n" +
                    reply.headers + "\r\n" + reply.body;
  if (reply.status != 0)
    BIO_write(stream.get(), text.data(), static_cast<int>(text.size()));
}

} // namespace weir::test
