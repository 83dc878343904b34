// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <chrono>

namespace weir::detail {

/// The version of frames, and of all that pools and regions put into them.
inline constexpr std::uint8_t node_protocol_version = 4;

inline constexpr std::size_t max_frame_bytes = std::size_t{1} << 30U;

/// What a frame is for. The numbers cross the wire, so new kinds go last.
enum class frame_kind : std::uint8_t {
  hello,   ///< From a node. `number` is its workers, and the body its name, a line feed, and what it runs.
  welcome, ///< `number` is how many milliseconds of silence end the session.
  refusal, ///< The body says why. Every version reads this kind of frame of every other.
  beat,
  goodbye, ///< The session is over, or unknown. The body says why.
  payload, ///< `number` is the channel.
};

/// What a source and a node tell each other. A node chooses a new session each time that it joins.
struct frame {
  frame_kind kind = frame_kind::beat;
  std::uint64_t session = 0;
  std::uint64_t number = 0;
  std::string_view body{};
};

std::string pack_frame(const frame& message);

/// Parses a frame, whose body points into `bytes`. Fails with `errc::unsupported` for another version.
expected<frame> unpack_frame(std::string_view bytes);

} // namespace weir::detail
