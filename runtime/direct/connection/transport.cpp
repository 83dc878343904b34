// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/transport.hpp>

#include <weir/runtime/direct/connection/broker_connection.hpp>
#include <weir/runtime/kafka/tokens.hpp>

namespace weir::detail::direct {

namespace {

/// Passes each call to the I/O thread, which alone touches the connections.
class asio_transport final : public transport {
public:
  asio_transport(transport_options options, std::optional<tls_context> tls, transport_events& events)
      : threads_{!options.sasl.mechanism.empty()}, context_{std::move(options), std::move(tls), threads_, events,
                                                            [this](connection_id link) { connections_.erase(link); }},
        timer_{threads_.context(), [&events] { events.on_timer(); }} {
    auto& tokens = context_.options.sasl.tokens;
    tokens = kafka::until_closing(tokens, closing_.get_token());
  }

  asio_transport(const asio_transport&) = delete;
  asio_transport& operator=(const asio_transport&) = delete;
  ~asio_transport() override {
    closing_.request_stop();
    threads_.stop();
  }

  void connect(connection_id link, const host_port& address) override {
    boost::asio::post(threads_.context(), [this, link, address] {
      const auto connection = std::make_shared<broker_connection>(context_, link, address);
      connections_[link] = connection;
      connection->connect();
    });
  }

  void send(connection_id link, request next, milliseconds wait) override {
    boost::asio::post(threads_.context(), [this, link, next = std::move(next), wait]() mutable {
      if (const auto connection = find(link))
        connection->send(std::move(next), wait);
    });
  }

  void receive_into(connection_id link, response_buffer buffer) override {
    boost::asio::post(threads_.context(), [this, link, buffer = std::move(buffer)]() mutable {
      if (const auto connection = find(link))
        connection->receive_into(std::move(buffer));
    });
  }

  void close(connection_id link) override {
    boost::asio::post(threads_.context(), [this, link] { connections_.erase(link); });
  }

  void wake_at(instant due) override {
    boost::asio::post(threads_.context(), [this, due] { timer_.set_no_later_than(due); });
  }

private:
  [[nodiscard]] std::shared_ptr<broker_connection> find(connection_id link) const {
    const auto found = connections_.find(link);
    return found == connections_.end() ? nullptr : found->second;
  }

  std::stop_source closing_;
  io_threads threads_;
  connection_context context_;
  deadline_timer timer_;
  std::map<connection_id, std::shared_ptr<broker_connection>> connections_;
};

} // namespace

expected<std::unique_ptr<transport>> make_transport(const settings& options, transport_events& events) {
  if (const auto unsupported = find_unsupported_setting(options))
    return fail(errc::unsupported, "the direct fetcher cannot connect, because " + *unsupported);
  auto read = read_transport_options(options);
  if (!read)
    return fail(read.error());
  std::optional<tls_context> tls;
  if (read->uses_tls) {
    auto made = tls_context::make(options);
    if (!made)
      return fail(made.error());
    tls = std::move(*made);
  }
  try {
    return std::make_unique<asio_transport>(std::move(*read), std::move(tls), events);
  } catch (const std::runtime_error& thrown) {
    return fail(errc::client_failed, std::string{"the direct fetcher cannot start: "} + thrown.what());
  }
}

} // namespace weir::detail::direct
