// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/control_relay.hpp>

#include <weir/protocol/detail/caf_seam.hpp>

#include <caf/io/middleman.hpp>

namespace weir::detail {

namespace {

template <class Value>
Value middleman_option(const caf::actor_system& system, const std::string& name) {
  return caf::get_or(system.config(), seam::option_name("middleman." + name), Value{});
}

} // namespace

void with_control_threads(caf::actor_system& system, std::function<void(control_threads&)> use) {
  system.middleman().run_later([use = std::move(use)] {
    // NOLINTNEXTLINE(clang-diagnostic-exit-time-destructors): it ends with the middleman's thread, not the process.
    thread_local control_threads threads;
    use(threads);
  });
}

milliseconds silence_limit(const caf::actor_system& system) {
  const auto beat = middleman_option<caf::timespan>(system, "heartbeat-interval");
  const auto timeout = middleman_option<caf::timespan>(system, "connection-timeout");
  return beat.count() > 0 && timeout.count() > 0 ? duration_cast<milliseconds>(timeout + 2 * beat) : forever;
}

expected<port_address> resolve_control_port(caf::actor_system& system, const std::string& address, const char* doing) {
  if (middleman_option<bool>(system, "manual-multiplexing"))
    return fail(errc::invalid_option,
                "control connections need the middleman's own thread; turn manual-multiplexing off");
  seam::close_broker_at_end(system);
  return resolve_port(system, address, doing);
}

expected<relay_ends> make_relay_ends(caf::actor_system& system) {
  auto ends = make_socket_pair();
  if (!ends)
    return fail(ends.error());
  return relay_ends{system.middleman().backend().new_scribe(ends->first.release()),
                    std::make_shared<connection>(std::move(ends->second))};
}

} // namespace weir::detail
