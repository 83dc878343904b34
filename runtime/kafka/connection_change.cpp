// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/connection_change.hpp>

#include <weir/config/detail/combinations.hpp>
#include <weir/config/detail/token_source.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/broker_trust.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/tokens.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

namespace weir::detail {

namespace {

constexpr std::size_t max_broker_bytes = 16'384;

/// Whether a command may set a property. The others name files, programs and whom to trust, which whoever can send a
/// command must not be able to choose.
constexpr std::array<std::string_view, 6> replaceable{
    "sasl.username",    "sasl.password", "sasl.oauthbearer.client.secret",
    "ssl.key.password", "ssl.key.pem",   "ssl.certificate.pem"};

expected<void> replace_credentials(property_map& properties, const property_map& given) {
  for (const auto& [name, value] : given) {
    if (std::ranges::find(replaceable, name) == replaceable.end())
      return fail(errc::invalid_command, fmt::format("a command can set only these properties: {}; put any other into "
                                                     "the properties file, which it reads again",
                                                     fmt::join(replaceable, ", ")));
    properties[name] = value;
    if (name.ends_with(".pem"))
      properties.erase(name.substr(0, name.size() - 3) + "location");
  }
  return {};
}

} // namespace

expected<settings> with_brokers(const settings& present, const update_brokers_request& wanted) {
  if (wanted.brokers.size() > max_broker_bytes)
    return fail(errc::invalid_command, fmt::format("the list of brokers is longer than {} bytes", max_broker_bytes));
  if (wanted.start.kind == place_kind::offset)
    return fail(errc::invalid_command,
                "the start in another cluster is its commits, the beginning, the end or a time, and no offset");
  return check_brokers(wanted.brokers)
      .and_then([&] { return check_login_targets(present, wanted.brokers); })
      .and_then([&] {
        auto next = present;
        next.brokers = fmt::format("{}", fmt::join(split_list(wanted.brokers), ","));
        next.memo = std::make_shared<cluster_memo>();
        return kafka::replace_tokens(next).map([&] { return next; }); // Amazon's tokens are for the brokers' region.
      });
}

expected<bool> check_cluster(const settings& present, const settings& next, const broker_list& live, place start) {
  const auto known = present.memo->last().cluster_id;
  if (live.cluster_id == known)
    return false;
  if (start.kind != place_kind::unchanged && !present.region)
    return true;
  return fail(errc::invalid_command,
              printable(fmt::format("{} is another cluster: its id is {}, not {}, so the offsets do not carry over; {}",
                                    next.brokers, live.cluster_id, known,
                                    present.region ? "a region cannot move there"
                                                   : "to move there, say where to start, with startPosition")));
}

expected<settings> with_credentials(const settings& present, const update_credentials_request& wanted,
                                    client_role role) {
  auto next = present;
  return load_properties(next.sources, role, kafka::loaded_library())
      .and_then([&](const client_properties& loaded) {
        std::erase_if(next.properties, [&](const auto& entry) { return is_login_property(entry.first); });
        for (const auto& [name, setting] : loaded.kafka)
          if (is_login_property(name))
            next.properties[name] = setting.value;
        return replace_credentials(next.properties, wanted.properties);
      })
      .and_then([&] { return kafka::replace_tokens(next); })
      .map([&] { return next; });
}

} // namespace weir::detail
