// SPDX-License-Identifier: Apache-2.0
// Sends a JSON request to a consumer, which may be on another node.
#include <weir/actors/network.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/type_ids.hpp>

#include <caf/scoped_actor.hpp>

namespace weir {

using namespace detail;

expected<json_reply> ask(const caf::actor& consumer, std::string text, std::chrono::milliseconds timeout) {
  const auto unknown = [](errc code, const std::string& why) {
    return fail(code, why + ", so whether the command was carried out is unknown");
  };
  expected<json_reply> outcome = unknown(errc::timed_out, "there was no reply within " + format_duration(timeout));
  // CAF 0.17 leaves a request open when its connection is lost, but it does tell a monitor.
  caf::scoped_actor self{consumer.home_system()};
  self->monitor(consumer);
  seam::send(self, consumer, json_request{std::move(text)});
  const auto lost = [&] { outcome = unknown(errc::stopped, "the consumer has ended, or the connection is lost"); };
  self->receive(
      [&](const json_reply& reply) { outcome = reply; }, [&](const caf::down_msg&) { lost(); },
      [&](const caf::error&) { outcome = fail(errc::actor_failed, "the actor there is no consumer, or has ended"); },
      caf::after(timeout) >> [] {});
  return outcome;
}

} // namespace weir
