// SPDX-License-Identifier: Apache-2.0

// prometheus-cpp's own server has no room for probes, and changes the process's handling of SIGPIPE.
#include <weir/runtime/metrics/http_listener.hpp>

#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/network/address.hpp>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http.hpp>

#include <list>

namespace weir::detail {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

/// Reads one request from a connection, and writes its reply. Beast refuses a head of more than 8 kB.
class exchange : public std::enable_shared_from_this<exchange> {
public:
  exchange(tcp::socket socket, const http_listener::handler& answer) : stream_{std::move(socket)}, answer_{&answer} {}

  void start() {
    stream_.expires_after(std::chrono::seconds{10}); // For the request and the reply together.
    http::async_read(stream_, buffer_, request_,
                     [self = shared_from_this()](auto problem, std::size_t) { self->reply(!problem); });
  }

  void close() { stream_.close(); }

private:
  void reply(bool is_valid) {
    const std::string_view target{request_.target().data(), request_.target().size()};
    auto [status, text] = http_reply{400, "bad request\n"};
    if (is_valid) {
      const bool is_get = request_.method() == http::verb::get || request_.method() == http::verb::head;
      auto found = is_get ? (*answer_)(target.substr(0, target.find('?'))) : http_reply{405, "only GET and HEAD\n"};
      status = found.status;
      text = std::move(found.text);
    }
    response_.result(status);
    response_.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response_.keep_alive(false);
    response_.content_length(text.size());
    if (request_.method() != http::verb::head)
      response_.body() = std::move(text);
    http::async_write(stream_, response_, [self = shared_from_this()](auto /*problem*/, std::size_t) {});
  }

  boost::beast::tcp_stream stream_;
  const http_listener::handler* answer_;
  boost::beast::flat_buffer buffer_{16'384};
  http::request<http::empty_body> request_;
  http::response<http::string_body> response_;
};

/// Implements `http_listener` with Beast, which only this file includes because it is slow to compile.
class beast_listener final : public http_listener {
public:
  beast_listener(const host_port& where, handler answer)
      : answer_{std::move(answer)}, acceptor_{context_, {asio::ip::make_address(where.host), where.port}},
        port_{acceptor_.local_endpoint().port()} {
    accept();
    thread_ = std::jthread{[this] {
      name_thread("weir.http");
      context_.run();
    }};
  }

  beast_listener(const beast_listener&) = delete;
  beast_listener& operator=(const beast_listener&) = delete;
  ~beast_listener() override { context_.stop(); }

  [[nodiscard]] std::uint16_t port() const override { return port_; }

private:
  // NOLINTBEGIN(misc-no-recursion): each call comes from the event loop.
  void accept() {
    acceptor_.async_accept([this](auto problem, tcp::socket socket) {
      if (!problem)
        admit(std::move(socket));
      pause_.expires_after(std::chrono::milliseconds{problem ? 100 : 0}); // The process may be out of descriptors.
      pause_.async_wait([this](auto /*problem*/) { accept(); });
    });
  }
  // NOLINTEND(misc-no-recursion)

  /// Serves a new connection. At the limit it closes the oldest, so that silent clients can neither use up the
  /// descriptors nor keep a probe out.
  void admit(tcp::socket socket) {
    constexpr std::size_t max_connections = 64;
    std::erase_if(open_, [](const auto& next) { return next.expired(); });
    if (open_.size() >= max_connections) {
      open_.front().lock()->close();
      open_.pop_front();
    }
    const auto next = std::make_shared<exchange>(std::move(socket), answer_);
    open_.push_back(next);
    next->start();
  }

  handler answer_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  asio::steady_timer pause_{context_};
  std::uint16_t port_;
  std::list<std::weak_ptr<exchange>> open_;
  std::jthread thread_;
};

} // namespace

expected<std::shared_ptr<http_listener>> http_listener::open(const std::string& address, handler answer) try {
  return resolve_address(address).map([&](const host_port& where) -> std::shared_ptr<http_listener> {
    return std::make_shared<beast_listener>(where, std::move(answer));
  });
} catch (const boost::system::system_error& problem) {
  return fail(errc::client_failed, "cannot listen on " + address + ": " + problem.code().message());
}

} // namespace weir::detail
