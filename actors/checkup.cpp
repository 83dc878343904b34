// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/checkup.hpp>

#include <weir/runtime/checkup/examination.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/kafka/probe.hpp>

namespace weir {

expected<checkup> checkup::make(const consumer_options& options) {
  if (!options.config_section.empty())
    return fail(errc::invalid_option, "config_section needs an actor system, so only spawn_consumer takes it");
  return detail::settle_options(options, {}, detail::without_topics::read_all).map([](const detail::settings& checked) {
    return checkup{std::make_shared<const detail::settings>(checked)};
  });
}

configuration checkup::configuration() const {
  return detail::describe_configuration(*options_, detail::client_role::consumer);
}

expected<std::vector<finding>> checkup::examine() const {
  return detail::examine(*options_);
}

expected<broker_list> checkup::brokers() const {
  return detail::kafka::list_live_brokers(*options_);
}

} // namespace weir
