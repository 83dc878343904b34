// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/admission.hpp>
#include <weir/runtime/network/connection_threads.hpp>

#include <thread>

namespace weir::detail {

/// Accepts the connections of a control port or a node port, up to a limit, and serves those that its rules admit.
class port_listener {
public:
  struct handlers {
    /// Runs on the connection's own thread, and must return once that is cut.
    std::function<void(const std::shared_ptr<connection>&)> serve;
    /// Gets a line for the log about a refused connection, at most once a second.
    std::function<void(const std::string&)> warn;
  };

  static expected<std::shared_ptr<port_listener>> open(const host_port& at, port_rules rules, handlers given);

  port_listener(socket_handle socket, port_rules rules, handlers given);
  port_listener(const port_listener&) = delete;
  port_listener& operator=(const port_listener&) = delete;
  ~port_listener();

  [[nodiscard]] std::uint16_t port() const { return port_; }

private:
  void accept_until(const std::stop_token& stop);
  void serve(const std::shared_ptr<connection>& peer, std::optional<std::size_t> limit_reached);

  socket_handle socket_;
  std::uint16_t port_;
  port_rules rules_;
  handlers handlers_;
  std::atomic<instant> next_warning_{};
  connection_threads connections_;
  std::jthread thread_;
};

} // namespace weir::detail
