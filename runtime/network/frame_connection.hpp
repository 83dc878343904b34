// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/network/connection.hpp>
#include <weir/runtime/network/frame.hpp>

#include <condition_variable>
#include <functional>

namespace weir::detail {

/// Carries the frames of one session, each behind its `uint32` size. It carries nothing else, so a node can reach none
/// of the source's actors. Any thread may send and close, and neither waits for the peer.
class frame_connection {
public:
  explicit frame_connection(std::shared_ptr<connection> peer) : peer_{std::move(peer)} {}

  /// Reads and writes until the connection ends, and gives `take` the bytes of each frame. It ends by itself if the
  /// first frame is late.
  void run(const std::function<void(std::string)>& take);

  void send(const frame& message);

  /// Ends the connection after what has been sent, or within `closing_limit`. Later frames are dropped.
  void close();

private:
  void read_frames(const std::function<void(std::string)>& take);
  void write_frames();

  std::shared_ptr<connection> peer_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::string unsent_;
  bool is_closed_ = false;
};

} // namespace weir::detail
