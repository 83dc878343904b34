// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/relay.hpp>

#include <weir/runtime/network/admission.hpp>
#include <weir/runtime/network/connection_threads.hpp>

namespace weir::detail {

namespace {

constexpr std::size_t relay_buffer_bytes = 32'768;

void relay_outwards(connection& peer, connection& local, milliseconds silence) {
  std::string buffer(relay_buffer_bytes, '\0');
  bool is_taken = true;
  // After a failure it still reads, so that the local side gets what the peer has sent before its own write fails.
  while (const auto size = local.read(buffer, never))
    if (is_taken && !peer.write({buffer.data(), size}, silence)) {
      is_taken = false;
      peer.cut();
    }
  peer.end_writing();
  local.cut();
}

} // namespace

void relay(connection& peer, connection& local, milliseconds silence) {
  using std::chrono::steady_clock;
  std::string buffer(relay_buffer_bytes, '\0');
  const auto outwards = std::async(std::launch::async, [&] { relay_outwards(peer, local, silence); });
  for (auto deadline = steady_clock::now() + opening_limit; const auto size = peer.read(buffer, deadline);
       deadline = steady_clock::now() + silence)
    if (!local.write({buffer.data(), size}, silence))
      break;
  peer.cut();
  local.end_writing();
  outwards.wait_for(closing_limit);
  local.cut();
}

} // namespace weir::detail
