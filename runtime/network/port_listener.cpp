// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/port_listener.hpp>

#include <weir/runtime/base/side_thread.hpp>

#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/resource.h>
#include <sys/socket.h>

namespace weir::detail {

namespace {

/// The limit on connections that have sent no data yet. Further ones wait in the kernel's backlog, where they cost
/// nothing.
constexpr std::size_t max_opening = 16;

std::size_t connection_limit(port_kind kind) {
  constexpr rlim_t kept_for_others = 128;
  rlimit descriptors{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  const auto spare = std::max(descriptors.rlim_cur, kept_for_others) - kept_for_others;
  // A control connection also has the two ends of its relay. A source names its own limit of 1,000 nodes.
  return kind == port_kind::commands ? std::clamp<rlim_t>(spare / 3, max_opening + 4, 64)
                                     : std::clamp<rlim_t>(spare, max_opening + 4, 1024);
}

} // namespace

expected<std::shared_ptr<port_listener>> port_listener::open(const host_port& at, port_rules rules, handlers given) {
  auto socket = listen_tcp(at);
  if (!socket)
    return fail(errc::client_failed,
                fmt::format("cannot listen on {}:{}: {}", at.host, at.port, socket.error().message));
  return std::make_shared<port_listener>(std::move(*socket), std::move(rules), std::move(given));
}

port_listener::port_listener(socket_handle socket, port_rules rules, handlers given)
    : socket_{std::move(socket)}, port_{local_port(socket_)}, rules_{std::move(rules)}, handlers_{std::move(given)},
      thread_{[this](const std::stop_token& stop) { accept_until(stop); }} {}

port_listener::~port_listener() {
  thread_.request_stop();
  shutdown(socket_.get(), SHUT_RDWR); // It wakes the thread, and frees the port.
}

void port_listener::accept_until(const std::stop_token& stop) {
  name_thread("weir.listen");
  const auto limit = connection_limit(rules_.kind);
  while (wait_for_socket(socket_, POLLIN, never) && !stop.stop_requested()) {
    auto accepted = connections_.make_room(max_opening) ? accept_tcp(socket_) : fail(errc::try_later, "");
    if (!accepted) { // There is no room, or the process is out of descriptors.
      std::this_thread::sleep_for(milliseconds{10});
      continue;
    }
    const auto peer = std::make_shared<connection>(std::move(*accepted));
    const bool is_full = connections_.count() >= limit;
    connections_.start(peer,
                       [this, peer, limit, is_full] { serve(peer, is_full ? std::optional{limit} : std::nullopt); });
  }
}

void port_listener::serve(const std::shared_ptr<connection>& peer, std::optional<std::size_t> limit_reached) {
  const auto admitted = admit(*peer, rules_, limit_reached);
  if (admitted) {
    handlers_.serve(peer);
    return;
  }
  const auto now = std::chrono::steady_clock::now();
  if (auto due = next_warning_.load(); admitted.error().code != errc::stopped && now >= due &&
                                       next_warning_.compare_exchange_strong(due, now + std::chrono::seconds{1}))
    handlers_.warn(fmt::format("a connection to port {} is refused: {}", port_, admitted.error().message));
}

} // namespace weir::detail
