// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/transport_options.hpp>

#include <weir/config/detail/properties/strings.hpp>

#include <sys/socket.h>

namespace weir::detail::direct {

std::optional<bool> parse_switch_property(const std::string& value) {
  const auto word = loading::lower_case(value);
  if (loading::is_among(word, {"true", "t", "1"}))
    return true;
  return loading::is_among(word, {"false", "f", "0"}) ? std::optional{false} : std::nullopt;
}

std::string sasl_mechanism_of(const settings& options) {
  if (!loading::lower_case(options.property("security.protocol")).starts_with("sasl_"))
    return {};
  for (const auto* name : {"sasl.mechanisms", "sasl.mechanism"}) // librdkafka gets the plural last, so that wins.
    if (auto mechanism = options.property(name); !mechanism.empty())
      return mechanism;
  return "GSSAPI";
}

expected<transport_options> read_transport_options(const settings& options) {
  transport_options result;
  result.client_id = options.client_id;
  result.uses_tls = loading::lower_case(options.property("security.protocol")).ends_with("ssl");
  result.sasl = {sasl_mechanism_of(options), options.property("sasl.username"), options.property("sasl.password"),
                 options.token_provider};
  if (const auto family = loading::lower_case(options.property("broker.address.family")); family.starts_with('v'))
    result.socket.family = family == "v4" ? AF_INET : AF_INET6;
  result.socket.keeps_alive = parse_switch_property(options.property("socket.keepalive.enable")).value_or(false);
  result.socket.disables_nagle = parse_switch_property(options.property("socket.nagle.disable")).value_or(true);
  result.socket.send_buffer = options.number_property("socket.send.buffer.bytes", 0);
  result.socket.receive_buffer = options.number_property("socket.receive.buffer.bytes", 0);
  result.setup_timeout = milliseconds{options.number_property("socket.connection.setup.timeout.ms", 30'000)};
  result.request_timeout = milliseconds{options.number_property("socket.timeout.ms", 60'000)};
  result.max_idle = milliseconds{options.number_property("connections.max.idle.ms", 0)};
  result.max_response = max_response_size(options);
  const bool takes_password = !result.sasl.mechanism.empty() && result.sasl.mechanism != "OAUTHBEARER";
  if (takes_password && !(options.properties.contains("sasl.username") && options.properties.contains("sasl.password")))
    return fail(errc::invalid_option,
                "sasl.mechanism is " + result.sasl.mechanism + ", which needs sasl.username and sasl.password");
  return result;
}

std::size_t max_response_size(const settings& options) {
  constexpr std::int32_t framing = 512;
  const auto whole_fetch = std::min(options.number_property("fetch.max.bytes", 0), INT32_MAX - framing) + framing;
  return static_cast<std::size_t>(
      options.number_property("receive.message.max.bytes", std::max(100'000'000, whole_fetch)));
}

} // namespace weir::detail::direct
