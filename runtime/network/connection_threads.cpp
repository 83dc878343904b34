// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/connection_threads.hpp>

#include <weir/runtime/base/side_thread.hpp>

#include <system_error>

namespace weir::detail {

connection_threads::~connection_threads() {
  const auto deadline = std::chrono::steady_clock::now() + closing_limit;
  for (const auto& next : entries_)
    if (const auto peer = next.peer.lock()) {
      if (peer->progress() == peer_progress::data)
        next.thread.wait_until(deadline);
      peer->cut();
    }
}

void connection_threads::start(const std::shared_ptr<connection>& peer, std::function<void()> serve) try {
  std::ignore = count();
  auto thread = std::async(std::launch::async, [held = peer, serve = std::move(serve)]() mutable {
    name_thread("weir.peer");
    // The future keeps this function, but the socket must close when its thread ends.
    const auto cut = [](connection* ended) { ended->cut(); };
    const auto served = std::move(held);
    const std::unique_ptr<connection, decltype(cut)> at_end{served.get(), cut};
    std::exchange(serve, nullptr)();
  });
  entries_.push_back({peer, std::chrono::steady_clock::now(), std::move(thread)});
} catch (const std::system_error&) {
  peer->cut();
}

std::size_t connection_threads::count() {
  entries_.remove_if(
      [](const entry& next) { return next.thread.wait_for(milliseconds{}) == std::future_status::ready; });
  return entries_.size();
}

bool connection_threads::make_room(std::size_t limit) {
  const auto now = std::chrono::steady_clock::now();
  std::size_t opening = 0;
  const entry* late = nullptr;
  std::ignore = count();
  for (const auto& next : entries_) {
    const auto peer = next.peer.lock();
    const auto progress = peer ? peer->progress() : peer_progress::data;
    if (progress == peer_progress::data)
      continue;
    ++opening;
    // A handshake needs round trips, and many nodes that join at once must not cut each other's.
    if (late == nullptr && now - next.began > milliseconds{progress == peer_progress::nothing ? 100 : 2000})
      late = &next;
  }
  if (opening < limit)
    return true;
  const auto evicted = late ? late->peer.lock() : nullptr;
  if (!evicted)
    return false;
  evicted->cut();
  return late->thread.wait_for(milliseconds{100}) == std::future_status::ready;
}

} // namespace weir::detail
