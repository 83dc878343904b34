// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/login.hpp>

#include <weir/config/detail/properties/token_login.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/base/memory_file.hpp>
#include <weir/runtime/kafka/tokens.hpp>
#include <weir/runtime/kafka/trust_anchors.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <array>

namespace weir::detail::kafka {

namespace {

expected<void> set_token(rd_kafka_t* client, const oauth_token& token) {
  std::vector<const char*> extensions;
  for (const auto& [name, value] : token.extensions)
    extensions.insert(extensions.end(), {name.c_str(), value.c_str()});
  std::array<char, 512> problem{};
  if (rd_kafka_oauthbearer_set_token(client, token.value.c_str(), token.expires.time_since_epoch().count(),
                                     token.principal.c_str(), extensions.data(), extensions.size(), problem.data(),
                                     problem.size()) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return fail(errc::login_failed, std::string{"its token is not usable: "} + problem.data());
  return {};
}

/// Before 2.2, librdkafka crashes when it renews an unsecured token of its own making, so that must never be due.
expected<void> avoid_token_renewal(property_map& properties) {
  const auto unsecured = properties.find("enable.sasl.oauthbearer.unsecure.jwt");
  if (loaded_version() >= library_version{2, 2, 0} || unsecured == properties.end() || unsecured->second == "false")
    return {};
  auto& claims = properties["sasl.oauthbearer.config"];
  if (claims.find("lifeSeconds=") != std::string::npos)
    return fail(
        errc::unsupported,
        "an unsecured token with a lifetime needs librdkafka 2.2.0 or later; earlier ones crash when they renew it");
  claims += " lifeSeconds=315360000";
  return {};
}

/// librdkafka refuses a limit on responses below its own default for a fetch, so that default follows the limit.
void fit_fetches_to_responses(property_map& properties) {
  constexpr std::int64_t usual_fetch = 52'428'800;
  constexpr std::int64_t framing = 512;
  const auto limit = properties.find("receive.message.max.bytes");
  if (const auto bytes = limit == properties.end() ? 0 : parse_integer(limit->second).value_or(0);
      bytes > framing && bytes < usual_fetch + framing)
    properties.try_emplace("fetch.max.bytes", std::to_string(bytes - framing));
}

} // namespace

login::login(const settings& options)
    : client_log{logger{options.logger}, options.property("sasl.mechanism")},
      provider_{until_closing(options.token_provider, closing_.get_token())} {}

expected<client_ptr> login::open(rd_kafka_type_t type, property_map properties,
                                 const std::function<void(rd_kafka_conf_t*)>& prepare) {
  if (const auto safe = avoid_token_renewal(properties); !safe)
    return fail(safe.error());
  auto tickets = ticket_cache::make(properties);
  if (!tickets)
    return fail(tickets.error());
  tickets_ = std::move(*tickets);
  if (provider_) {
    std::erase_if(properties, [](const auto& entry) { return is_token_property(entry.first); });
    note_problem(token_problem_.emplace(error{errc::unreachable, "the login is still waiting for its first token"}));
  }
  if (type == RD_KAFKA_CONSUMER)
    fit_fetches_to_responses(properties);
  std::vector<memory_file> files;
  const auto give_as_file = [&](const std::string& part, std::string_view pem) {
    return memory_file::make(pem).map([&](memory_file file) {
      properties.erase(part + ".pem");
      properties[part + ".location"] = files.emplace_back(std::move(file)).path();
    });
  };
  expected<void> given;
  // Before 2.8, librdkafka sends only the first certificate of inline PEM, but all of a file.
  if (properties.contains("ssl.certificate.pem"))
    given = give_as_file("ssl.certificate", properties["ssl.certificate.pem"]);
  // librdkafka reads the marks of trust only from a file.
  if (const auto anchors = marked_trust_anchors(properties); anchors && given)
    given = give_as_file("ssl.ca", *anchors);
  if (!given)
    return fail(given.error());
  auto client = make_conf(properties).and_then([&](conf_ptr conf) {
    install(conf.get());
    if (tickets_)
      tickets_->install(conf.get());
    if (provider_) {
      rd_kafka_conf_enable_sasl_queue(conf.get(), 1);
      rd_kafka_conf_set_oauthbearer_token_refresh_cb(conf.get(), [](rd_kafka_t* owner, const char*, void* opaque) {
        static_cast<login&>(of(opaque)).refresh_token(owner);
      });
    }
    prepare(conf.get());
    return make_client(type, std::move(conf));
  });
  if (client && provider_) { // The provider may block, so it runs on a thread of librdkafka's, not on the poller's.
    client->get_deleter().closing = closing_;
    const error_ptr ignored{rd_kafka_sasl_background_callbacks_enable(client->get())};
  }
  return client;
}

void login::refresh_token(rd_kafka_t* client) {
  const auto outcome = provider_().and_then([client](const oauth_token& token) { return set_token(client, token); });
  if (const auto earlier = std::exchange(token_problem_, std::nullopt); earlier && outcome)
    clear_problem(*earlier);
  if (outcome || closing_.stop_requested())
    return;
  const auto reason = printable("login failed: the token provider failed: " + outcome.error().message);
  log().warn(reason);
  note_problem(token_problem_.emplace(error{errc::login_failed, reason}));
  rd_kafka_oauthbearer_set_token_failure(client, reason.c_str());
}

} // namespace weir::detail::kafka
