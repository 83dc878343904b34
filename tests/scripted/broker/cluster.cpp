// SPDX-License-Identifier: Apache-2.0
#include "cluster.hpp"

#include "wire.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

namespace weir::test::scripted {

namespace {

/// Gives nothing once the connection has ended.
std::optional<std::string> receive_exactly(int socket, std::size_t size) {
  std::string bytes(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const auto count = recv(socket, bytes.data() + done, size - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR))
      return std::nullopt;
    done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  return bytes;
}

std::optional<std::string> receive_frame(int socket) {
  const auto head = receive_exactly(socket, 4);
  if (!head)
    return std::nullopt;
  const auto size = wire_reader{*head}.number<std::uint32_t>();
  if (size > 1'000'000)
    throw std::runtime_error{"a request claims " + std::to_string(size) + " bytes"};
  return receive_exactly(socket, size);
}

bool send_all(int socket, std::string_view rest) {
  while (!rest.empty()) {
    const auto count = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR)
      return false;
    rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

} // namespace

cluster::~cluster() {
  for (auto& listener : listeners_) {
    shutdown(listener.socket, SHUT_RDWR);
    listener.thread.join();
    close(listener.socket);
  }
  drop_connections();
  for (auto& link : links_) {
    link.thread.join();
    close(link.socket);
  }
}

std::uint16_t cluster::listen() {
  const int opened = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in local{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof local;
  auto* address = reinterpret_cast<sockaddr*>(&local);
  if (opened < 0 || bind(opened, address, size) != 0 || ::listen(opened, 64) != 0 ||
      getsockname(opened, address, &size) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot listen on loopback"};
  auto& listener = listeners_.emplace_back(endpoint{opened, ntohs(local.sin_port)});
  listener.thread = std::thread{[this, &listener] { accept_all(listener); }};
  return listener.port;
}

std::uint16_t cluster::place_broker(std::int32_t id) {
  const auto port = listen();
  with([&](cluster_state& state) { state.ports[id] = port; });
  return port;
}

void cluster::set_down(std::uint16_t port, bool is_down) {
  const std::scoped_lock lock{mutex_};
  if (!is_down) {
    down_.erase(port);
    return;
  }
  down_.insert(port);
  for (auto& link : links_) {
    if (link.port == port)
      cut(link);
  }
}

void cluster::drop_connections() {
  const std::scoped_lock lock{mutex_};
  for (auto& link : links_)
    cut(link);
}

void cluster::on(api key, script next) {
  const std::scoped_lock lock{mutex_};
  scripts_[key] = std::move(next);
}

void cluster::release() {
  const std::scoped_lock lock{mutex_};
  ++releases_;
  changed_.notify_all();
}

std::size_t cluster::held() const {
  const std::scoped_lock lock{mutex_};
  return held_;
}

std::vector<request> cluster::requests() const {
  const std::scoped_lock lock{mutex_};
  return requests_;
}

std::vector<request> cluster::requests(api key) const {
  auto all = requests();
  std::erase_if(all, [key](const request& next) { return next.key != key; });
  return all;
}

std::size_t cluster::count(api key) const {
  const std::scoped_lock lock{mutex_};
  return static_cast<std::size_t>(std::ranges::count(requests_, key, &request::key));
}

std::size_t cluster::bytes_sent(const topic_partition& source) const {
  const std::scoped_lock lock{mutex_};
  return bytes_sent_.contains(source) ? bytes_sent_.at(source) : 0;
}

std::string cluster::violations() const {
  const std::scoped_lock lock{mutex_};
  return violations_;
}

void cluster::cut(endpoint& link) {
  link.is_cut = true;
  shutdown(link.socket, SHUT_RDWR);
  changed_.notify_all();
}

void cluster::accept_all(const endpoint& listener) {
  for (;;) {
    const int accepted = accept4(listener.socket, nullptr, nullptr, SOCK_CLOEXEC);
    if (accepted < 0 && errno == EINVAL) // The listener has been shut down.
      return;
    if (accepted < 0)
      continue;
    const int yes = 1;
    setsockopt(accepted, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    const std::scoped_lock lock{mutex_};
    links_.remove_if([](endpoint& link) {
      if (link.is_done) {
        link.thread.join();
        close(link.socket);
      }
      return link.is_done;
    });
    if (down_.contains(listener.port)) {
      close(accepted);
      continue;
    }
    auto& link = links_.emplace_back(endpoint{accepted, listener.port, ++link_count_});
    link.thread = std::thread{[this, &link] { serve(link); }};
  }
}

void cluster::serve(endpoint& link) {
  std::string violation;
  try {
    for (bool is_first = true; const auto frame = receive_frame(link.socket); is_first = false) {
      const auto [reply, closes] = respond(link, parse_request(*frame), is_first);
      if (!send_all(link.socket, reply) || closes)
        break;
    }
  } catch (const std::runtime_error& problem) {
    violation = std::string{problem.what()} + '\n';
  }
  const std::scoped_lock lock{mutex_};
  violations_ += violation;
  cut(link);
  link.is_done = true;
}

/// Gives the frame, and whether the connection ends after it.
std::pair<std::string, bool> cluster::respond(const endpoint& link, request asked, bool is_first) {
  std::unique_lock lock{mutex_};
  if (link.is_cut)
    return {{}, true};
  if (is_first && asked.key != api::api_versions)
    throw std::runtime_error{"a connection does not begin with ApiVersions"};
  asked.port = link.port;
  asked.connection = link.number;
  asked.time = std::chrono::steady_clock::now();
  state_.admit(asked);
  requests_.push_back(asked);
  exchange next{asked, state_, {}};
  changed_.wait_for(lock, std::chrono::milliseconds{asked.max_wait_ms}, [&] {
    next.answer = state_.answer(asked);
    return link.is_cut || is_complete(asked, next.answer);
  });
  if (link.is_cut)
    return {{}, true};
  if (const auto& change = scripts_[asked.key])
    change(next);
  auto frame = write_response(asked, next.answer);
  if (next.damage)
    next.damage(frame);
  if (next.is_held) {
    ++held_;
    changed_.wait(lock, [&, before = releases_] { return link.is_cut || releases_ != before; });
    --held_;
  }
  for (const auto& sent : next.answer.partitions)
    bytes_sent_[sent.source] += sent.batches.size();
  return {std::move(frame), next.closes};
}

} // namespace weir::test::scripted
