// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that need new clients.
#include <weir/config/combinations.hpp>
#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/consumer/survey.hpp>
#include <weir/runtime/control/places.hpp>
#include <weir/runtime/kafka/library.hpp>
#include <weir/runtime/kafka/probe.hpp>

#include <spdlog/fmt/fmt.h>

#include <array>

namespace weir::detail {

namespace {

constexpr std::size_t most_broker_bytes = 16'384;

/// Others name files and programs, which whoever can send a command must not be able to choose.
constexpr std::array<std::string_view, 7> replaceable{
    "sasl.username",       "sasl.password", "sasl.oauthbearer.client.secret", "ssl.key.password", "ssl.key.pem",
    "ssl.certificate.pem", "ssl.ca.pem"};

bool is_credential(const std::string& name) {
  return name.starts_with("ssl.") || name.starts_with("sasl.");
}

expected<special_starts> resolve_starts(const settings& options, const survey& found, place start,
                                        const kafka::cluster& cluster) {
  if (start.kind == place_kind::committed) { // A partition without a commit starts where the options say.
    special_starts starts;
    for (const auto& [source, stored] : found.commits)
      starts[source] = {start_cause::new_cluster, stored.position};
    return starts;
  }
  place_map places;
  for (const auto& source : found.partitions)
    places[source] = start;
  return cluster.topics(options.reads)
      .and_then([&](const kafka::topic_map& topics) { return resolve_places(cluster, topics, places, false); })
      .and_then([](const resolved_places& resolved) -> expected<special_starts> {
        special_starts starts;
        for (const auto& [source, at] : resolved) {
          if (!at)
            return fail(at.error());
          starts[source] = {start_cause::new_cluster, *at};
        }
        return starts;
      });
}

/// No offset of the old cluster means anything in the new one, so it gets a plan of its own.
expected<std::shared_ptr<start_plan>> plan_move(const std::shared_ptr<const settings>& options, place start,
                                                const kafka::cluster& cluster) {
  return take_survey(*options, options->reads, cluster).and_then([&](const survey& found) {
    return resolve_starts(*options, found, start, cluster)
        .and_then([&](const special_starts& starts) { return start_plan::make(options, found, starts); })
        .and_then([&](std::shared_ptr<start_plan> plan) -> expected<std::shared_ptr<start_plan>> {
          for (const auto& source : found.partitions) // Its poller would fail, after the command had been answered.
            if (const auto chosen = plan->choose(source, std::nullopt, std::nullopt, {}); !chosen)
              return fail(chosen.error());
          return plan;
        });
  });
}

expected<void> replace_credentials(property_map& properties, const property_map& given) {
  for (const auto& [name, value] : given) {
    if (std::ranges::find(replaceable, name) == replaceable.end())
      return fail(errc::invalid_command,
                  fmt::format("a command can set only these properties: {}", fmt::join(replaceable, ", ")));
    properties[name] = value;
    if (name.ends_with(".pem"))
      properties.erase(name.substr(0, name.size() - 3) + "location");
  }
  return {};
}

} // namespace

expected<preparation> prepare_one(const update_brokers_request& wanted, const steering& present) {
  if (wanted.brokers.size() > most_broker_bytes)
    return fail(errc::invalid_command, fmt::format("the list of brokers is longer than {} bytes", most_broker_bytes));
  if (wanted.start.kind == place_kind::offset)
    return fail(errc::invalid_command,
                "the start in another cluster is its commits, the beginning, the end or a time, and no offset");
  if (const auto valid = check_brokers(wanted.brokers); !valid)
    return fail(valid.error());
  const auto options = std::make_shared<settings>(*present.options);
  options->brokers = fmt::format("{}", fmt::join(split_list(wanted.brokers), ","));
  options->memo = std::make_shared<cluster_memo>();
  preparation result{
      .next = present, .replaces_pollers = true, .summary = "changed the brokers to " + options->brokers};
  result.next.options = options;
  return kafka::probe(*options, [&](const kafka::cluster& cluster, const broker_list& live) -> expected<preparation> {
    const auto known = present.options->memo->last().cluster_id;
    if (live.cluster_id == known)
      return result;
    if (wanted.start.kind == place_kind::unchanged)
      return fail(
          errc::invalid_command,
          printable(fmt::format("{} is another cluster: its id is {}, not {}, so the offsets do not carry over; to "
                                "move there, say where to start, with startPosition",
                                options->brokers, live.cluster_id, known)));
    return plan_move(options, wanted.start, cluster).map([&](std::shared_ptr<start_plan> plan) {
      result.next.plan = std::move(plan);
      result.summary += ", in the cluster " + live.cluster_id;
      return result;
    });
  });
}

expected<preparation> prepare_one(const update_credentials_request& wanted, const steering& present) {
  const auto options = std::make_shared<settings>(*present.options);
  preparation result{.next = present, .replaces_pollers = true, .summary = "replaced the credentials"};
  result.next.options = options;
  return load_properties(options->sources, client_role::consumer, kafka::loaded_library())
      .and_then([&](const client_properties& loaded) {
        std::erase_if(options->properties, [](const auto& entry) { return is_credential(entry.first); });
        for (const auto& [name, setting] : loaded.kafka)
          if (is_credential(name))
            options->properties[name] = setting.value;
        return replace_credentials(options->properties, wanted.properties);
      })
      .and_then([&] { // The survey shows that the new identity may read the topics and the group.
        return kafka::probe_again(
            *options, [&](const kafka::cluster& cluster) { return take_survey(*options, options->reads, cluster); });
      })
      .map([&](const survey&) { return result; });
}

} // namespace weir::detail
