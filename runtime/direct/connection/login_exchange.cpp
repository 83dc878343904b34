// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/login_exchange.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/direct/messages/sasl.hpp>
#include <weir/runtime/direct/messages/versions.hpp>
#include <weir/runtime/kafka/connection_fault.hpp>

namespace weir::detail::direct {

namespace {

constexpr std::size_t max_quoted_refusal = 500;

std::string numbered_error(kafka_error code) {
  return "error " + std::to_string(static_cast<int>(code));
}

} // namespace

login_exchange::login_exchange(sasl_options sasl, std::string broker, std::int16_t version)
    : sasl_{std::move(sasl)}, broker_{std::move(broker)}, version_{version} {}

request login_exchange::first_request() const {
  return versions_request(version_, "weir", WEIR_VERSION);
}

login_exchange::step login_exchange::advance(std::string_view body) {
  if (asked_ == api_key::api_versions)
    return on_versions(body);
  return asked_ == api_key::sasl_handshake ? on_handshake(body) : on_challenge(body);
}

login_exchange::step login_exchange::on_versions(std::string_view body) {
  auto response = parse_versions(version_, body);
  if (!response)
    return fail(with_broker(response.error()));
  if (response->code == kafka_error::unsupported_version && version_ > 0) {
    version_ = 0;
    return first_request();
  }
  if (response->code != kafka_error::none)
    return fail(with_broker({response->code == kafka_error::unsupported_version ? errc::unsupported : errc::unreachable,
                             "the broker answers ApiVersions with " + numbered_error(response->code)}));
  offered_ = std::move(response->offered);
  if (sasl_.mechanism.empty())
    return std::nullopt;
  const auto handshake = offered_.choose(api_key::sasl_handshake);
  const auto authenticate = offered_.choose(api_key::sasl_authenticate);
  if (!handshake || !authenticate)
    return fail(with_broker({errc::unsupported, "the broker lacks SaslHandshake 1 or SaslAuthenticate"}));
  authenticate_version_ = *authenticate;
  return ask(sasl_handshake_request(*handshake, sasl_.mechanism));
}

login_exchange::step login_exchange::on_handshake(std::string_view body) {
  const auto response = parse_sasl_handshake(version_, body);
  if (!response)
    return fail(with_broker(response.error()));
  if (response->code == kafka_error::unsupported_sasl_mechanism) {
    std::string offered;
    for (const auto name : response->mechanisms)
      offered.append(offered.empty() ? "" : ",").append(name);
    return fail(refusal("SASL " + sasl_.mechanism +
                        " mechanism handshake failed: Unsupported SASL mechanism: the broker offers " + offered));
  }
  if (response->code != kafka_error::none)
    return fail(errc::login_failed, "login failed: " + broker_ + ": the broker answers SaslHandshake with " +
                                        numbered_error(response->code) +
                                        "; the port may need another security.protocol");
  auto mechanism = make_mechanism();
  if (!mechanism)
    return fail(errc::login_failed, printable("login failed: " + broker_ + ": " + mechanism.error().message));
  mechanism_ = std::move(*mechanism);
  return ask(sasl_authenticate_request(authenticate_version_, mechanism_->first_message()));
}

login_exchange::step login_exchange::on_challenge(std::string_view body) {
  const auto response = parse_sasl_authenticate(version_, body);
  if (!response)
    return fail(with_broker(response.error()));
  if (response->code != kafka_error::none)
    return fail(refusal("SASL authentication error: " +
                        (response->problem.empty() ? numbered_error(response->code) : std::string{response->problem})));
  const auto message = mechanism_->answer(response->challenge);
  if (!message)
    return fail(errc::login_failed, "login failed: " + broker_ + ": " + message.error().message);
  if (const auto& next = *message)
    return ask(sasl_authenticate_request(version_, *next));
  session_lifetime_ = response->session_lifetime;
  return std::nullopt;
}

login_exchange::step login_exchange::ask(request next) {
  asked_ = next.api;
  version_ = next.version;
  return next;
}

expected<mechanism_ptr> login_exchange::make_mechanism() const {
  if (sasl_.mechanism == "PLAIN")
    return make_plain(sasl_.username, sasl_.password);
  if (sasl_.mechanism == "OAUTHBEARER")
    return sasl_.tokens().and_then(make_oauthbearer).map_error([](const error& reason) {
      return error{errc::login_failed, "the token provider failed: " + reason.message};
    });
  return random_scram_nonce().map([this](const std::string& nonce) {
    return make_scram(sasl_.mechanism == "SCRAM-SHA-256" ? scram_hash::sha_256 : scram_hash::sha_512, sasl_.username,
                      sasl_.password, nonce);
  });
}

error login_exchange::with_broker(error reason) const {
  reason.message.insert(0, broker_ + ": ");
  return reason;
}

error login_exchange::refusal(const std::string& text) const {
  return kafka::explain({broker_ + ": " + text.substr(0, max_quoted_refusal), 0, sasl_.mechanism, {}});
}

} // namespace weir::detail::direct
