// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/frame_connection.hpp>

#include <weir/protocol/detail/wire.hpp>
#include <weir/runtime/network/admission.hpp>
#include <weir/runtime/network/connection_threads.hpp>

namespace weir::detail {

void frame_connection::run(const std::function<void(std::string)>& take) {
  std::future<void> writer;
  try {
    writer = std::async(std::launch::async, [this] { write_frames(); });
    read_frames(take);
  } catch (const std::exception&) { // NOLINT(bugprone-empty-catch): without a thread or memory, the session is lost.
  }
  peer_->cut();
  close();
}

void frame_connection::send(const frame& message) {
  const auto head = pack_frame({message.kind, message.session, message.number});
  {
    const std::scoped_lock lock{mutex_};
    if (is_closed_)
      return;
    wire::put(unsent_, static_cast<std::uint32_t>(head.size() + message.body.size()));
    unsent_.append(head).append(message.body);
  }
  changed_.notify_one();
}

void frame_connection::close() {
  const std::scoped_lock lock{mutex_};
  if (!std::exchange(is_closed_, true))
    peer_->limit_writing(std::chrono::steady_clock::now() + closing_limit);
  changed_.notify_one();
}

void frame_connection::read_frames(const std::function<void(std::string)>& take) {
  std::string buffer(std::size_t{64} << 10U, '\0');
  std::string_view unread;
  auto deadline = std::chrono::steady_clock::now() + opening_limit;
  const auto read_exactly = [&](std::size_t size) -> std::optional<std::string> {
    std::string bytes;
    bytes.reserve(std::min(size, std::size_t{16} << 20U));
    while (bytes.size() < size) {
      if (unread.empty())
        unread = {buffer.data(), peer_->read(buffer, deadline)};
      if (unread.empty())
        return std::nullopt;
      const auto chunk = unread.substr(0, size - bytes.size());
      bytes += chunk;
      unread.remove_prefix(chunk.size());
    }
    return bytes;
  };
  std::uint32_t size = 0;
  while (const auto head = read_exactly(sizeof size)) {
    std::string_view field = *head;
    auto bytes = wire::get(field, size) && size <= max_frame_bytes ? read_exactly(size) : std::nullopt;
    if (!bytes)
      return;
    take(std::move(*bytes));
    deadline = never; // The session's heartbeats take over.
  }
}

void frame_connection::write_frames() {
  for (bool is_open = true; is_open;) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return is_closed_ || !unsent_.empty(); });
    const auto bytes = std::exchange(unsent_, {});
    is_open = !is_closed_;
    lock.unlock();
    is_open = peer_->write(bytes, forever) && is_open;
  }
  peer_->cut();
}

} // namespace weir::detail
